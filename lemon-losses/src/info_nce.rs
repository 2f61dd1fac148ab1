use lemon_core::nn::Context;
use lemon_core::spec::{NonNegative, Rate, Temperature};
use lemon_core::tensor::{MIN_TEMPERATURE, Negatives, Tensor};
use lemon_core::{Batch, Encoding, Error, Loss, Result, Segments, Term};
use serde::{Deserialize, Serialize};

use crate::{Pairing, Pairs};

/// InfoNCE, standard, debiased (Chuang et al., 2020) or with hard negatives (Robinson et al., 2021).
/// With `s = exp(cos / temperature)`, `p` the positive's score and `n` the `N` negatives' scores:
///
/// `mean -ln(p / (p + N max((m - prior p) / (1 - prior), exp(-1 / temperature))))`
///
/// where `m = sum(n^(1 + hardness)) / sum(n^hardness)`, which is the mean of `n` without hardness.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct InfoNce {
    /// Its factor in the total loss.
    pub weight: NonNegative,
    /// What it contrasts.
    pub pairs: Pairing,
    /// Lower values weigh the hardest negatives more.
    pub temperature: Temperature,
    /// The chance that a negative is really of the anchor's class. Above 0, the loss is debiased.
    pub prior: Rate,
    /// How much more the negatives near the anchor count, the paper's beta.
    pub hardness: NonNegative,
}

impl Default for InfoNce {
    fn default() -> Self {
        Self {
            weight: NonNegative::new(1.0),
            pairs: Pairing::default(),
            temperature: Temperature::new(0.2),
            prior: Rate::new(0.0),
            hardness: NonNegative::new(0.0),
        }
    }
}

#[typetag::serde]
impl Loss for InfoNce {
    fn terms(&self, context: &mut Context<'_>, batch: &Batch, encodings: &[Encoding]) -> Result<Vec<Term>> {
        if self.temperature.get() / (1.0 + self.hardness.get()) < MIN_TEMPERATURE {
            let rule = format!("temperature / (1 + hardness) must be at least {MIN_TEMPERATURE}");
            return Err(Error::unsuitable(rule));
        }
        let value = self.pairs.mean(context, batch, encodings, |pairs| self.score(&pairs.normalised()?))?;
        Ok(vec![Term::new("info_nce", self.weight.get(), value)])
    }
}

impl InfoNce {
    /// Works in logarithms relative to `p`, so that no temperature overflows.
    fn score(&self, pairs: &Pairs) -> Result<Tensor> {
        let (temperature, prior, hardness) = (self.temperature.get(), self.prior.get(), self.hardness.get());
        let (log_count, log_positive) =
            ((pairs.samples.rows() as f32 - 1.0).ln(), pairs.positive_dots()?.scale(1.0 / temperature)?);
        let weighted = log_negatives(pairs, temperature / (1.0 + hardness))?;
        let log_mean = match hardness > 0.0 {
            true => weighted.sub(&log_negatives(pairs, temperature / hardness)?)?,
            false => weighted.shift(-log_count)?,
        };
        let mut log_ratio = log_mean.sub(&log_positive)?;
        if prior > 0.0 {
            let bias = log_ratio.scale(-1.0)?.clamp(-80.0, 80.0)?.exp()?.scale(prior)?;
            let debiased = log_ratio.add(&bias.scale(-1.0)?.shift(1.0)?.clamp(1e-30, 1.0)?.ln()?)?;
            let floor = log_positive.scale(-1.0)?.shift(-1.0 / temperature)?;
            log_ratio = debiased.shift(-(1.0 - prior).ln())?.maximum(&floor)?;
        }
        log_ratio.shift(log_count)?.softplus()?.mean()
    }
}

/// For each anchor, `ln` of the sum of `exp(cos / temperature)` over its negatives.
fn log_negatives(pairs: &Pairs, temperature: f32) -> Result<Tensor> {
    let sides = [pairs.groups.clone(), Segments::singles(pairs.samples.rows())].map(Into::into);
    let negatives = Negatives::across(sides, temperature);
    let [sums, _] = negatives.sums(&pairs.anchors, &pairs.samples)?;
    // The sums carry a constant factor, which the score of a cosine of 1 reveals.
    let unit = negatives.score(&sums.device().column([1.0])?)?;
    sums.ln()?.sub(&unit.ln()?)?.shift(1.0 / temperature)
}
