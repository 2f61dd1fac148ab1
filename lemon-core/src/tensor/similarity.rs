//! The sums of `exp(similarity / temperature)` that contrastive losses divide by.
//!
//! Negatives are described by group, never by a mask, and the matrix of all pairs is worked
//! through in tiles, so memory stays under a fixed budget whatever the number of rows.

use std::ops::Range;

use super::tape::custom;
use super::{Tensor, fusable, fused, require};
use crate::{Result, Segments};

/// The lowest temperature whose exponentials float32 can hold.
pub const MIN_TEMPERATURE: f32 = 0.01;
/// Exponents are kept in this range, which leaves room to sum 10^7 terms and to divide by a sum.
pub(super) const EXPONENTS: Range<f32> = -80.0..70.0;
/// The most elements in one tile of the portable form.
const PORTABLE_TILE: usize = if cfg!(test) { 40 } else { 1 << 26 };

/// The rows of one operand: the group of each, and how many equal rows it stands for.
#[derive(Clone, Debug)]
pub struct Side {
    /// The rows of each group.
    pub groups: Segments,
    /// How many times each row counts as a negative.
    pub counts: Vec<f32>,
}

impl From<Segments> for Side {
    fn from(groups: Segments) -> Self {
        Self { counts: vec![1.0; groups.rows()], groups }
    }
}

/// Which pairs of rows of two tensors are negatives, and at what temperature.
#[derive(Clone, Debug)]
pub struct Negatives {
    pub(super) sides: [Side; 2],
    within: bool,
    /// The group of each row of the first side.
    owners: Vec<usize>,
    pub(super) sharpness: f32,
    pub(super) offset: f32,
}

impl Negatives {
    /// Every pair of rows from different groups.
    pub fn across(sides: [Side; 2], temperature: f32) -> Self {
        let (owners, sharpness) = (sides[0].groups.owners().collect(), 1.0 / temperature);
        Self { sides, within: false, owners, sharpness, offset: (sharpness - EXPONENTS.end).max(0.0) }
    }

    /// Every pair of rows from the same group, except a row with its counterpart.
    pub fn within(groups: &Segments, temperature: f32) -> Self {
        Self { within: true, ..Self::across([groups.clone().into(), groups.clone().into()], temperature) }
    }

    /// `exp(cosine / temperature)`, times the same constant as [`sums`](Self::sums).
    pub fn score(&self, cosines: &Tensor) -> Result<Tensor> {
        cosines.scale(self.sharpness)?.shift(-self.offset)?.clamp(EXPONENTS.start, f32::MAX)?.exp()
    }

    /// For each row of `a`, and for each row of `b`, the sum of its negatives' scores, as columns.
    ///
    /// Rows must have length one. The sums carry a constant factor, which is 1 unless the
    /// temperature is below 1/70, and cancels in a ratio with [`score`](Self::score).
    pub fn sums(&self, a: &Tensor, b: &Tensor) -> Result<[Tensor; 2]> {
        let fits = |side: &Side, x: &Tensor| side.groups.rows() == x.rows() && side.counts.len() == x.rows();
        let fits = fits(&self.sides[0], a)
            && fits(&self.sides[1], b)
            && self.sides[0].groups.len() == self.sides[1].groups.len()
            && a.cols() == b.cols();
        require("sums of negatives", fits, &[a, b])?;
        let (split, total) = (a.rows(), a.rows() + b.rows());
        let both =
            if fusable(&[a, b]) { fused::negative_sums(self, a, b)? } else { self.portable_sums(a, b)? };
        Ok([both.slice(0..split, 0..1)?, both.slice(split..total, 0..1)?])
    }

    /// Runs of at most `height` rows, each with the columns that hold all its negatives.
    pub(super) fn bands(&self, height: usize) -> Vec<[Range<usize>; 2]> {
        let [rows, cols] = self.sides.each_ref().map(|side| 0..side.groups.rows());
        let blocks: Vec<_> = match self.within {
            true => {
                self.sides[0].groups.iter().filter(|rows| rows.len() > 1).map(|r| [r.clone(), r]).collect()
            }
            false => vec![[rows, cols]],
        };
        let split =
            |[rows, cols]: [Range<usize>; 2]| pieces(rows, height).map(move |rows| [rows, cols.clone()]);
        blocks.into_iter().flat_map(split).collect()
    }

