//! The ways to put a method to the test. Splits and folds depend on the data and the seed alone,
//! so all methods in a comparison meet the same ones.

mod baseline;
mod folds;
mod semi_supervised;
#[cfg(test)]
mod tests;
mod transfer;
mod unsupervised;

use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexMap;
use lemon_core::data::{Dataset, Targets};
use lemon_core::model::Model;
use lemon_core::train::{History, Run};
use lemon_core::{Error, Result};
use serde::{Deserialize, Serialize};

pub use self::baseline::{Baseline, GraphletKernel, Learner, MorganForest, WlKernel};
pub use self::semi_supervised::SemiSupervised;
pub use self::transfer::Transfer;
pub use self::unsupervised::Unsupervised;
use crate::results::{self, Sample, Scores};

/// A protocol with its settings.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Protocol {
    /// Fine-tune on a split.
    Transfer(Transfer),
    /// Score frozen embeddings with an SVM over folds.
    Unsupervised(Unsupervised),
    /// Fine-tune on a share of the labels over folds.
    SemiSupervised(SemiSupervised),
    /// Only pre-train, for the time, the losses and the model.
    Pretrain,
}

/// What is put to the test.
pub enum Subject {
    /// A network, pre-trained or not.
    Network(Box<Model>),
    /// A method with no network, on the features of the trial's data.
    Baseline(Learner),
}

/// One seed on one data set.
pub struct Trial<'a> {
    /// The graphs.
    pub data: &'a Dataset,
    /// Seeds the split or the folds, and the training.
    pub seed: u64,
    /// The text before its progress bars.
    pub label: &'a str,
    /// A folder of its own, where it saves progress and resumes from.
    pub scratch: PathBuf,
    /// How often training saves progress.
    pub checkpoint_interval: Duration,
}

/// What a pre-training or an evaluation found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    /// The scores of an evaluation.
    pub scores: Option<Scores>,
    /// The number of weights in the encoder.
    pub parameters: Option<usize>,
    /// The time of the work that counts, across interruptions.
    pub seconds: f64,
    /// The mean of each loss term after each epoch.
    pub losses: IndexMap<String, Vec<f64>>,
    /// The validation score after each epoch.
    pub validation: Vec<f64>,
    /// Embeddings to draw.
    pub sample: Option<Sample>,
}

impl Protocol {
    /// Its name in records.
    pub fn kind(&self) -> results::Protocol {
        match self {
            Self::Transfer(_) => results::Protocol::Transfer,
            Self::Unsupervised(_) => results::Protocol::Unsupervised,
            Self::SemiSupervised(_) => results::Protocol::SemiSupervised,
            Self::Pretrain => results::Protocol::Pretrain,
        }
    }

    /// Whether it gives the validation scores that choosing among settings needs.
    pub fn validates(&self) -> bool {
        match self {
            Self::Transfer(_) | Self::Unsupervised(_) => true,
            Self::SemiSupervised(protocol) => protocol.validation.get() > 0.0,
            Self::Pretrain => false,
        }
    }

    /// About how many times one epoch of fine-tuning, over all folds, passes each graph of a set.
    /// A pass that only predicts counts a third.
    pub fn passes_per_epoch(&self) -> f64 {
        match self {
            Self::Transfer(_) => 0.8 + 0.2 / 3.0,
            Self::SemiSupervised(protocol) => {
                f64::from(protocol.labels.get()) * (protocol.folds.get() - 1) as f64 + 1.0 / 3.0
            }
            Self::Unsupervised(_) | Self::Pretrain => 0.0,
        }
    }

    /// Fails at once if `data` cannot be split or scored this way.
    pub fn check(&self, data: &Dataset, seed: u64) -> Result<()> {
        match self {
            Self::Transfer(protocol) => protocol.split(data, seed).map(drop),
            Self::Unsupervised(protocol) => protocol.folds(data, seed).map(drop),
            Self::SemiSupervised(protocol) => protocol.splits(data, seed).map(drop),
            Self::Pretrain => Ok(()),
        }
    }

    /// Scores `subject`. A protocol that fine-tunes one model also returns it.
    pub fn evaluate(&self, subject: Subject, trial: &Trial<'_>) -> Result<(Findings, Option<Model>)> {
        match self {
            Self::Transfer(protocol) => protocol.evaluate(subject, trial),
            Self::Unsupervised(protocol) => Ok((protocol.evaluate(subject, trial)?, None)),
            Self::SemiSupervised(protocol) => Ok((protocol.evaluate(subject, trial)?, None)),
            Self::Pretrain => Ok(Default::default()),
        }
    }
}

impl Trial<'_> {
    /// A training run that saves its progress under `name`.
    pub fn run(&self, name: &str) -> Run<'static> {
        Run {
            checkpoint: Some(self.scratch.join(name).with_extension("checkpoint")),
            checkpoint_interval: self.checkpoint_interval,
            ..Run::new(self.label, self.seed)
        }
    }
}

impl Findings {
    /// The time and the curves of a training run.
    pub fn of(history: &History) -> Self {
        let mut losses = IndexMap::<String, Vec<f64>>::new();
        for (name, &value) in history.epochs.iter().flat_map(|epoch| &epoch.losses) {
            losses.entry(name.clone()).or_default().push(value);
        }
        Self { seconds: history.seconds, losses, validation: curve(history, "valid"), ..Self::default() }
    }

    fn scored(scores: Scores) -> Self {
        Self { scores: Some(scores), ..Self::default() }
    }
}

/// The score called `name` after each epoch.
fn curve(history: &History, name: &str) -> Vec<f64> {
    history.epochs.iter().filter_map(|epoch| epoch.evaluation.as_ref()?.scores.get(name).copied()).collect()
}

pub(crate) fn targets(data: &Dataset) -> Result<&Targets> {
    data.targets.as_ref().ok_or_else(|| Error::data(&data.name, "it has no labels"))
}
