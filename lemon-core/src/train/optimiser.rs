use std::collections::BTreeMap;

use crate::Result;
use crate::nn::Weights;
use crate::tensor::{AdamStep, Moments, Tensor};

/// Adam's state: for each parameter, how many steps it has taken and its moments.
#[derive(Clone, Default)]
pub struct Adam(pub BTreeMap<String, (usize, Moments)>);

impl Adam {
    /// Moves one parameter against its gradient.
    pub fn step(
        &mut self,
        weights: &mut Weights,
        name: String,
        gradient: &Tensor,
        [learning_rate, weight_decay]: [f32; 2],
    ) -> Result<()> {
        let Some(weight) = weights.get(&name) else { return Ok(()) };
        let (steps, moments) = match self.0.remove(&name) {
            Some(state) => state,
            None => {
                let zeros = weight.device().zeros(weight.shape())?;
                (0, Moments { first: zeros.clone(), second: zeros })
            }
        };
        let (weight, moments) =
            AdamStep::new(learning_rate, weight_decay, steps + 1).apply(weight, gradient, &moments)?;
        weights.set(&name, weight);
        self.0.insert(name, (steps + 1, moments));
        Ok(())
    }
}
