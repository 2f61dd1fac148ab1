//! What gates and the max readout need: a factor for each row, and the maxima of runs of rows.

use super::{Sparse, Tensor, fusable, fused, require};
use crate::{Result, Segments};

impl Tensor {
    /// Each row times its element of the column `factors`, or all of them times a 1 x 1 tensor.
    pub fn scale_rows(&self, factors: &Self) -> Result<Self> {
        require("scale_rows", [[self.rows(), 1], [1, 1]].contains(&factors.shape), &[self, factors])?;
        if fusable(&[self, factors]) { fused::scale_rows(self, factors) } else { self.mul(factors) }
    }

    /// For each group, the largest value of each column among its rows. An empty group gives zeros.
    pub fn group_maxima(&self, groups: &Segments) -> Result<Self> {
        require("group_maxima", groups.rows() == self.rows(), &[self])?;
        if fusable(&[self]) {
            return fused::group_maxima(self, groups);
        }
        // A knock-out in rounds takes work linear in the rows, however uneven the groups are.
        let (mut left, mut groups) = (self.clone(), groups.clone());
        while groups.iter().any(|rows| rows.len() > 1) {
            let matches = groups
                .iter()
                .flat_map(|rows| rows.clone().step_by(2).map(move |row| (row, (row + 1).min(rows.end - 1))));
            let (home, away): (Vec<_>, Vec<_>) = matches.unzip();
            left = left.gather(home)?.maximum(&left.gather(away)?)?;
            groups = groups.iter().map(|rows| rows.len().div_ceil(2)).collect();
        }
        groups.iter().map(|rows| rows.map(|row| (row, 1.0))).collect::<Sparse>().apply(&[&left])
    }
}
