use itertools::Itertools;
use lemon_core::data::{Dataset, TaskKind};
use lemon_core::{Error, Result};

use super::targets;
use crate::split::stratified_folds;

/// A set's classes, and its graphs dealt into stratified test folds.
pub(super) struct Folds {
    pub classes: Vec<usize>,
    pub tests: Vec<Vec<usize>>,
}

impl Folds {
    pub fn new(data: &Dataset, count: usize, seed: u64) -> Result<Self> {
        let labels = targets(data)?;
        let is_one_class = matches!(labels.tasks(), [task] if task.kind != TaskKind::Regression);
        let classes: Option<Vec<_>> = labels.column(0).map(|label| Some(label.exact()? as usize)).collect();
        let classes = classes.filter(|_| is_one_class).ok_or_else(|| {
            let advice = "this protocol needs one class for each graph; choose a target with \
                          `read: (targets: [..])`, or use the transfer protocol";
            Error::data(&data.name, advice)
        })?;
        if classes.len() < count {
            let message = format!("{} graphs cannot fill {count} folds; lower `protocol.folds`", data.len());
            return Err(Error::data(&data.name, message));
        }
        Ok(Self { tests: stratified_folds(&classes, count, seed), classes })
    }

    /// The graphs outside test fold `fold`.
    pub fn rest(&self, fold: usize) -> Vec<usize> {
        (0..self.classes.len()).filter(|row| self.tests[fold].binary_search(row).is_err()).collect_vec()
    }
}
