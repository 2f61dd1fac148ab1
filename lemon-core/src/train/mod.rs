//! The one trainer. Pre-training and fine-tuning differ only in their views, losses and schedule.

mod checkpoint;
mod dry_run;
mod learning;
mod objective;
mod optimiser;
mod trainer;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use self::dry_run::dry_run;
pub(crate) use self::dry_run::sample_graphs;
pub use self::objective::{Objective, view_of};
use self::trainer::Trainer;
use crate::data::Dataset;
use crate::model::{Model, Stage};
use crate::{Error, Result};

/// The settings of a run that are no part of its method.
pub struct Run<'a> {
    /// Seeds new weights, the order of the graphs, the views and dropout.
    pub seed: u64,
    /// The text before the progress bar.
    pub label: String,
    /// A file to save progress in and to resume from. The caller removes it once the result is safe.
    pub checkpoint: Option<PathBuf>,
    /// How often to save progress.
    pub checkpoint_interval: Duration,
    /// Called after each step. An error stops the run.
    pub after_step: Option<&'a (dyn Fn() -> Result<()> + Sync)>,
}

impl Run<'_> {
    /// A run that saves no progress.
    pub fn new(label: impl Into<String>, seed: u64) -> Self {
        let checkpoint_interval = Duration::from_secs(30);
        Self { seed, label: label.into(), checkpoint: None, checkpoint_interval, after_step: None }
    }
}

/// How a model did on held-out graphs after one epoch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    /// Chooses the epoch to keep: higher is better. It must not depend on test labels.
    pub criterion: f64,
    /// Any other scores to remember.
    pub scores: BTreeMap<String, f64>,
}

/// What happened in one epoch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// The mean over graphs of each loss term, and of their weighted sum as `total`.
    pub losses: BTreeMap<String, f64>,
    /// The evaluation, when fine-tuning.
    pub evaluation: Option<Evaluation>,
}

/// What happened in a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// Each epoch in order.
    pub epochs: Vec<Epoch>,
    /// The index of the first epoch with the best criterion, whose weights the model has.
    pub best_epoch: Option<usize>,
    /// How many graphs the steps have seen, repeats included.
    pub passes: usize,
    /// The wall time of the work that counts, across interruptions.
    pub seconds: f64,
}

/// Judges the model after each epoch, or returns `None` to keep the last epoch.
pub type Evaluate<'a> = &'a mut (dyn FnMut(&Model) -> Result<Option<Evaluation>> + Send);

/// Pre-trains `model` on all of `data` with its method's views and losses.
pub fn pretrain(mut model: Model, data: &Dataset, run: &Run<'_>) -> Result<(Model, History)> {
    model.begin(data, None, run.seed)?;
    let (method, rows) = (model.method().clone(), (0..data.graphs.len()).collect::<Vec<_>>());
    if method.losses.is_empty() {
        return Ok((model, History::default()));
    }
    let trainer = Trainer {
        objective: Objective::pretraining(&method),
        schedule: &method.pretrain,
        graphs: &data.graphs,
        targets: None,
        rows: &rows,
        run,
    };
    let (mut model, history) = trainer.train(model, &mut |_| Ok(None))?;
    model.record(Stage::Pretraining, data, rows.len(), &history, run.seed);
    Ok((model, history))
}

/// Gives `model` a new head and trains it on the graphs `rows` of `data`.
///
/// The model that is returned is that of the best epoch by `evaluate`.
pub fn finetune(
    mut model: Model,
    data: &Dataset,
    rows: &[usize],
    run: &Run<'_>,
    evaluate: Evaluate<'_>,
) -> Result<(Model, History)> {
    let targets =
        data.targets.as_ref().ok_or_else(|| Error::data(&data.name, "it has no labels to learn"))?;
    model.begin(data, Some(&targets.select(rows.iter().copied())), run.seed)?;
    let (method, targets) = (model.method().clone(), model.standardise(targets)?);
    let trainer = Trainer {
        objective: Objective::finetuning(&method),
        schedule: &method.finetune,
        graphs: &data.graphs,
        targets: Some(&targets),
        rows,
        run,
    };
    let (mut model, history) = trainer.train(model, evaluate)?;
    model.record(Stage::Finetuning, data, rows.len(), &history, run.seed);
    Ok((model, history))
}
