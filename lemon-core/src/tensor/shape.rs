//! Operations that move elements. They avoid dfdx's `concat` and `reshape` kernels, which CUDA
//! compiles at run time against headers that an installed program no longer has.

use std::ops::Range;

use dfdx::prelude::{Axes2, PermuteTo, TryAdd};

use super::stock::stock_op;
use super::tape::{adjoint, custom};
use super::{Sparse, Tensor, fusable, fused, require};
use crate::Result;

impl Tensor {
    /// The rows at `indices`, in that order.
    pub fn gather(&self, indices: impl IntoIterator<Item = usize>) -> Result<Self> {
        Sparse::picking(indices).apply(&[self])
    }

    /// A rectangle of the tensor.
    pub fn slice(&self, rows: Range<usize>, cols: Range<usize>) -> Result<Self> {
        require("slice", rows.end <= self.rows() && cols.end <= self.cols(), &[self])?;
        if rows.is_empty() || cols.is_empty() {
            return self.device.zeros([rows.len(), cols.len()]);
        }
        stock_op!(x = self => x.try_slice((rows.clone(), cols.clone())))
    }

    /// Rows become columns.
    pub fn transpose(&self) -> Result<Self> {
        let zeros = self.device.zeros([self.cols(), self.rows()])?;
        if self.is_empty() {
            return Ok(zeros);
        }
        // dfdx only swaps the strides; the sum lays the elements out anew.
        stock_op!(x = self, zeros = zeros => zeros.try_add(x.try_permute::<_, Axes2<1, 0>>()?))
    }

    /// Tensors with equally many rows, side by side.
    pub fn join(parts: &[&Self]) -> Result<Self> {
        require("join", !parts.is_empty() && parts.iter().all(|part| part.rows() == parts[0].rows()), parts)?;
        if let [only] = parts {
            return Ok((*only).clone());
        }
        let shape = [parts[0].rows(), parts.iter().map(|part| part.cols()).sum()];
        if fusable(parts) {
            return fused::join(parts, shape);
        }
        let (mut joined, mut left) = (parts[0].device.zeros(shape)?, 0);
        for part in parts {
            joined = joined.add(&part.pad(shape, [0, left])?)?;
            left += part.cols();
        }
        Ok(joined)
    }

    /// Zeros of `shape` with this tensor's first element at `corner`.
    pub(super) fn pad(&self, shape: [usize; 2], [top, left]: [usize; 2]) -> Result<Self> {
        let [rows, cols] = self.shape;
        let cut = move |whole: &Self| whole.slice(top..top + rows, left..left + cols);
        custom(&[self], || adjoint(shape, cut, self), move |gradient| Ok(vec![cut(gradient)?]))
    }
}
