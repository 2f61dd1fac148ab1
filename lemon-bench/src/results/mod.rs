//! What a run leaves behind: a [`Record`] per cell, from which every report is built.
//!
//! A harness fills one record for each (method, grid point, data set, seed), calls [`choose_best`]
//! if the spec picks an axis on validation, and hands all records to [`write()`].
//!
//! ```
//! use lemon_bench::metrics::Metric;
//! use lemon_bench::results::{self, Cell, Outcome, Protocol, Record, Scores};
//!
//! let cell = Cell::new(Protocol::Transfer, "LEMON", "BACE", 0);
//! let scores = Scores { validation: Some(0.71), ..Scores::new(Metric::RocAuc, 0.8) };
//! let records = [Record { parameters: Some(1_858_200), ..Record::new(cell, Outcome::Scored(scores)) }];
//! let folder = tempfile::tempdir().unwrap();
//! results::write(folder.path(), &records).unwrap();
//! assert_eq!(results::read(folder.path()).unwrap(), records);
//! ```

mod choice;
mod sample;
mod storage;
#[cfg(test)]
mod tests;

use std::fmt;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use self::choice::{Choice, choose_best};
pub use self::sample::{Sample, SampleLabels};
pub use self::storage::{CSV_FILE, FORMAT, JSON_FILE, read, write};
use crate::metrics::Metric;

/// How a method was put to the test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Protocol {
    /// Pre-trained on a corpus, then fine-tuned on a split of another set.
    Transfer,
    /// Frozen embeddings scored by an SVM over folds.
    Unsupervised,
    /// Pre-trained on a set, then fine-tuned on a share of its labels over folds.
    SemiSupervised,
    /// Only pre-trained, for its time and its losses.
    Pretrain,
}

impl fmt::Display for Protocol {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Transfer => "Transfer",
            Self::Unsupervised => "Unsupervised",
            Self::SemiSupervised => "Semi-supervised",
            Self::Pretrain => "Pre-training",
        })
    }
}

/// Which cell of a plan a record is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// The protocol.
    pub protocol: Protocol,
    /// The name of the method or variant, as tables show it. Among more than four, paired
    /// differences are taken against the first.
    pub method: String,
    /// The value of each grid axis as the spec spells it, such as `alpha` and `0.1`.
    pub axes: IndexMap<String, String>,
    /// The data set scored on or, under [`Protocol::Pretrain`], the corpus. Published figures
    /// are shown for names that match the paper's in any letter case.
    pub dataset: String,
    /// The seed. Methods are paired by it.
    pub seed: u64,
}

impl Cell {
    /// A cell with no grid axes.
    pub fn new(protocol: Protocol, method: impl Into<String>, dataset: impl Into<String>, seed: u64) -> Self {
        Self { protocol, method: method.into(), axes: IndexMap::new(), dataset: dataset.into(), seed }
    }

    /// The method with its grid point, such as `LEMON (alpha=0.1)`, leaving out the axes in `hidden`.
    pub fn variant(&self, hidden: &[String]) -> String {
        let shown = self.axes.iter().filter(|(axis, _)| !hidden.contains(axis));
        match shown.map(|(axis, value)| format!("{axis}={value}")).join(", ") {
            point if point.is_empty() => self.method.clone(),
            point => format!("{} ({point})", self.method),
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} on {}, seed {}", self.variant(&[]), self.dataset, self.seed)
    }
}

/// How a cell ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It was evaluated.
    Scored(Scores),
    /// It was pre-trained, and the plan asked for no more.
    Pretrained,
    /// It stopped with this error.
    Failed(String),
}

/// A cell's scores in the metric's own units, so shares lie between 0 and 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    /// What the numbers measure.
    pub metric: Metric,
    /// The headline score. Nothing about it was chosen on test labels.
    pub test: f64,
    /// The score on validation rows or in the inner cross-validation, if the protocol has either.
    pub validation: Option<f64>,
    /// The test score after the last epoch, as many papers report.
    pub test_at_last_epoch: Option<f64>,
    /// The best test score of any epoch. It is optimistic, and only for comparison with such papers.
    pub best_on_test: Option<f64>,
    /// The test score of each fold, whose mean is `test`. Empty with a single split.
    pub folds: Vec<f64>,
    /// The validation score of each fold, whose mean is `validation`. Give it with `folds`, so
    /// that [`choose_best`] can choose within each fold.
    pub validation_folds: Vec<f64>,
}

impl Scores {
    /// A headline score alone.
    pub fn new(metric: Metric, test: f64) -> Self {
        Self {
            metric,
            test,
            validation: None,
            test_at_last_epoch: None,
            best_on_test: None,
            folds: Vec::new(),
            validation_folds: Vec::new(),
        }
    }
}

/// Values after each epoch, from the first. Empty where there is nothing to show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Curves {
    /// The mean of each loss term during pre-training.
    pub pretraining: IndexMap<String, Vec<f64>>,
    /// The mean of each loss term during fine-tuning.
    pub finetuning: IndexMap<String, Vec<f64>>,
    /// The validation score during fine-tuning, in the record's metric.
    pub validation: Vec<f64>,
}

/// All that one cell found. Its numbers must be finite, as JSON has no others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// [`FORMAT`] when it was written.
    pub format: u32,
    /// Which cell it is.
    #[serde(flatten)]
    pub cell: Cell,
    /// Its scores or its error.
    pub outcome: Outcome,
    /// Set by [`choose_best`] if the cell competed with others on validation scores.
    pub choice: Option<Choice>,
    /// The number of weights in the encoder, if there is one.
    pub parameters: Option<usize>,
    /// The time of the pre-training that it used, in full even if other cells share it.
    pub pretraining_seconds: f64,
    /// The time of its own fine-tuning or probing.
    pub evaluation_seconds: f64,
    /// Its losses and validation scores by epoch.
    pub curves: Curves,
    /// Embeddings to draw with t-SNE. They are large and only one seed is drawn, so give one.
    pub sample: Option<Sample>,
}

impl Record {
    /// A record with nothing but its outcome.
    pub fn new(cell: Cell, outcome: Outcome) -> Self {
        Self {
            format: FORMAT,
            cell,
            outcome,
            choice: None,
            parameters: None,
            pretraining_seconds: 0.0,
            evaluation_seconds: 0.0,
            curves: Curves::default(),
            sample: None,
        }
    }

    /// The scores, if it was evaluated.
    pub fn scores(&self) -> Option<&Scores> {
        if let Outcome::Scored(scores) = &self.outcome { Some(scores) } else { None }
    }

    /// The error, if it failed.
    pub fn error(&self) -> Option<&str> {
        if let Outcome::Failed(error) = &self.outcome { Some(error) } else { None }
    }
}
