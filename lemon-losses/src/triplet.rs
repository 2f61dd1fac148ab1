use lemon_core::nn::Context;
use lemon_core::spec::NonNegative;
use lemon_core::tensor::{Penalty, Tensor};
use lemon_core::{Batch, Encoding, Loss, Result, Term};
use serde::{Deserialize, Serialize};

use crate::{Pairing, Pairs};

/// The triplet loss of Schroff et al. (2015), on vectors of length one, over every negative `n`:
///
/// `mean max(0, |a - p|^2 - |a - n|^2 + margin)`
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct Triplet {
    /// Its factor in the total loss.
    pub weight: NonNegative,
    /// What it contrasts.
    pub pairs: Pairing,
    /// How much nearer than a negative the positive should be.
    pub margin: NonNegative,
}

impl Default for Triplet {
    fn default() -> Self {
        Self { weight: NonNegative::new(1.0), pairs: Pairing::default(), margin: NonNegative::new(1.0) }
    }
}

#[typetag::serde]
impl Loss for Triplet {
    fn terms(&self, context: &mut Context<'_>, batch: &Batch, encodings: &[Encoding]) -> Result<Vec<Term>> {
        let score = |pairs: Pairs| {
            // The hinge's argument is `2 (a.n - a.p + margin / 2)`: one more column makes it a dot product.
            let pairs = pairs.normalised()?;
            let slack = pairs.positive_dots()?.scale(-1.0)?.shift(self.margin.get() / 2.0)?;
            let ones = slack.device().column(vec![1.0; pairs.samples.rows()])?;
            let (anchors, samples) =
                (Tensor::join(&[&pairs.anchors, &slack])?, Tensor::join(&[&pairs.samples, &ones])?);
            anchors
                .penalise_others(&pairs.groups, &samples, Penalty::Hinge)?
                .scale(2.0 / pairs.negative_count() as f32)
        };
        Ok(vec![Term::new("triplet", self.weight.get(), self.pairs.mean(context, batch, encodings, score)?)])
    }
}
