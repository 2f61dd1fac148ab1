use lemon_core::nn::Context;
use lemon_core::spec::NonNegative;
use lemon_core::tensor::Penalty;
use lemon_core::{Batch, Encoding, Loss, Result, Term};
use serde::{Deserialize, Serialize};

use crate::{Pairing, Pairs};

/// The Jensen-Shannon estimate of mutual information, negated. With `t` the dot product of a pair:
///
/// `mean_positive softplus(-t) + mean_negative softplus(t) - 2 ln 2`
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct JensenShannon {
    /// Its factor in the total loss.
    pub weight: NonNegative,
    /// What it contrasts.
    pub pairs: Pairing,
}

impl Default for JensenShannon {
    fn default() -> Self {
        Self { weight: NonNegative::new(1.0), pairs: Pairing::default() }
    }
}

#[typetag::serde]
impl Loss for JensenShannon {
    fn terms(&self, context: &mut Context<'_>, batch: &Batch, encodings: &[Encoding]) -> Result<Vec<Term>> {
        let score = |pairs: Pairs| {
            let negative = pairs.anchors.penalise_others(&pairs.groups, &pairs.samples, Penalty::Softplus)?;
            let positive = pairs.positive_dots()?.scale(-1.0)?.softplus()?.mean()?;
            negative
                .scale(1.0 / pairs.negative_count() as f32)?
                .add(&positive)?
                .shift(-2.0 * std::f32::consts::LN_2)
        };
        Ok(vec![Term::new(
            "jensen_shannon",
            self.weight.get(),
            self.pairs.mean(context, batch, encodings, score)?,
        )])
    }
}
