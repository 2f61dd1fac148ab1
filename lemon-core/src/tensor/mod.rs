//! Matrices with gradients, on a device chosen at run time. Only this module names dfdx's types.
//!
//! Every operation has a portable form made of stock dfdx operations, which is what CUDA runs.
//! The hot ones also have a fused CPU form, which is tested against the portable one.

mod device;
mod elementwise;
#[expect(unsafe_code, reason = "the kernels borrow dfdx's buffers and call the matrix product")]
mod fused;
mod layers;
mod pairs;
mod precision;
mod rowwise;
mod shape;
mod similarity;
mod sparse;
mod stock;
mod tape;
#[cfg(test)]
mod tests;
#[expect(unsafe_code, reason = "dfdx does not mark its CUDA device as thread-safe")]
mod threads;

use std::sync::Arc;

pub use self::device::{Device, DeviceChoice};
pub use self::layers::{Activation, AdamStep, Moments, Statistics};
pub use self::pairs::Penalty;
pub use self::precision::Precision;
pub use self::similarity::{MIN_TEMPERATURE, Negatives, Side};
pub use self::sparse::Sparse;
use self::stock::Storage;
pub use self::tape::{gradients, gradients_at, without_gradients};
use crate::{Error, Matrix, Result};

/// An immutable float32 matrix. Clones share their data.
///
/// Operations inside [`gradients`] are recorded; elsewhere they only compute. A vector is a
/// matrix of one row or column, and a scalar is 1 x 1. Either side may be zero.
#[derive(Clone)]
pub struct Tensor {
    shape: [usize; 2],
    device: Device,
    /// Absent without elements: dfdx cannot hold an empty tensor.
    storage: Option<Arc<Storage>>,
}

impl Tensor {
    /// Rows and columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.shape[0]
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.shape[1]
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.storage.is_none()
    }

    /// Where it lives.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Its values in row-major order. On a GPU this waits for the device.
    pub fn to_vec(&self) -> Vec<f32> {
        match self.storage.as_deref() {
            None => Vec::new(),
            Some(Storage::Cpu(_)) => fused::values(self).to_vec(),
            #[cfg(feature = "cuda")]
            Some(Storage::Cuda(raw)) => raw.0.as_vec(),
        }
    }

    /// A copy on the host.
    pub fn to_matrix(&self) -> Matrix {
        Matrix::new(self.rows(), self.cols(), self.to_vec())
    }

    /// The value of a 1 x 1 tensor.
    pub fn scalar(&self) -> Result<f32> {
        require("scalar", self.shape == [1, 1], &[self])?;
        Ok(self.to_vec()[0])
    }

    /// The same values, through which no gradient flows.
    pub fn detach(&self) -> Result<Self> {
        without_gradients(|| self.shift(0.0))
    }
}

impl std::fmt::Debug for Tensor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Tensor({} x {} on {})", self.rows(), self.cols(), self.device)
    }
}

/// Refuses operands that do not fit `op`, or that are on different devices.
fn require(op: &'static str, fits: bool, operands: &[&Tensor]) -> Result<()> {
    if fits && operands.iter().all(|operand| operand.device == operands[0].device) {
        return Ok(());
    }
    Err(Error::Shape { op, detail: format!("cannot take {operands:?}") })
}

/// Whether an operation on these operands runs in its fused form.
fn fusable(operands: &[&Tensor]) -> bool {
    operands.iter().all(|operand| operand.device.is_fused() && !operand.is_empty())
}
