//! What is worth knowing of a whole plan before any work starts.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;
use lemon_core::{Error, Result};

use super::job::Inputs;
use super::plan::{Plan, PlannedCell};
use crate::protocol::Protocol;

/// An error lists no more reasons than this.
const MAX_REASONS: usize = 8;

impl Plan {
    /// Refuses a plan whose protocol can score none of its data sets. It reads them until one serves.
    pub fn check_data(&self) -> Result<()> {
        let mut reasons = Vec::new();
        for planned in &self.cells {
            let job = planned.evaluation.as_ref().map(|key| &self.jobs[key]);
            match job.filter(|job| job.inputs.data.source.is_some()).map(|job| job.prepare()) {
                Some(Err(error)) => reasons.push(error.to_string()),
                _ => return Ok(()),
            }
        }
        Err(all_failed("no cell of this experiment can be done", reasons.iter().map(String::as_str)))
    }

    /// Why each device that the plan names cannot be opened by this program on this machine.
    pub fn missing_devices(&self) -> Vec<Error> {
        let devices = self.jobs.values().map(|job| job.inputs.conditions.device);
        devices.dedup().unique_by(ToString::to_string).filter_map(|device| device.open().err()).collect()
    }

    /// A line for each method whose jobs on some data set are all those of an earlier method.
    pub(super) fn twins(&self) -> Vec<String> {
        let mut rows = IndexMap::<_, Vec<_>>::new();
        for planned in &self.cells {
            let row = rows.entry((&planned.cell.method, &planned.cell.dataset)).or_default();
            row.push(planned.last_job());
        }
        let (mut firsts, mut pairs) = (HashMap::new(), IndexMap::<_, Vec<_>>::new());
        for ((method, dataset), jobs) in rows {
            let first = *firsts.entry((dataset, jobs)).or_insert(method);
            if first != method {
                pairs.entry((first, method)).or_default().push(dataset);
            }
        }
        let lines = pairs.into_iter().map(|((first, second), datasets)| {
            format!(
                "`{first}` and `{second}` resolve to the same jobs on {}, so their results will be equal",
                datasets.iter().join(", ")
            )
        });
        lines.collect()
    }

    /// A line for each network that is fine-tuned unlike the first, if one of the two is a model file.
    /// A file brings a schedule that the spec does not show.
    pub(super) fn unlike_schedules(&self) -> Vec<String> {
        let mut firsts = HashMap::new();
        let lines = self.cells.iter().filter_map(|PlannedCell { cell, evaluation, .. }| {
            let Inputs { conditions, contender, .. } = &self.jobs[evaluation.as_ref()?].inputs;
            let finetunes = matches!(conditions.protocol, Protocol::Transfer(_) | Protocol::SemiSupervised(_));
            let schedule = &contender.network().filter(|_| finetunes)?.finetune;
            let (name, is_file) = (&cell.method, contender.model.is_some());
            let rivals = (&cell.dataset, cell.axes.iter().collect_vec());
            let (first, its_schedule, first_is_file) = *firsts.entry(rivals).or_insert((name, schedule, is_file));
            (schedule != its_schedule && (is_file || first_is_file)).then(|| {
                format!(
                    "`{first}` and `{name}` are fine-tuned on different schedules, as a model brings its own; \
                     a setting of `finetune` gives all the same"
                )
            })
        });
        lines.unique().collect()
    }
}

/// `headline`, and under it the different reasons.
pub(super) fn all_failed<'a>(headline: &str, reasons: impl Iterator<Item = &'a str>) -> Error {
    Error::unsuitable(format!("{headline}:\n  {}", reasons.unique().take(MAX_REASONS).join("\n  ")))
}
