//! The dense operations of a network, each in its portable form with a switch to the fused one.

use dfdx::prelude::{Axes2, PermuteTo, TryMatMul};

use super::stock::stock_op;
use super::{Tensor, fusable, fused, require};
use crate::Result;

/// Batch norm's epsilon.
pub(super) const NORM_EPSILON: f32 = 1e-5;
/// Rows shorter than this are scaled as if they had this length.
pub(super) const MIN_LENGTH: f32 = 1e-12;

/// What follows a layer's sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    /// Nothing.
    None,
    /// Negative values become zero.
    Relu,
}

impl Activation {
    /// Adds `bias` to each row, then activates.
    pub(super) fn finish(self, sums: Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
        let sums = bias.map_or(Ok(sums.clone()), |bias| sums.add(bias))?;
        if self == Self::Relu { sums.relu() } else { Ok(sums) }
    }
}

/// Two running averages: batch norm's mean and variance, or Adam's of a gradient and its square.
#[derive(Clone, Debug)]
pub struct Moments {
    /// The mean.
    pub first: Tensor,
    /// The variance, or the mean square.
    pub second: Tensor,
}

/// Where batch norm gets its mean and variance.
#[derive(Clone, Copy, Debug)]
pub enum Statistics<'a> {
    /// From the rows, each counted once or as often as given here.
    Batch(Option<&'a [f32]>),
    /// From training.
    Stored(&'a Moments),
}

/// The constants of one step of Adam.
#[derive(Clone, Copy, Debug)]
pub struct AdamStep {
    pub(super) rate: f32,
    pub(super) root_correction: f32,
    pub(super) shrink: f32,
}

impl AdamStep {
    pub(super) const BETAS: [f32; 2] = [0.9, 0.999];
    pub(super) const EPSILON: f32 = 1e-8;

    /// Step number `step`, counted from 1, with decoupled weight decay.
    pub fn new(learning_rate: f32, weight_decay: f32, step: usize) -> Self {
        let [first, second] = Self::BETAS.map(|beta| 1.0 - f64::from(beta).powf(step as f64));
        Self {
            rate: learning_rate / first as f32,
            root_correction: 1.0 / second.sqrt() as f32,
            shrink: 1.0 - learning_rate * weight_decay,
        }
    }

    /// The new weight and moments.
    pub fn apply(self, weight: &Tensor, gradient: &Tensor, moments: &Moments) -> Result<(Tensor, Moments)> {
        let operands = [weight, gradient, &moments.first, &moments.second];
        require("adam", operands.iter().all(|operand| operand.shape == weight.shape), &operands)?;
        if fusable(&operands) {
            return fused::adam(self, operands);
        }
        let first = moments.first.blend(gradient, 1.0 - Self::BETAS[0])?;
        let second = moments.second.blend(&gradient.square()?, 1.0 - Self::BETAS[1])?;
        let spread = second.sqrt()?.scale(self.root_correction)?.shift(Self::EPSILON)?;
        let weight = weight.scale(self.shrink)?.sub(&first.div(&spread)?.scale(self.rate)?)?;
        Ok((weight, Moments { first, second }))
    }
}

impl Tensor {
    /// `activation(self * weight' + bias)`, where `weight` is outputs x inputs and `bias` a row.
    pub fn linear(&self, weight: &Self, bias: Option<&Self>, activation: Activation) -> Result<Self> {
        let operands: Vec<&Self> = [self, weight].into_iter().chain(bias).collect();
        let bias_fits = bias.is_none_or(|bias| bias.shape == [1, weight.rows()]);
        require("linear", self.cols() == weight.cols() && bias_fits, &operands)?;
        if fusable(&operands) {
            return fused::linear(&operands, activation);
        }
        if self.is_empty() || weight.is_empty() {
            return activation.finish(self.device.zeros([self.rows(), weight.rows()])?, bias);
        }
        let weight = if self.is_same(weight) { &weight.shift(0.0)? } else { weight };
        let sums: Result<Self> =
            stock_op!(x = self, w = weight => x.try_matmul(w.try_permute::<_, Axes2<1, 0>>()?));
        activation.finish(sums?, bias)
    }

    /// Linear, relu, linear, with each layer given as its weight and its bias.
    pub fn mlp(&self, [first, first_bias]: [&Self; 2], [second, second_bias]: [&Self; 2]) -> Result<Self> {
        let operands = [self, first, first_bias, second, second_bias];
        let fits = [self.cols(), first.rows()] == [first.cols(), second.cols()]
            && [first_bias.shape, second_bias.shape] == [[1, first.rows()], [1, second.rows()]];
        require("mlp", fits, &operands)?;
        if fusable(&operands) {
            return fused::mlp(operands);
        }
        self.linear(first, Some(first_bias), Activation::Relu)?.linear(
            second,
            Some(second_bias),
            Activation::None,
        )
    }

    /// The dot product of every row with every row of `other`.
    pub fn dots(&self, other: &Self) -> Result<Self> {
        self.linear(other, None, Activation::None)
    }

    /// The matrix product.
    pub fn matmul(&self, other: &Self) -> Result<Self> {
        self.dots(&other.transpose()?)
    }

    /// The dot product of each row with the same row of `other`, as a column.
    pub fn row_dots(&self, other: &Self) -> Result<Self> {
        require("row_dots", self.shape == other.shape, &[self, other])?;
        if fusable(&[self, other]) { fused::row_dots(self, other) } else { self.mul(other)?.row_sums() }
    }

    /// Each row scaled to length one. A row of zeros stays zero.
    pub fn unit_rows(&self) -> Result<Self> {
        if fusable(&[self]) {
            return fused::unit_rows(self);
        }
        self.div(&self.square()?.row_sums()?.clamp(MIN_LENGTH * MIN_LENGTH, f32::MAX)?.sqrt()?)
    }

    /// The point that lies `share` of the way from here to `other`. Equal values stay exactly as they are.
    pub fn blend(&self, other: &Self, share: f32) -> Result<Self> {
        if self.shape == other.shape && fusable(&[self, other]) {
            return fused::blend(self, other, share);
        }
        self.add(&other.sub(self)?.scale(share)?)
    }

    /// Standardises each column, applies `scale` and `shift`, and activates.
    ///
    /// Also returns the mean and the biased variance that it used.
    pub fn batch_norm(
        &self,
        statistics: Statistics<'_>,
        [scale, shift]: [&Self; 2],
        activation: Activation,
    ) -> Result<(Self, Moments)> {
        let is_row = |tensor: &Self| tensor.shape == [1, self.cols()];
        let fits = match statistics {
            Statistics::Batch(counts) => counts.is_none_or(|counts| counts.len() == self.rows()),
            Statistics::Stored(moments) => is_row(&moments.first) && is_row(&moments.second),
        };
        require("batch_norm", fits && is_row(scale) && is_row(shift), &[self, scale, shift])?;
        if fusable(&[self]) {
            return fused::batch_norm([self, scale, shift], statistics, activation);
        }
        let Moments { first: mean, second: variance } = match statistics {
            Statistics::Stored(moments) => moments.clone(),
            Statistics::Batch(counts) => {
                let mean = self.column_means(counts)?;
                Moments { second: self.sub(&mean)?.square()?.column_means(counts)?, first: mean }
            }
        };
        let factor = scale.div(&variance.shift(NORM_EPSILON)?.sqrt()?)?;
        let output = activation.finish(self.sub(&mean)?.mul(&factor)?, Some(shift))?;
        Ok((output, Moments { first: mean.detach()?, second: variance.detach()? }))
    }

    fn column_means(&self, counts: Option<&[f32]>) -> Result<Self> {
        let Some(counts) = counts else {
            return self.column_sums()?.scale(1.0 / self.rows().max(1) as f32);
        };
        let total: f32 = counts.iter().sum();
        self.mul(&self.device.column(counts.iter().map(|count| count / total))?)?.column_sums()
    }

    /// Zeroes each element with probability `rate`, and scales the rest up to keep the mean.
    ///
    /// The mask depends only on `seed` and the element's place, so all devices agree on it.
    pub fn dropout(&self, rate: f32, seed: u64) -> Result<Self> {
        require("dropout", (0.0..1.0).contains(&rate), &[self])?;
        let mask = DropoutMask::new(rate, seed);
        if fusable(&[self]) {
            return fused::dropout(self, mask);
        }
        let factors = (0..self.rows() * self.cols()).map(|index| mask.factor(index as u32)).collect();
        self.mul(&self.device.tensor(self.shape, factors)?)
    }
}

#[derive(Clone, Copy)]
pub(super) struct DropoutMask {
    keys: [u32; 2],
    threshold: u32,
    kept: f32,
}

impl DropoutMask {
    fn new(rate: f32, seed: u64) -> Self {
        let threshold = (f64::from(rate) * f64::from(u32::MAX)) as u32;
        Self { keys: [seed as u32, (seed >> 32) as u32], threshold, kept: 1.0 / (1.0 - rate) }
    }

    /// Three rounds of multiply and shift, all in 32 bits so that a loop over indices vectorises.
    #[inline(always)]
    pub(super) fn factor(self, index: u32) -> f32 {
        let mut bits = index.wrapping_add(self.keys[0]).wrapping_mul(0x9e37_79b1);
        bits = (bits ^ (bits >> 16) ^ self.keys[1]).wrapping_mul(0x85eb_ca6b);
        bits = (bits ^ (bits >> 13)).wrapping_mul(0xc2b2_ae35);
        if bits >= self.threshold { self.kept } else { 0.0 }
    }
}
