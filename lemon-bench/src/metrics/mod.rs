//! Scores of predictions against labels.
//!
//! Predictions have a row per graph and, task after task, [`TaskKind::outputs`] columns: the
//! probability of the positive class, a probability per class, or a value in the labels' units.
//! Rows whose label is missing are left out of that task.

mod ranking;
mod task;
#[cfg(test)]
mod tests;

use std::fmt;

use itertools::Itertools;
use lemon_core::data::{Targets, Task, TaskKind};
use lemon_core::{Error, Matrix, Result};
use serde::{Deserialize, Serialize};

pub use self::ranking::roc_curve;
use self::task::Labelled;
use crate::statistics::mean;

/// A way to score one task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Metric {
    /// The area under the ROC curve; ties count half. With more than two classes, the mean of
    /// each present class against the rest.
    RocAuc,
    /// Average precision, the area under the precision-recall steps; one class against the rest likewise.
    PrAuc,
    /// The share of rows whose most probable class is right. A tie goes to the first class.
    Accuracy,
    /// The root of the mean squared error. A prediction on the right side of a bound has no error.
    Rmse,
    /// The mean absolute error, with bounds as in [`Rmse`](Self::Rmse).
    Mae,
    /// One minus the squared error relative to that of always predicting the mean label.
    R2,
}

/// A metric's value over a set of tasks.
#[derive(Clone, Debug, PartialEq)]
pub struct Score {
    /// The unweighted mean over the scored tasks.
    pub value: f64,
    /// How many tasks could be scored.
    pub scored: usize,
    /// How many tasks there are.
    pub tasks: usize,
    /// Each task's value. `None` if it is of another kind, or its labels leave the metric undefined.
    pub per_task: Vec<Option<f64>>,
}

impl Metric {
    /// RMSE if every task is a regression, else ROC-AUC.
    pub fn default_for(tasks: &[Task]) -> Self {
        if tasks.iter().all(|task| task.kind == TaskKind::Regression) { Self::Rmse } else { Self::RocAuc }
    }

    /// Whether larger values are better.
    pub fn higher_is_better(self) -> bool {
        !matches!(self, Self::Rmse | Self::Mae)
    }

    /// Whether values are shares between 0 and 1, which tables show as percentages.
    pub fn is_share(self) -> bool {
        matches!(self, Self::RocAuc | Self::PrAuc | Self::Accuracy)
    }

    /// Whether it scores tasks of this kind.
    pub fn applies_to(self, kind: &TaskKind) -> bool {
        matches!(self, Self::Rmse | Self::Mae | Self::R2) == (*kind == TaskKind::Regression)
    }

    /// `value`, negated if lower is better, so that the larger result always wins.
    pub fn merit(self, value: f64) -> f64 {
        if self.higher_is_better() { value } else { -value }
    }

    /// The mean over the tasks that it can score. It is an error if there is none.
    pub fn score(self, targets: &Targets, predictions: &Matrix) -> Result<Score> {
        let per_task = Labelled::all(targets, predictions)?.iter().map(|task| task.score(self)).collect_vec();
        let Some(value) = mean(per_task.iter().flatten().copied()) else {
            let need = match self {
                Self::RocAuc | Self::PrAuc => "a classification task with labels of at least two classes",
                Self::Accuracy => "a classification task with labels",
                Self::Rmse | Self::Mae => "a regression task with labels",
                Self::R2 => "a regression task with labels that differ",
            };
            let rows = targets.len();
            return Err(Error::unsuitable(format!("{self} needs {need}, and these {rows} rows have none")));
        };
        Ok(Score { value, scored: per_task.iter().flatten().count(), tasks: per_task.len(), per_task })
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::RocAuc => "ROC-AUC",
            Self::PrAuc => "PR-AUC",
            Self::Accuracy => "Accuracy",
            Self::Rmse => "RMSE",
            Self::Mae => "MAE",
            Self::R2 => "R²",
        })
    }
}

impl fmt::Display for Score {
    /// The value, and how many tasks it covers unless it covers all.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:.*}", out.precision().unwrap_or(4), self.value)?;
        if self.scored < self.tasks {
            write!(out, " ({} of {} tasks scored)", self.scored, self.tasks)?;
        }
        Ok(())
    }
}

/// One number for choosing an epoch on validation rows, for any mix of tasks. Higher is better.
///
/// It is the mean over tasks of ROC-AUC, or for a regression of `1 - RMSE / sd(labels)`, so it
/// ranks epochs as the default metric does when there are only classes or one regression. If no
/// task has labels that differ it is minus the mean squared error. Only the labels decide which
/// form applies, so values for the same rows are comparable. Rows without any label are an error.
pub fn criterion(targets: &Targets, predictions: &Matrix) -> Result<f64> {
    let tasks = Labelled::all(targets, predictions)?;
    let skill = |task: &Labelled| {
        task.score(Metric::RocAuc).or_else(|| task.score(Metric::R2).map(|r2| 1.0 - (1.0 - r2).sqrt()))
    };
    mean(tasks.iter().filter_map(skill))
        .or_else(|| mean(tasks.iter().filter_map(Labelled::squared_error)).map(|error| -error))
        .ok_or_else(|| Error::unsuitable("the validation rows have no labels"))
}
