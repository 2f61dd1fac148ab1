//! Methods with no network.

use itertools::Itertools;
use lemon_core::chem::Morgan;
use lemon_core::data::{Dataset, Targets};
use lemon_core::random::Seed;
use lemon_core::spec::Whole;
use lemon_core::{Error, Matrix, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::kernel;
use crate::metrics::Metric;
use crate::probe::forest::{Counts, RandomForest};
use crate::probe::svm::{self, Input};
use crate::results::Scores;
use crate::statistics::mean;

/// A method with no network: fixed features and a classical learner. A spec says `(baseline: Name(..))`.
#[typetag::serde]
pub trait Baseline: Send + Sync {
    /// The features of every graph of `data`, whose labels it must not read, with their learner.
    fn learner(&self, data: &Dataset) -> Result<Learner>;

    /// Whether its learner gives the probabilities or values that the transfer protocol scores.
    fn predicts(&self) -> bool {
        false
    }

    /// Whether it reads SMILES, so that a plan with other graphs is refused.
    fn needs_molecules(&self) -> bool {
        false
    }
}

/// A classical learner with the features of a data set.
pub enum Learner {
    /// A random forest on sparse counts.
    Forest(RandomForest, Counts),
    /// An SVM on a matrix of similarities. It only tells classes apart.
    Svm(Matrix),
}

/// What one fold found.
pub(super) struct Accuracy {
    pub test: f64,
    pub validation: Option<f64>,
}

impl Learner {
    pub(super) fn predict(
        &self,
        labels: &Targets,
        train: &[usize],
        query: &[usize],
        seed: u64,
    ) -> Result<Matrix> {
        match self {
            Self::Forest(forest, counts) => forest.fit_predict(counts, labels, train, query, Seed::new(seed)),
            Self::Svm(_) => Err(Error::unsuitable("an SVM gives no probabilities to score")),
        }
    }

    /// Learns from the rows `train`, and scores the rows `test`.
    pub(super) fn accuracy(
        &self,
        labels: &Targets,
        classes: &[usize],
        train: &[usize],
        test: &[usize],
        seed: u64,
    ) -> Result<Accuracy> {
        let Self::Svm(kernel) = self else {
            let predicted = self.predict(labels, train, test, seed)?;
            let score = Metric::Accuracy.score(&labels.select(test.iter().copied()), &predicted)?;
            return Ok(Accuracy { test: score.value, validation: None });
        };
        let rows = [train, test].concat();
        let entries = rows.iter().flat_map(|&row| rows.iter().map(move |&other| kernel.row(row)[other]));
        let kernel = Matrix::new(rows.len(), rows.len(), entries.collect());
        let classes = rows.iter().map(|&row| classes[row]).collect_vec();
        let fold =
            svm::cross_validate(Input::Kernel(&kernel), &classes, &[(train.len()..rows.len()).collect()])?[0];
        Ok(Accuracy { test: fold.test, validation: Some(fold.validation) })
    }
}

pub(super) fn fold_scores(folds: &[Accuracy]) -> Scores {
    let (tests, validation_folds) = (
        folds.iter().map(|fold| fold.test).collect_vec(),
        folds.iter().filter_map(|fold| fold.validation).collect_vec(),
    );
    let headline = Scores::new(Metric::Accuracy, mean(tests.iter().copied()).unwrap_or(0.0));
    Scores { validation: mean(validation_folds.iter().copied()), folds: tests, validation_folds, ..headline }
}

/// A random forest on Morgan count fingerprints.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct MorganForest {
    /// How many bonds an atom's environment reaches.
    pub radius: Whole<0, 8>,
    /// The number of positions that environments are folded into.
    pub size: Whole<1, 1_048_576>,
    /// The number of trees per task.
    pub trees: Whole<1, 100_000>,
}

impl Default for MorganForest {
    fn default() -> Self {
        Self { radius: Whole::new(2), size: Whole::new(2048), trees: Whole::new(100) }
    }
}

#[typetag::serde]
impl Baseline for MorganForest {
    fn learner(&self, data: &Dataset) -> Result<Learner> {
        if data.smiles.is_empty() {
            return Err(Error::data(&data.name, "only molecules have fingerprints; use a graph kernel"));
        }
        let morgan = Morgan { radius: self.radius.get() as u32, size: self.size.get() as u32 };
        let count = |smiles: &String| {
            let fault =
                |reason| Error::data(&data.name, format!("{smiles:.80} has no fingerprint: {reason}"));
            morgan.counts(smiles).map_err(fault)
        };
        let counts = data.smiles.par_iter().map(count).collect::<Result<Vec<_>>>()?;
        let counts = counts.into_iter().map(|row| row.into_iter().map(|(at, count)| (at, count as f32)));
        Ok(Learner::Forest(RandomForest { trees: self.trees.get() }, counts.collect()))
    }

    fn predicts(&self) -> bool {
        true
    }

    fn needs_molecules(&self) -> bool {
        true
    }
}

/// An SVM on the Weisfeiler-Lehman subtree kernel: see [`kernel::weisfeiler_lehman`].
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct WlKernel {
    /// The number of refinements.
    pub iterations: Whole<0, 32>,
}

impl Default for WlKernel {
    fn default() -> Self {
        Self { iterations: Whole::new(5) }
    }
}

#[typetag::serde]
impl Baseline for WlKernel {
    fn learner(&self, data: &Dataset) -> Result<Learner> {
        kernel::weisfeiler_lehman(&data.graphs, self.iterations.get()).map(Learner::Svm)
    }
}

/// An SVM on the graphlet kernel: see [`kernel::graphlet`].
#[derive(Serialize, Deserialize)]
pub struct GraphletKernel {}

#[typetag::serde]
impl Baseline for GraphletKernel {
    fn learner(&self, data: &Dataset) -> Result<Learner> {
        kernel::graphlet(&data.graphs).map(Learner::Svm)
    }
}
