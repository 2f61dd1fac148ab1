use lemon_core::graph::GraphBatch;
use lemon_core::nn::Context;
use lemon_core::spec::NonNegative;
use lemon_core::tensor::Tensor;
use lemon_core::{Encoder, Encoding, Result};
use serde::{Deserialize, Serialize};

use crate::Gin;

/// SimGRACE's encoder. The first view goes through `encoder`, and each later one through a fresh
/// noisy copy, which gets no gradient. For each of its tensors,
///
/// `copy = weight + noise * std(weight) * N(0, 1)`
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct Perturbed {
    /// The network.
    pub encoder: Box<dyn Encoder>,
    /// The size of the noise, the paper's eta.
    pub noise: NonNegative,
}

impl Default for Perturbed {
    fn default() -> Self {
        Self { encoder: Box::new(Gin::default()), noise: NonNegative::new(1.0) }
    }
}

#[typetag::serde]
impl Encoder for Perturbed {
    fn encode(&self, context: &mut Context<'_>, views: &[GraphBatch]) -> Result<Vec<Encoding>> {
        let (clean, others) = views.split_at(views.len().min(1));
        let mut encodings = self.encoder.encode(context, clean)?;
        for view in others.chunks(1) {
            let perturb = |context: &mut Context<'_>, weight: &Tensor| self.perturb(context, weight);
            encodings.extend(context.with_changed_copy(perturb, |copy| self.encoder.encode(copy, view))?);
        }
        Ok(encodings)
    }
}

impl Perturbed {
    fn perturb(&self, context: &mut Context<'_>, weight: &Tensor) -> Result<Tensor> {
        let (centred, freedom) = (weight.sub(&weight.mean()?)?, (weight.rows() * weight.cols()).max(2) - 1);
        let deviation = centred.row_dots(&centred)?.sum()?.scale(1.0 / freedom as f32)?.sqrt()?;
        weight.add(&context.noise(weight.shape())?.scale_rows(&deviation.scale(self.noise.get())?)?)
    }
}

#[test]
fn the_noise_follows_the_spread_of_the_tensor() {
    let device = lemon_core::tensor::Device::cpu();
    // Values of 2 and 8 have a deviation of 3.
    let weight = device.tensor([100, 100], [2.0, 8.0].repeat(5000)).unwrap();
    let encoder = Perturbed { noise: NonNegative::new(0.5), ..Default::default() };
    let change = Context::evaluate(&mut lemon_core::nn::Weights::new(&device, 0), |context| {
        encoder.perturb(context, &weight)?.sub(&weight)?.square()?.mean()?.sqrt()?.scalar()
    });
    assert!((change.unwrap() - 1.5).abs() < 0.05);
}
