use lemon_core::nn::Context;
use lemon_core::spec::{NonNegative, Temperature};
use lemon_core::tensor::Negatives;
use lemon_core::{Batch, Encoding, Loss, Result, Segments, Term};
use serde::{Deserialize, Serialize};

use crate::contrast::{Heads, mean_log_ratio};
use crate::{Level, Pairing};

/// Contrasts the readouts of two views. With `s(a, b) = exp(cos(a, b) / temperature)`:
///
/// `graph = mean_i -ln(s(z_i, z'_i) / sum_{j != i} s(z_i, z'_j))`
///
/// The positive pair is not in the denominator, so the loss can be negative.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct NtXent {
    /// Its factor in the total loss.
    pub weight: NonNegative,
    /// Lower values weigh the hardest negatives more.
    pub temperature: Temperature,
    /// Whether each view in turn is the anchor, or only the first.
    pub symmetric: bool,
    /// The projection heads.
    pub heads: Heads,
    /// The two views, by their position in the method's list.
    pub views: [usize; 2],
}

impl Default for NtXent {
    fn default() -> Self {
        let (weight, temperature) = (NonNegative::new(1.0), Temperature::new(0.1));
        Self { weight, temperature, symmetric: true, heads: Heads::PerView, views: [0, 1] }
    }
}

#[typetag::serde]
impl Loss for NtXent {
    fn terms(&self, context: &mut Context<'_>, batch: &Batch, encodings: &[Encoding]) -> Result<Vec<Term>> {
        let pairing =
            Pairing { level: Level::Graphs, heads: self.heads, symmetric: false, views: self.views };
        let pairs = pairing.directions(context, batch, encodings)?.remove(0).normalised()?;
        let (a, b) = (pairs.anchors, pairs.samples);
        let negatives =
            Negatives::across([(); 2].map(|()| Segments::singles(a.rows()).into()), self.temperature.get());
        let sums = negatives.sums(&a, &b)?;
        let anchors: Vec<usize> = (0..a.rows()).filter(|_| a.rows() > 1).collect();
        let directions = &sums[..1 + usize::from(self.symmetric)];
        let value = mean_log_ratio(&negatives.score(&a.row_dots(&b)?)?, directions, &anchors)?;
        Ok(vec![Term::new("graph", self.weight.get(), value)])
    }
}
