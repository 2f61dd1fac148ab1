use lemon_core::nn::Context;
use lemon_core::spec::NonNegative;
use lemon_core::tensor::Tensor;
use lemon_core::{Batch, Encoding, Loss, Result, Term};
use serde::{Deserialize, Serialize};

use crate::{Pairing, Pairs};

/// VICReg (Bardes et al., 2022), on the anchors `a` and their positives `p`. With `C` the covariances
/// of the `d` columns of either:
///
/// `invariance mean (a - p)^2 + r(a) + r(p)`
///
/// `r = variance mean_i max(0, 1 - sqrt(C_ii + 0.0001)) + covariance sum_{i != j} C_ij^2 / d`
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct VicReg {
    /// Its factor in the total loss.
    pub weight: NonNegative,
    /// What it contrasts.
    pub pairs: Pairing,
    /// The pull between an anchor and its positive.
    pub invariance: NonNegative,
    /// The push that keeps each column's deviation at 1.
    pub variance: NonNegative,
    /// The push that decorrelates the columns.
    pub covariance: NonNegative,
}

impl Default for VicReg {
    fn default() -> Self {
        Self {
            weight: NonNegative::new(1.0),
            pairs: Pairing { symmetric: false, ..Pairing::default() },
            invariance: NonNegative::new(25.0),
            variance: NonNegative::new(25.0),
            covariance: NonNegative::new(1.0),
        }
    }
}

#[typetag::serde]
impl Loss for VicReg {
    fn terms(&self, context: &mut Context<'_>, batch: &Batch, encodings: &[Encoding]) -> Result<Vec<Term>> {
        let score = |pairs: Pairs| {
            let positives = pairs.positives()?;
            let gaps = pairs.anchors.sub(&positives)?;
            let invariance =
                gaps.row_dots(&gaps)?.mean()?.scale(self.invariance.get() / gaps.cols() as f32)?;
            invariance.add(&self.regulariser(&pairs.anchors)?)?.add(&self.regulariser(&positives)?)
        };
        Ok(vec![Term::new("vic_reg", self.weight.get(), self.pairs.mean(context, batch, encodings, score)?)])
    }
}

impl VicReg {
    fn regulariser(&self, x: &Tensor) -> Result<Tensor> {
        let columns = x.sub(&x.column_sums()?.scale(1.0 / x.rows() as f32)?)?.transpose()?;
        let unbias = 1.0 / (x.rows().max(2) - 1) as f32;
        let (all, variances) =
            (columns.dots(&columns)?.scale(unbias)?, columns.row_dots(&columns)?.scale(unbias)?);
        let shortfall = variances.shift(1e-4)?.sqrt()?.scale(-1.0)?.shift(1.0)?.relu()?.mean()?;
        let off_diagonal = all.row_dots(&all)?.sub(&variances.square()?)?.mean()?;
        shortfall.scale(self.variance.get())?.add(&off_diagonal.scale(self.covariance.get())?)
    }
}
