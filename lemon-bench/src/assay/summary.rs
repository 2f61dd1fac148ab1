//! A study's scores, and the few lines that tell them.

use itertools::Itertools;
use lemon_core::Result;
use lemon_core::data::TaskKind;

use super::interval::{self, FEWEST_ROWS, PERCENT};
use super::{HeldOut, Study};
use crate::metrics::{Metric, Score};
use crate::statistics::mean;

/// The most targets that each get lines of their own in the summary.
const LISTED: usize = 5;

/// One metric on one set of rows.
pub(super) struct Scores {
    pub metric: Metric,
    /// The network's, and then the forest's if there is one.
    pub models: Vec<Score>,
}

/// How a regression's interval did on the test rows.
pub(super) struct Coverage {
    pub task: usize,
    /// The validation rows with an exact value.
    pub calibrating: usize,
    /// The test rows with an exact value and an interval, and those of them that it covers.
    pub tested: usize,
    pub covered: usize,
    /// The mean half-width of their intervals.
    pub margin: Option<f64>,
}

impl Study<'_> {
    /// The split, the epochs that were kept, the scores and the intervals, a line each.
    pub fn summary(&self) -> Result<String> {
        let mut lines =
            vec![self.describe_split(), format!("best validation epoch: {}", self.describe_epochs())];
        let (tasks, headlines) = (self.targets.tasks(), [Metric::RocAuc, Metric::Rmse]);
        let valid =
            self.scores(&self.valid())?.into_iter().filter(|scores| headlines.contains(&scores.metric));
        let test = self.scores(&self.test())?.into_iter().map(|scores| ("test", scores));
        for (set, Scores { metric, models }) in valid.map(|scores| ("valid", scores)).chain(test) {
            let line = |of: String, value: &dyn Fn(&Score) -> Option<f64>| {
                let forest =
                    models.get(1).and_then(value).map(|value| format!(" (random forest {})", number(value)));
                Some(format!(
                    "{set} {metric}{of}: {}{}",
                    number(value(&models[0])?),
                    forest.unwrap_or_default()
                ))
            };
            let fitting = tasks.iter().positions(|task| metric.applies_to(&task.kind)).collect_vec();
            // Errors in different units have no mean.
            let has_units = matches!(metric, Metric::Rmse | Metric::Mae);
            if fitting.len() == 1 || !has_units {
                let count = format!(", the mean; {} of {} tasks scored", models[0].scored, fitting.len());
                let count = if fitting.len() > 1 { &count } else { "" };
                lines.extend(line(String::new(), &|score| Some(score.value)).map(|line| line + count));
            }
            if fitting.len() > 1 && (has_units || fitting.len() <= LISTED) {
                let own = |&task: &usize| {
                    line(format!(" of `{}`", tasks[task].name), &|score| score.per_task[task])
                };
                lines.extend(fitting.iter().filter_map(own));
            }
        }
        lines.extend(self.coverages().iter().map(|coverage| self.describe_interval(coverage)));
        Ok(lines.join("\n"))
    }

    /// Every metric that suits the tasks and that these rows can be scored by.
    pub(super) fn scores(&self, held: &HeldOut) -> Result<Vec<Scores>> {
        let labels = self.targets.select(held.rows.iter().copied());
        // This fails on predictions that are not finite, which must not pass for rows without a score.
        crate::metrics::criterion(&labels, &held.network)?;
        let has_classes = labels.tasks().iter().any(|task| matches!(task.kind, TaskKind::MultiClass(_)));
        let metrics =
            [Metric::RocAuc, Metric::PrAuc, Metric::Accuracy, Metric::Rmse, Metric::Mae, Metric::R2];
        let score = |metric: Metric| {
            let models = held.models().map(|(_, predicted)| metric.score(&labels, predicted).ok());
            Some(Scores { metric, models: models.collect::<Option<_>>()? })
        };
        Ok(metrics
            .into_iter()
            .filter(|&metric| has_classes || metric != Metric::Accuracy)
            .filter_map(score)
            .collect())
    }

    pub(super) fn coverages(&self) -> Vec<Coverage> {
        let valid = self.valid();
        let coverage = |task: usize| {
            let mut tested = Vec::new();
            for round in &self.rounds {
                let errors = interval::errors(self.targets, &round.test, task);
                tested.extend(errors.into_iter().filter_map(|error| error.zip(round.margins[task])));
            }
            Coverage {
                task,
                calibrating: interval::errors(self.targets, &valid, task).iter().flatten().count(),
                tested: tested.len(),
                covered: tested.iter().filter(|(error, margin)| error <= margin).count(),
                margin: mean(tested.iter().map(|&(_, margin)| margin.into())),
            }
        };
        self.targets
            .tasks()
            .iter()
            .positions(|task| task.kind == TaskKind::Regression)
            .map(coverage)
            .collect()
    }

    pub(super) fn describe_split(&self) -> String {
        let sizes =
            self.rounds[0].split.parts().map(|(name, rows)| format!("{} {name}", rows.len())).join(", ");
        let round =
            if self.rounds.len() > 1 { " in the first round; the scores pool all rounds" } else { "" };
        format!("{}: {sizes}{round}", self.plan.holdout)
    }

    pub(super) fn describe_epochs(&self) -> String {
        let histories = self.rounds.iter().flat_map(|round| &round.histories);
        histories
            .map(|run| format!("{} of {}", run.best_epoch.map_or(0, |best| best + 1), run.epochs.len()))
            .join(", ")
    }

    pub(super) fn describe_interval(&self, coverage: &Coverage) -> String {
        let &Coverage { task, calibrating, tested, covered, margin } = coverage;
        let title = format!("{PERCENT}% interval of `{}`", self.targets.tasks()[task].name);
        let Some(kept) = self.model.margins[task] else {
            return format!(
                "no {title}: it takes {FEWEST_ROWS} validation rows with exact values, and there are {calibrating}; try --folds 5"
            );
        };
        let check = margin.map_or("no test row could check it".to_owned(), |margin| {
            let which = match self.rounds.len() {
                1 => "it covers".to_owned(),
                _ => format!("the rounds' own, ±{} on average, cover", number(margin)),
            };
            format!(
                "{which} {covered} of {tested} test rows ({:.0}%)",
                100.0 * covered as f64 / tested as f64
            )
        });
        format!("{title}: ±{} from {calibrating} validation rows; {check}", number(kept.into()))
    }
}

/// Three decimals, or three digits where those would hide the value, as for molar concentrations.
pub(super) fn number(value: f64) -> String {
    if value == 0.0 || (0.01..1e7).contains(&value.abs()) {
        format!("{value:.3}")
    } else {
        format!("{value:.2e}")
    }
}
