//! A study as one HTML page.

use itertools::{Itertools, chain};
use lemon_core::data::{Label, Task, TaskKind};
use lemon_core::{Matrix, Result};
use maud::{Markup, html};

use super::summary::{Scores, number};
use super::{HeldOut, Study, interval};
use crate::metrics::{Metric, Score, roc_curve};
use crate::report::page::{gallery, page};
use crate::report::plot::{Chart, Series};
use crate::report::table::{Field, Row, Table};

/// The most charts of one kind.
const CHARTS: usize = 24;

impl Study<'_> {
    /// The scores, plots of the test rows and of training, and the settings.
    pub fn html(&self) -> Result<String> {
        let (test, tasks) = (self.test(), 0..self.targets.tasks().len());
        let plots = tasks.flat_map(|task| self.charts(&test, task)).take(CHARTS + 1).collect_vec();
        let body = html! {
            section {
                h2 { "Test rows" }
                (self.score_table(&test)?.html())
                @for coverage in self.coverages() { p { (self.describe_interval(&coverage).replace('`', "")) "." } }
                (gallery(&plots[..plots.len().min(CHARTS)]))
                p .note {
                    "These rows had no say in the weights, the epoch or the intervals that they judge. "
                    "Censored values are scored as bounds, and left out of the plots and the intervals."
                    @if plots.len() > CHARTS { " Only the first " (CHARTS) " plots are shown." }
                }
            }
            section {
                h2 { "Training" }
                p { "It started from " (self.describe_start()) "." }
                p { "Best validation epoch: " (self.describe_epochs()) "." }
                (gallery(&self.curves()))
                details { summary { "The method" } pre { (self.model.first().method().to_ron()?) } }
            }
        };
        Ok(page(&self.data.name, &format!("{}; seed {}", self.describe_split(), self.plan.seed), &body))
    }

    fn describe_start(&self) -> String {
        let earlier = self.model.first().trained_on().split_last().map_or(&[][..], |(_, earlier)| earlier);
        match earlier.iter().map(|run| &run.data).join(", then on ") {
            data if data.is_empty() => "untrained weights".to_owned(),
            data => format!("a model trained on {data}"),
        }
    }

    fn score_table(&self, test: &HeldOut) -> Result<Table> {
        let (scores, tasks) = (self.scores(test)?, self.targets.tasks());
        let row = |name: &str, labelled: String, value: &dyn Fn(Metric, &Score) -> Option<f64>| -> Row {
            let fields = scores.iter().flat_map(|Scores { metric, models }| {
                let values = models.iter().map(|score| value(*metric, score)).collect_vec();
                let merits = values.iter().map(|value| value.map(|value| metric.merit(value))).collect_vec();
                values.into_iter().enumerate().map(move |(at, value)| Field {
                    text: value.map(number).unwrap_or_default(),
                    strong: merits.iter().any(|other| *other < merits[at]),
                })
            });
            chain!([name.into(), labelled.into()], fields).collect()
        };
        let own = tasks.iter().enumerate().map(|(index, task)| {
            let labelled = test.rows.iter().filter(|&&row| self.targets.row(row)[index] != Label::Missing);
            row(&task.name, labelled.count().to_string(), &|_, score| score.per_task[index])
        });
        let mean = |metric: Metric, score: &Score| metric.higher_is_better().then_some(score.value);
        let columns = scores.iter().flat_map(|scores| {
            [scores.metric.to_string(), "forest".to_owned()].into_iter().take(scores.models.len())
        });
        let forest = "Beside each score of the network is that of a random forest on Morgan fingerprints, trained on \
                      the same rows; the better is marked. With few test rows, a small gap may be chance.";
        Ok(Table {
            title: "Scores".into(),
            note: if test.forest.is_some() { forest.into() } else { String::new() },
            header: chain!(["Target", "Rows"].map(String::from), columns).collect(),
            rows: chain!((tasks.len() > 1).then(|| row("Mean", String::new(), &mean)), own).collect(),
            prose: false,
        })
    }

    /// A ROC curve for each class, or a parity plot and the errors by similarity.
    fn charts(&self, test: &HeldOut, task: usize) -> Vec<Markup> {
        let Task { name, kind } = &self.targets.tasks()[task];
        let first = Task::columns(self.targets.tasks())[task].start;
        let pairs = |predicted: &Matrix, column: usize| {
            let pair = |(at, &row): (usize, &usize)| {
                Some((self.targets.row(row)[task].exact()?, predicted.row(at)[column]))
            };
            test.rows.iter().enumerate().filter_map(pair).collect_vec()
        };
        let roc = |class: usize, word: &str, column: usize| {
            let curve = |(model, predicted)| {
                let scored =
                    pairs(predicted, column).into_iter().map(|(label, score)| (score, label == class as f32));
                Some(Series::new(model, roc_curve(scored)?))
            };
            let chart = Chart::new(format!("{name} = {word}"), "false positive rate", "true positive rate");
            Some(
                Chart { diagonal: true, ..chart }
                    .line(&test.models().map(curve).collect::<Option<Vec<_>>>()?),
            )
        };
        match kind {
            TaskKind::Binary([_, positive]) => roc(1, positive, first).into_iter().collect(),
            TaskKind::MultiClass(classes) => classes
                .iter()
                .enumerate()
                .filter_map(|(class, word)| roc(class, word, first + class))
                .collect(),
            TaskKind::Regression => {
                let point = |(x, y): (f32, f32)| [x, y].map(f64::from);
                let series = |(model, predicted)| {
                    Series::new(model, pairs(predicted, first).into_iter().map(point).collect())
                };
                let parity = Chart { diagonal: true, ..Chart::new(name, "measured", "predicted") };
                let errors = test.similarity.iter().zip(interval::errors(self.targets, test, task));
                let errors =
                    errors.filter_map(|(&similarity, error)| Some(point((similarity, error?)))).collect_vec();
                let familiarity =
                    Chart::new(name, "similarity to the nearest training molecule", "absolute error");
                let familiarity =
                    (!errors.is_empty()).then(|| familiarity.scatter(&[Series::new("network", errors)]));
                chain!([parity.scatter(&test.models().map(series).collect_vec())], familiarity).collect()
            }
        }
    }

    /// The validation score and the training loss of each network, by epoch.
    fn curves(&self) -> [Markup; 2] {
        let chart = |title: &str, label: String, value: fn(&lemon_core::train::Epoch) -> Option<&f64>| {
            let histories = self.rounds.iter().flat_map(|round| &round.histories).take(CHARTS);
            let series = histories.zip(1..).map(|(history, network)| {
                let points = history
                    .epochs
                    .iter()
                    .zip(1..)
                    .filter_map(|(epoch, at)| Some([f64::from(at), *value(epoch)?]));
                Series::new(format!("network {network}"), points.collect())
            });
            Chart::new(title, "epoch", label).line(&series.collect_vec())
        };
        let metric = Metric::default_for(self.targets.tasks()).to_string();
        [
            chart("Validation rows", metric, |epoch| epoch.evaluation.as_ref()?.scores.get("valid")),
            chart("Training rows", "loss".into(), |epoch| epoch.losses.get("total")),
        ]
    }
}
