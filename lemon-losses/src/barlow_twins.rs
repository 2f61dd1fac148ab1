use lemon_core::nn::Context;
use lemon_core::spec::NonNegative;
use lemon_core::tensor::{Activation, Statistics, Tensor};
use lemon_core::{Batch, Encoding, Loss, Result, Term};
use serde::{Deserialize, Serialize};

use crate::{Pairing, Pairs};

/// Barlow Twins (Zbontar et al., 2021). With `C` the correlations between the columns of the anchors
/// and those of their positives:
///
/// `sum_i (1 - C_ii)^2 + redundancy sum_{i != j} C_ij^2`
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct BarlowTwins {
    /// Its factor in the total loss.
    pub weight: NonNegative,
    /// What it contrasts.
    pub pairs: Pairing,
    /// The factor of the off-diagonal part, the paper's lambda. By default one over the width.
    pub redundancy: Option<NonNegative>,
}

impl Default for BarlowTwins {
    fn default() -> Self {
        Self {
            weight: NonNegative::new(1.0),
            pairs: Pairing { symmetric: false, ..Pairing::default() },
            redundancy: None,
        }
    }
}

#[typetag::serde]
impl Loss for BarlowTwins {
    fn terms(&self, context: &mut Context<'_>, batch: &Batch, encodings: &[Encoding]) -> Result<Vec<Term>> {
        let score = |pairs: Pairs| {
            let (a, b) = (standardised_columns(&pairs.anchors)?, standardised_columns(&pairs.positives()?)?);
            let (all, diagonal) = (a.dots(&b)?, a.row_dots(&b)?);
            let off_diagonal = all.row_dots(&all)?.sub(&diagonal.square()?)?.sum()?;
            let redundancy = self.redundancy.map_or(1.0 / all.rows() as f32, NonNegative::get);
            diagonal.shift(-1.0)?.square()?.sum()?.add(&off_diagonal.scale(redundancy)?)
        };
        Ok(vec![Term::new(
            "barlow_twins",
            self.weight.get(),
            self.pairs.mean(context, batch, encodings, score)?,
        )])
    }
}

/// Each column as a row with mean 0 and length 1, so that dot products are correlations.
fn standardised_columns(x: &Tensor) -> Result<Tensor> {
    let shift = x.device().zeros([1, x.cols()])?;
    let scale = shift.shift(1.0 / (x.rows() as f32).sqrt())?;
    x.batch_norm(Statistics::Batch(None), [&scale, &shift], Activation::None)?.0.transpose()
}
