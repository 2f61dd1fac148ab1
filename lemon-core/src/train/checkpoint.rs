//! All that a run needs to go on as if it had never stopped. Random streams need no saving.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::optimiser::Adam;
use super::{Epoch, History};
use crate::model::archive::{self, Storage};
use crate::nn::Weights;
use crate::tensor::Moments;
use crate::{Result, files, progress};

pub struct State {
    /// A digest of the run's inputs.
    pub identity: String,
    pub weights: Weights,
    /// Their moving average, if the schedule asks for one.
    average: Option<Weights>,
    /// The weights after the best epoch so far.
    pub best: Option<Weights>,
    pub adam: Adam,
    pub steps: usize,
    pub history: History,
    open_epoch: Sums,
}

/// Each loss term summed over the graphs seen so far in an epoch.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Sums {
    graphs: usize,
    losses: BTreeMap<String, f64>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    identity: String,
    steps: usize,
    adam_steps: BTreeMap<String, usize>,
    history: History,
    open_epoch: Sums,
}

impl State {
    pub fn new(weights: Weights) -> Self {
        let (adam, history, open_epoch) = Default::default();
        Self {
            identity: String::new(),
            weights,
            average: None,
            best: None,
            adam,
            steps: 0,
            history,
            open_epoch,
        }
    }

    /// Counts a finished step.
    pub fn count(&mut self, losses: &[(String, f32)], graphs: usize) {
        self.steps += 1;
        self.history.passes += graphs;
        self.open_epoch.graphs += graphs;
        for (name, value) in losses {
            *self.open_epoch.losses.entry(name.clone()).or_default() += f64::from(*value) * graphs as f64;
        }
    }

    /// Takes the step just counted into the average. Until there are `horizon` steps, all weigh alike.
    pub fn update_average(&mut self, horizon: usize) -> Result<()> {
        let (share, mut average) = (1.0 / self.steps.min(horizon) as f32, self.weights.clone());
        for (name, earlier) in self.average.iter().flat_map(Weights::iter) {
            if let Some(latest) = self.weights.get(name) {
                average.set(name, earlier.blend(latest, share)?);
            }
        }
        self.average = Some(average);
        Ok(())
    }

    /// The weights to evaluate and to keep: the average, if there is one.
    pub fn model_weights(&self) -> &Weights {
        self.average.as_ref().unwrap_or(&self.weights)
    }

    pub fn mean_losses(&self) -> BTreeMap<String, f64> {
        let Sums { graphs, losses } = &self.open_epoch;
        losses.iter().map(|(name, sum)| (name.clone(), sum / *graphs as f64)).collect()
    }

    pub fn close_epoch(&mut self, epoch: Epoch) {
        let criterion =
            |epoch: &Epoch| epoch.evaluation.as_ref().map(|e| e.criterion).filter(|c| !c.is_nan());
        let (weights, history) = (self.model_weights().clone(), &mut self.history);
        if criterion(&epoch) > history.best_epoch.and_then(|best| criterion(&history.epochs[best])) {
            history.best_epoch = Some(history.epochs.len());
            self.best = Some(weights);
        }
        history.epochs.push(epoch);
        self.open_epoch = Sums::default();
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let header = Header {
            identity: self.identity.clone(),
            steps: self.steps,
            adam_steps: self.adam.0.iter().map(|(name, (steps, _))| (name.clone(), *steps)).collect(),
            history: self.history.clone(),
            open_epoch: self.open_epoch.clone(),
        };
        let sets = [
            ("current", Some(&self.weights)),
            ("average", self.average.as_ref()),
            ("best", self.best.as_ref()),
        ];
        let weights = sets.into_iter().flat_map(|(set, weights)| {
            weights
                .into_iter()
                .flat_map(Weights::iter)
                .map(move |(name, tensor)| (format!("{set}/{name}"), tensor))
        });
        let moments = self.adam.0.iter().flat_map(|(name, (_, Moments { first, second }))| {
            [(format!("first/{name}"), first), (format!("second/{name}"), second)]
        });
        files::write(
            path,
            archive::pack(&header, weights.chain(moments), &archive::Lists::new(), Storage::Exact)?,
        )
    }

    /// Takes up the saved state, if there is one from this very run.
    pub fn resume(&mut self, path: &Path) {
        if !path.exists() {
            return;
        }
        match self.restore(path) {
            Some(()) => {
                progress::note(format_args!("resuming from step {} of {}", self.steps, path.display()))
            }
            None => progress::note(format_args!("{} is not from this run; starting afresh", path.display())),
        }
    }

    fn restore(&mut self, path: &Path) -> Option<()> {
        let (header, mut tensors, _) =
            archive::unpack::<Header>(&std::fs::read(path).ok()?, path, self.weights.device()).ok()?;
        (header.identity == self.identity).then_some(())?;
        let mut adam = Adam::default();
        for (name, steps) in header.adam_steps {
            let [first, second] =
                ["first", "second"].map(|moment| tensors.remove(&format!("{moment}/{name}")));
            adam.0.insert(name, (steps, Moments { first: first?, second: second? }));
        }
        let weights_under = |prefix: &str| {
            let mut weights = self.weights.clone();
            let saved =
                tensors.iter().filter_map(|(name, tensor)| Some((name.strip_prefix(prefix)?, tensor)));
            saved.for_each(|(name, tensor)| weights.set(name, tensor.clone()));
            weights
        };
        *self = Self {
            identity: header.identity,
            weights: weights_under("current/"),
            average: tensors
                .keys()
                .any(|name| name.starts_with("average/"))
                .then(|| weights_under("average/")),
            best: header.history.best_epoch.map(|_| weights_under("best/")),
            adam,
            steps: header.steps,
            history: header.history,
            open_epoch: header.open_epoch,
        };
        Some(())
    }
}
