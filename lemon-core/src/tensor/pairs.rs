//! Dot products of many pairs of rows, without the matrix of all pairs or a copy of each pair.

use super::similarity::pieces;
use super::tape::custom;
use super::{Sparse, Tensor, fusable, fused, gradients, require};
use crate::{Result, Segments};

/// The most dot products that exist at one time.
const BAND: usize = if cfg!(test) { 12 } else { 1 << 20 };

/// What the dot product `t` of a negative pair costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Penalty {
    /// `ln(1 + exp(t))`.
    Softplus,
    /// `max(t, 0)`.
    Hinge,
}

impl Tensor {
    /// For each `[i, j]`, the dot product of row `i` here with row `j` of `other`, as a column.
    pub fn pair_dots(&self, other: &Self, pairs: &[[usize; 2]]) -> Result<Self> {
        let inside = pairs.iter().all(|&[i, j]| i < self.rows() && j < other.rows());
        require("pair_dots", inside && self.cols() == other.cols(), &[self, other])?;
        if fusable(&[self, other]) && !pairs.is_empty() {
            return fused::pair_dots(self, other, pairs);
        }
        self.gather(pairs.iter().map(|pair| pair[0]))?
            .row_dots(&other.gather(pairs.iter().map(|pair| pair[1]))?)
    }

    /// The sum of `penalty` over the dot products of every row here with every row of `samples` but
    /// its own: the rows of group `g` skip sample `g`.
    pub fn penalise_others(&self, groups: &Segments, samples: &Self, penalty: Penalty) -> Result<Self> {
        let fits =
            groups.rows() == self.rows() && groups.len() == samples.rows() && self.cols() == samples.cols();
        require("penalise_others", fits, &[self, samples])?;
        let owners: Vec<usize> = groups.owners().collect();
        let (mut total, mut on_bands) =
            (self.device.zeros([1, 1])?, vec![self.device.zeros([0, self.cols()])?]);
        let mut on_samples = self.device.zeros(samples.shape)?;
        // The result is one number, so each band's gradient is taken at once, and the band forgotten.
        let forward = || {
            for rows in pieces(0..self.rows(), (BAND / samples.rows().max(1)).max(1)) {
                let band = self.gather(rows.clone())?;
                let mut value = total.clone();
                let slopes = gradients(|| {
                    value = band.dots(samples)?.penalise(&owners[rows], penalty)?;
                    Ok((value.clone(), vec![band.clone(), samples.clone()]))
                })?;
                (total, on_samples) = (total.add(&value)?, on_samples.add(&slopes[1])?);
                on_bands.push(slopes[0].clone());
            }
            Sparse::picking(0..self.rows()).apply(&on_bands.iter().collect::<Vec<_>>())
        };
        let slopes = [super::without_gradients(forward)?, on_samples];
        custom(
            &[self, samples],
            || Ok(total),
            move |upstream| slopes.iter().map(|x| x.scale_rows(upstream)).collect(),
        )
    }

    /// The sum of `penalty` over all elements but one in each row.
    fn penalise(&self, skipped: &[usize], penalty: Penalty) -> Result<Self> {
        if fusable(&[self]) {
            return fused::penalise(self, skipped, penalty);
        }
        let columns =
            self.device.tensor([1, self.cols()], (0..self.cols()).map(|col| col as f32).collect())?;
        let skipped = self.device.column(skipped.iter().map(|&col| col as f32))?;
        let counted = super::without_gradients(|| skipped.sub(&columns)?.abs()?.clamp(0.0, 1.0))?;
        if penalty == Penalty::Softplus { self.softplus() } else { self.relu() }?.mul(&counted)?.sum()
    }
}
