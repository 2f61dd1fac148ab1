//! A network with all that is needed to use it again, and its file.

pub(crate) mod archive;
mod ensemble;
mod explain;
mod infer;
mod outputs;

use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::archive::{FORMAT_VERSION, check_replaceable};
pub use self::ensemble::Ensemble;
pub use self::explain::Contributions;
use self::outputs::Outputs;
use crate::data::{Dataset, FeatureScheme, Targets, Task};
use crate::nn::{Context, Weights};
use crate::random::Seed;
use crate::spec::Method;
use crate::tensor::Device;
use crate::train::{History, Objective, sample_graphs};
use crate::{Error, Result, files};

/// A method, its weights, the features that it reads and what it was trained on.
#[derive(Clone)]
pub struct Model {
    method: Method,
    scheme: FeatureScheme,
    weights: Weights,
    /// Present once it is fine-tuned.
    outputs: Option<Outputs>,
    trained_on: Vec<Training>,
}

/// A phase of training.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    /// Without labels.
    Pretraining,
    /// With labels.
    Finetuning,
}

/// One run in a model's past.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// Which phase it was.
    pub stage: Stage,
    /// The data set's name.
    pub data: String,
    /// A hash of the data set's graphs.
    pub fingerprint: String,
    /// How many of them it trained on.
    pub graphs: usize,
    /// The epoch, counted from 1, whose weights were kept.
    pub epochs: usize,
    /// The run's seed.
    pub seed: u64,
}

impl Model {
    /// An untrained model for graphs in `scheme`.
    pub fn new(method: Method, scheme: FeatureScheme, device: &Device, seed: u64) -> Result<Self> {
        let weights = Weights::new(device, seed);
        let mut model = Self { method, scheme, weights, outputs: None, trained_on: Vec::new() };
        model.make_weights()?;
        Ok(model)
    }

    /// Reads a model file. Of an [`Ensemble`] it takes the first network.
    pub fn load(path: &Path, device: &Device) -> Result<Self> {
        Ok(Ensemble::load(path, device)?.first().clone())
    }

    /// Writes the model file, whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        files::write(path, self.to_bytes()?)
    }

    /// The contents of the model file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ensemble::from(self.clone()).to_bytes()
    }

    /// The same weights under other settings. Training refuses an encoder that they do not fit.
    #[must_use]
    pub fn with_method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// How to read data for it when stripping salts is asked for or not. A model that has learnt
    /// labels keeps its own rule.
    pub fn scheme_for(&self, strip: bool) -> FeatureScheme {
        let mut scheme = self.scheme.clone();
        if let FeatureScheme::Molecules { strip_salts, .. } = &mut scheme {
            *strip_salts |= strip && self.outputs.is_none();
        }
        scheme
    }

    /// The same weights under `method`, for data in `scheme`. It is an error unless that method's
    /// encoder needs exactly these weights, and [`scheme_for`](Self::scheme_for) allows that data.
    pub fn fitted_to(&self, method: &Method, scheme: &FeatureScheme) -> Result<Self> {
        if [false, true].iter().all(|&strip| self.scheme_for(strip) != *scheme) {
            return Err(Error::unsuitable(format!("the model reads {}, not {scheme}", self.scheme)));
        }
        let other = Self { method: method.clone(), scheme: scheme.clone(), ..self.clone() };
        let [own, needed] = [self, &other].map(|model| Self { outputs: None, ..model.clone() }.parameters());
        match (own?, needed?) {
            (own, needed) if own == needed => Ok(other),
            (own, needed) => Err(Weights::misfit(format!("it would use {needed} of the {own}"))),
        }
    }

    /// A copy on `device`.
    pub fn on(&self, device: &Device) -> Result<Self> {
        let mut weights = Weights::new(device, 0);
        weights.adopt(&self.weights, "")?;
        Ok(Self { weights, ..self.clone() })
    }

    /// Its method.
    pub fn method(&self) -> &Method {
        &self.method
    }

    /// How data must be read for it.
    pub fn scheme(&self) -> &FeatureScheme {
        &self.scheme
    }

    /// Its weights.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// What it predicts: nothing until it is fine-tuned.
    pub fn tasks(&self) -> &[Task] {
        self.outputs.as_ref().map_or(&[], |outputs| &outputs.tasks)
    }

    /// The runs that made it, oldest first.
    pub fn trained_on(&self) -> &[Training] {
        &self.trained_on
    }

    /// The number of trainable values that embedding uses, and predicting if it is fine-tuned.
    pub fn parameters(&self) -> Result<usize> {
        self.clone().make_weights()
    }

    /// Readies it for a run on `data`: the encoder stays, and heads start anew from `seed`.
    pub(crate) fn begin(
        &mut self,
        data: &Dataset,
        training_targets: Option<&Targets>,
        seed: u64,
    ) -> Result<()> {
        if data.scheme != self.scheme {
            let message = format!("it was read as {}, but the model reads {}", data.scheme, self.scheme);
            return Err(Error::data(&data.name, message));
        }
        let mut weights = Weights::new(self.weights.device(), seed);
        weights.adopt(&self.weights, "encoder.")?;
        (self.weights, self.outputs) = (weights, training_targets.map(Outputs::fit));
        self.make_weights()?;
        // Pre-training may add parts to the encoder that predicting never uses.
        self.weights.unseal();
        Ok(())
    }

    pub(crate) fn record(
        &mut self,
        stage: Stage,
        data: &Dataset,
        graphs: usize,
        history: &History,
        seed: u64,
    ) {
        let epochs = history.best_epoch.map_or(history.epochs.len(), |best| best + 1);
        let (fingerprint, data) = (data.graphs.fingerprint(), data.name.clone());
        self.trained_on.push(Training { stage, data, fingerprint, graphs, epochs, seed });
    }

    pub(crate) fn set_weights(&mut self, weights: Weights) {
        self.weights = weights;
    }

    pub(crate) fn standardise(&self, targets: &Targets) -> Result<Targets> {
        self.outputs.as_ref().map_or_else(|| Ok(targets.clone()), |outputs| outputs.standardise(targets))
    }

    /// Weights appear when first used, so this evaluates a made-up graph. Returns the parameter count.
    fn make_weights(&mut self) -> Result<usize> {
        let objective = Objective::finetuning(&self.method);
        let batch = objective.batch(&sample_graphs(&self.scheme.schema())?[..1], &[Seed::new(0)], None)?;
        let (_, used) =
            Context::train(&mut self.weights, Seed::new(0), 0.0, |context| match &self.outputs {
                Some(outputs) => {
                    objective.predict(&mut context.evaluating(), &batch, &outputs.tasks).map(drop)
                }
                None => objective.encode(&mut context.evaluating(), &batch).map(drop),
            })?;
        Ok(used
            .iter()
            .filter_map(|name| self.weights.get(name))
            .map(|tensor| tensor.rows() * tensor.cols())
            .sum())
    }
}
