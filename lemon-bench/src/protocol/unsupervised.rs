use lemon_core::Result;
use lemon_core::data::Dataset;
use lemon_core::spec::Whole;
use serde::{Deserialize, Serialize};

use super::baseline::fold_scores;
use super::folds::Folds;
use super::{Findings, Subject, Trial, targets};
use crate::probe::svm::{self, Input};

/// Scores frozen embeddings with an RBF SVM, whose C each fold chooses by inner cross-validation
/// (Sun et al., 2020).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Unsupervised {
    /// The number of stratified folds.
    pub folds: Whole<2, 1000>,
}

impl Default for Unsupervised {
    fn default() -> Self {
        Self { folds: Whole::new(10) }
    }
}

impl Unsupervised {
    pub(super) fn folds(&self, data: &Dataset, seed: u64) -> Result<Folds> {
        svm::check_size(data.len())?;
        Folds::new(data, self.folds.get(), seed)
    }

    pub(super) fn evaluate(&self, subject: Subject, trial: &Trial<'_>) -> Result<Findings> {
        let folds = self.folds(trial.data, trial.seed)?;
        Ok(Findings::scored(match subject {
            Subject::Network(model) => {
                let embeddings = model.embed(trial.data.graphs.iter())?;
                svm::scores(&svm::cross_validate(
                    Input::Embeddings(&embeddings),
                    &folds.classes,
                    &folds.tests,
                )?)
            }
            Subject::Baseline(learner) => {
                let labels = targets(trial.data)?;
                let score = |(fold, test): (usize, &Vec<usize>)| {
                    learner.accuracy(labels, &folds.classes, &folds.rest(fold), test, trial.seed)
                };
                fold_scores(&folds.tests.iter().enumerate().map(score).collect::<Result<Vec<_>>>()?)
            }
        }))
    }
}
