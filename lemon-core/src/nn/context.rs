use std::collections::BTreeSet;

use rand_distr::StandardNormal;

use super::{Init, Rows, Weights};
use crate::Result;
use crate::random::{Rng, Seed, Stream};
use crate::tensor::{Device, Tensor, without_gradients};

/// A plugin's way to its weights, the train/eval mode and a random stream.
///
/// Names are relative to the plugin's scope, so two plugins cannot collide.
pub struct Context<'a> {
    weights: &'a mut Weights,
    pass: &'a mut Pass,
    scope: String,
    training: bool,
}

/// What all scopes of one forward pass share.
struct Pass {
    stream: Stream,
    dropout: f32,
    used: BTreeSet<String>,
}

impl Context<'_> {
    /// Runs one forward pass in training mode. Also returns the names of the parameters it used.
    pub fn train<T>(
        weights: &mut Weights,
        seed: Seed,
        dropout: f32,
        body: impl FnOnce(&mut Context<'_>) -> Result<T>,
    ) -> Result<(T, BTreeSet<String>)> {
        let mut pass = Pass { stream: seed.stream(), dropout, used: BTreeSet::new() };
        let outcome = body(&mut Context { weights, pass: &mut pass, scope: String::new(), training: true })?;
        Ok((outcome, pass.used))
    }

    /// Runs one forward pass in evaluation mode.
    pub fn evaluate<T>(weights: &mut Weights, body: impl FnOnce(&mut Context<'_>) -> Result<T>) -> Result<T> {
        Ok(Self::train(weights, Seed::new(0), 0.0, |context| body(&mut context.evaluating()))?.0)
    }

    /// The context of a part, whose weights are named `name.…` here.
    pub fn scope(&mut self, name: impl std::fmt::Display) -> Context<'_> {
        let scope = format!("{}{name}.", self.scope);
        Context { weights: self.weights, pass: self.pass, scope, training: self.training }
    }

    /// The same scope in evaluation mode: no dropout, and batch norm uses its stored statistics.
    pub fn evaluating(&mut self) -> Context<'_> {
        Context { weights: self.weights, pass: self.pass, scope: self.scope.clone(), training: false }
    }

    /// Runs `body` without gradients on a copy of the weights, in which `change` has replaced each
    /// parameter that this scope has used in this pass. The real weights and buffers stay as they are.
    pub fn with_changed_copy<T>(
        &mut self,
        change: impl Fn(&mut Context<'_>, &Tensor) -> Result<Tensor>,
        body: impl FnOnce(&mut Context<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut copy = self.weights.clone();
        let names: Vec<_> =
            self.pass.used.iter().filter(|name| name.starts_with(&self.scope)).cloned().collect();
        without_gradients(|| {
            for name in names {
                if let Some(changed) = copy.get(&name).map(|weight| change(self, weight)) {
                    copy.set(name, changed?);
                }
            }
            body(&mut Context {
                weights: &mut copy,
                pass: self.pass,
                scope: self.scope.clone(),
                training: self.training,
            })
        })
    }

    /// Whether this is a training pass.
    pub fn is_training(&self) -> bool {
        self.training
    }

    /// Where to make tensors.
    pub fn device(&self) -> &Device {
        self.weights.device()
    }

    /// Random numbers that depend on the run's seed and the step.
    pub fn stream(&mut self) -> &mut Stream {
        &mut self.pass.stream
    }

    /// Standard normal values from the [`stream`](Self::stream).
    pub fn noise(&mut self, shape: [usize; 2]) -> Result<Tensor> {
        let values = self.stream().sample_iter(StandardNormal).take(shape[0] * shape[1]).collect();
        self.device().tensor(shape, values)
    }

    /// A weight that the optimiser trains.
    pub fn parameter(&mut self, name: &str, shape: [usize; 2], init: Init) -> Result<Tensor> {
        let name = format!("{}{name}", self.scope);
        let tensor = self.weights.get_or_init(&name, shape, init)?;
        self.pass.used.insert(name);
        Ok(tensor)
    }

    /// A tensor that is saved with the model, and that only [`set_buffer`](Self::set_buffer) changes.
    pub fn buffer(&mut self, name: &str, shape: [usize; 2], init: Init) -> Result<Tensor> {
        self.weights.get_or_init(&format!("{}{name}", self.scope), shape, init)
    }

    /// Replaces a buffer.
    pub fn set_buffer(&mut self, name: &str, tensor: Tensor) {
        self.weights.set(format!("{}{name}", self.scope), tensor);
    }

    /// Dropout at the schedule's rate while training, and nothing otherwise.
    pub fn dropout(&mut self, rows: Rows) -> Result<Rows> {
        if !self.training || self.pass.dropout == 0.0 {
            return Ok(rows);
        }
        Ok(rows.dense()?.dropout(self.pass.dropout, self.pass.stream.random())?.into())
    }
}
