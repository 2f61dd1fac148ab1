//! The bridge between the opaque [`Tensor`] and dfdx's generic one.

use std::sync::Arc;

use dfdx::shapes::HasShape;
use dfdx::tensor::{Cpu, CpuError, PutTape};

use super::tape::Recorder;
use super::{Device, Tensor};
use crate::{Error, Result};

/// A dfdx matrix. Those inside a [`Tensor`] are always contiguous and row-major.
pub type Raw<D> = dfdx::tensor::Tensor<(usize, usize), f32, D, Recorder>;

pub enum Storage {
    Cpu(Raw<Cpu>),
    #[cfg(feature = "cuda")]
    Cuda(super::threads::AnyThread<Raw<dfdx::tensor::Cuda>>),
}

/// A dfdx device that a [`Tensor`] can live on.
pub trait Backend: dfdx::tensor_ops::Device<f32> {
    fn store(raw: Raw<Self>) -> Storage;
    fn find(storage: &Storage) -> Option<&Raw<Self>>;
    fn explain(error: Self::Err) -> Error;
}

impl Backend for Cpu {
    fn store(raw: Raw<Self>) -> Storage {
        Storage::Cpu(raw)
    }

    fn find(storage: &Storage) -> Option<&Raw<Self>> {
        match storage {
            Storage::Cpu(raw) => Some(raw),
            #[cfg(feature = "cuda")]
            Storage::Cuda(_) => None,
        }
    }

    fn explain(error: CpuError) -> Error {
        Error::Device(format!("the CPU device failed: {error}"))
    }
}

#[cfg(feature = "cuda")]
impl Backend for dfdx::tensor::Cuda {
    fn store(raw: Raw<Self>) -> Storage {
        Storage::Cuda(super::threads::AnyThread(raw))
    }

    fn find(storage: &Storage) -> Option<&Raw<Self>> {
        if let Storage::Cuda(raw) = storage { Some(&raw.0) } else { None }
    }

    fn explain(error: dfdx::tensor::CudaError) -> Error {
        // dfdx does not export the driver's error codes, so they are told by name.
        let name = cuda_code(&error);
        Error::Device(if name.contains("OUT_OF_MEMORY") || name.contains("ALLOC_FAILED") {
            "the GPU is out of memory; use a smaller batch, a GPU with more free memory, or --device cpu"
                .into()
        } else {
            format!("the GPU failed: {name}")
        })
    }
}

/// The name of the error's code. Printing the error itself asks the driver for a text, and panics
/// if the driver is what failed.
#[cfg(feature = "cuda")]
pub fn cuda_code(error: &dfdx::tensor::CudaError) -> String {
    match error {
        dfdx::tensor::CudaError::Driver(error) => format!("{:?}", error.0),
        other => format!("{other:?}"),
    }
}

/// Evaluates `$body` with `$D` as the backend of `$tensor`.
macro_rules! on_backend {
    ($tensor:expr, |$D:ident| $body:expr) => {
        match $tensor.storage.as_deref() {
            #[cfg(feature = "cuda")]
            Some($crate::tensor::stock::Storage::Cuda(_)) => {
                type $D = dfdx::tensor::Cuda;
                $body
            }
            _ => {
                type $D = dfdx::tensor::Cpu;
                $body
            }
        }
    };
}

/// Runs a stock operation on tensors that have elements, each bound by name to its dfdx form.
macro_rules! stock_op {
    ($first:ident = $tensor:expr $(, $name:ident = $other:expr)* => $body:expr) => {
        $crate::tensor::stock::on_backend!($tensor, |D| {
            let $first = $tensor.raw::<D>()?.clone();
            $(let $name = $other.raw::<D>()?.clone();)*
            let run = || $body;
            Ok($tensor.device.wrap(run().map_err(<D as $crate::tensor::stock::Backend>::explain)?))
        })
    };
}

pub(super) use {on_backend, stock_op};

impl Tensor {
    pub(super) fn raw<D: Backend>(&self) -> Result<&Raw<D>> {
        let raw = self.storage.as_deref().and_then(D::find);
        raw.ok_or_else(|| Error::Device(format!("{self:?} is not on the device of its operation")))
    }

    /// Whether the two are clones of each other.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.storage.as_ref().map(Arc::as_ptr) == other.storage.as_ref().map(Arc::as_ptr)
    }
}

impl Device {
    pub(super) fn wrap<D: Backend>(&self, raw: Raw<D>) -> Tensor {
        Tensor { shape: (*raw.shape()).into(), device: self.clone(), storage: Some(Arc::new(D::store(raw))) }
    }
}

pub fn from_vec<D: Backend>(device: &D, [rows, cols]: [usize; 2], values: Vec<f32>) -> Result<Raw<D>> {
    Ok(device.try_tensor_from_vec(values, (rows, cols)).map_err(D::explain)?.put_tape(Recorder))
}

pub fn zeros<D: Backend>(device: &D, [rows, cols]: [usize; 2]) -> Result<Raw<D>> {
    Ok(device.try_zeros_like(&(rows, cols)).map_err(D::explain)?.put_tape(Recorder))
}
