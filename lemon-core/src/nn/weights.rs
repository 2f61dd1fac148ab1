use std::collections::BTreeMap;

use rand_distr::Uniform;

use crate::random::{Rng, Seed};
use crate::tensor::{Device, Tensor};
use crate::{Error, Result};

/// How a weight starts.
#[derive(Clone, Copy, Debug)]
pub enum Init {
    /// Every element has this value.
    Constant(f32),
    /// Uniform between minus and plus this bound.
    Uniform(f32),
    /// Uniform with the variance that Glorot and Bengio derive from the shape.
    Xavier,
}

/// Every tensor of a model, in the order of their names.
///
/// A tensor is made when it is first asked for, from the seed and its name alone, so a weight
/// starts the same in every variant of a method that has it.
#[derive(Clone, Debug)]
pub struct Weights {
    device: Device,
    seed: Seed,
    tensors: BTreeMap<String, Tensor>,
    /// Names with this prefix were loaded, so a missing one is an error and not a fresh start.
    sealed: Option<String>,
}

impl Weights {
    /// A store with nothing in it yet.
    pub fn new(device: &Device, seed: u64) -> Self {
        Self {
            device: device.clone(),
            seed: Seed::new(seed).named("weights"),
            tensors: BTreeMap::new(),
            sealed: None,
        }
    }

    /// Where the tensors live.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The tensor of this name, if it exists yet.
    pub fn get(&self, name: &str) -> Option<&Tensor> {
        self.tensors.get(name)
    }

    /// Adds or replaces a tensor.
    pub fn set(&mut self, name: impl Into<String>, tensor: Tensor) {
        self.tensors.insert(name.into(), tensor);
    }

    /// The tensors with their names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Tensor)> {
        self.tensors.iter().map(|(name, tensor)| (name.as_str(), tensor))
    }

    /// Takes over the tensors of `other` whose names start with `prefix`, and makes no more such.
    pub fn adopt(&mut self, other: &Self, prefix: &str) -> Result<()> {
        for (name, tensor) in other.iter().filter(|(name, _)| name.starts_with(prefix)) {
            let moved = || self.device.tensor(tensor.shape(), tensor.to_vec());
            let tensor = if other.device == self.device { tensor.clone() } else { moved()? };
            self.set(name, tensor);
        }
        self.sealed = Some(prefix.to_owned());
        Ok(())
    }

    /// Drops the tensors whose names `keep` refuses.
    pub(crate) fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.tensors.retain(|name, _| keep(name));
    }

    /// Allows new tensors under any name again.
    pub(crate) fn unseal(&mut self) {
        self.sealed = None;
    }

    pub(crate) fn misfit(detail: String) -> Error {
        Error::unsuitable(format!(
            "the model's weights do not fit this method ({detail}); a model keeps the encoder, width and depth that it was made with"
        ))
    }

    pub(super) fn get_or_init(&mut self, name: &str, shape: [usize; 2], init: Init) -> Result<Tensor> {
        match self.tensors.get(name) {
            Some(tensor) if tensor.shape() == shape => return Ok(tensor.clone()),
            Some(tensor) => {
                return Err(Self::misfit(format!("`{name}` is {:?}, not {shape:?}", tensor.shape())));
            }
            None if self.sealed.as_ref().is_some_and(|prefix| name.starts_with(prefix)) => {
                return Err(Self::misfit(format!("it has no `{name}`")));
            }
            None => {}
        }
        let count = shape[0] * shape[1];
        let uniform = |bound: f32| -> Result<Vec<f32>> {
            let range = Uniform::new_inclusive(-bound, bound)
                .map_err(|e| Error::unsuitable(format!("`{name}`: {e}")))?;
            Ok(self.seed.named(name).stream().sample_iter(range).take(count).collect())
        };
        let values = match init {
            Init::Constant(value) => vec![value; count],
            Init::Uniform(bound) => uniform(bound)?,
            Init::Xavier => uniform((6.0 / (shape[0] + shape[1]).max(1) as f32).sqrt())?,
        };
        let tensor = self.device.tensor(shape, values)?;
        self.set(name, tensor.clone());
        Ok(tensor)
    }
}