    /// The columns of its band that are not negatives of `row`.
    pub(super) fn excluded(&self, row: usize) -> Range<usize> {
        if self.within { row..row + 1 } else { self.sides[1].groups.range(self.owners[row]) }
    }

    fn portable_sums(&self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        let (shape, split) = ([a.rows() + b.rows(), 1], a.rows());
        let forward = || {
            self.fold_tiles([a, b], a.device.zeros(shape)?, |sums, tile| {
                let row_sums = tile.scores.mul(&tile.counts[1])?.row_sums()?;
                let column_sums = tile.scores.mul(&tile.counts[0])?.column_sums()?.transpose()?;
                sums.add(&row_sums.pad(shape, [tile.rows.start, 0])?)?
                    .add(&column_sums.pad(shape, [split, 0])?)
            })
        };
        let (negatives, operands) = (self.clone(), [a.clone(), b.clone()]);
        custom(&[a, b], forward, move |gradient| {
            let [a, b] = &operands;
            let by_column = gradient.slice(split..shape[0], 0..1)?.transpose()?;
            let zeros = vec![a.device.zeros(a.shape)?, b.device.zeros(b.shape)?];
            negatives.fold_tiles([a, b], zeros, |sums, tile| {
                let by_row = gradient.slice(tile.rows.clone(), 0..1)?;
                let pull = by_row.mul(&tile.counts[1])?.add(&tile.counts[0].mul(&by_column)?)?;
                let pull = pull.mul(&tile.scores)?.scale(negatives.sharpness)?;
                let on_a = pull.matmul(b)?.pad(a.shape, [tile.rows.start, 0])?;
                Ok(vec![sums[0].add(&on_a)?, sums[1].add(&pull.transpose()?.matmul(&tile.a)?)?])
            })
        })
    }

    /// Visits the scores in full-width tiles: on a GPU a few large products beat one per group.
    fn fold_tiles<T>(
        &self,
        [a, b]: [&Tensor; 2],
        start: T,
        visit: impl Fn(T, Tile) -> Result<T>,
    ) -> Result<T> {
        let device = &a.device;
        let as_row = |values: Vec<f32>| device.tensor([1, b.rows()], values);
        let column_groups = as_row(self.sides[1].groups.owners().map(|group| group as f32).collect())?;
        let column_numbers = as_row((0..b.rows()).map(|column| column as f32).collect())?;
        let column_counts = as_row(self.sides[1].counts.clone())?;
        let differ = |down: Tensor, along: &Tensor| down.sub(along)?.abs()?.clamp(0.0, 1.0);
        pieces(0..a.rows(), (PORTABLE_TILE / b.rows().max(1)).max(1)).try_fold(start, |state, rows| {
            let groups = device.column(self.owners[rows.clone()].iter().map(|&group| group as f32))?;
            let mut mask = differ(groups, &column_groups)?;
            if self.within {
                mask = differ(device.column(rows.clone().map(|row| row as f32))?, &column_numbers)?
                    .sub(&mask)?;
            }
            let a = a.slice(rows.clone(), 0..a.cols())?;
            let counts = [device.column(self.sides[0].counts[rows.clone()].to_vec())?, column_counts.clone()];
            visit(state, Tile { scores: self.score(&a.dots(b)?)?.mul(&mask)?, a, counts, rows })
        })
    }
}

struct Tile {
    rows: Range<usize>,
    a: Tensor,
    /// Zero where the pair is not a negative.
    scores: Tensor,
    /// A column for the rows and a row for the columns.
    counts: [Tensor; 2],
}

/// Splits `range` into as few nearly equal pieces as keep each within `most`.
pub(super) fn pieces(range: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    let step = range.len().div_ceil(range.len().div_ceil(most).max(1)).max(1);
    range.clone().step_by(step).map(move |start| start..range.end.min(start + step))
}
