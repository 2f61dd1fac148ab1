use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::{Tensor, stock};
use crate::{Error, Result};

static CPU: LazyLock<dfdx::tensor::Cpu> = LazyLock::new(|| {
    #[cfg(feature = "mimalloc")]
    super::fused::memory::keep_freed_memory();
    dfdx::tensor::Cpu::default()
});

/// The device that a user asks for: `cpu`, `cuda`, `cuda:N`, `auto` or `portable`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum DeviceChoice {
    /// The first GPU if this build can use one, else the CPU.
    #[default]
    Auto,
    /// The CPU, with fused kernels.
    Cpu,
    /// The CPU, with the operations that CUDA runs. It is slow, and meant for checks.
    Portable,
    /// An NVIDIA GPU, by its number.
    Cuda(usize),
}

impl DeviceChoice {
    /// Opens the device.
    pub fn open(self) -> Result<Device> {
        match self {
            Self::Auto => Ok(open_cuda(0).unwrap_or_else(|_| Device::cpu())),
            Self::Cpu => Ok(Device::cpu()),
            Self::Portable => Ok(Device::portable()),
            Self::Cuda(ordinal) => open_cuda(ordinal),
        }
    }
}

#[cfg(feature = "cuda")]
fn open_cuda(ordinal: usize) -> Result<Device> {
    use cudarc::driver::result::{device, init};
    // dfdx panics if either of these two calls fails, so they are tried first.
    let found = init().and_then(|()| device::get(ordinal.try_into().unwrap_or(i32::MAX)));
    match found.map_err(Into::into).and_then(|_| dfdx::tensor::Cuda::try_build(ordinal, 0)) {
        Ok(cuda) => Ok(Device {
            choice: DeviceChoice::Cuda(ordinal),
            cuda: Some(super::threads::AnyThread(cuda).into()),
        }),
        Err(error) => Err(Error::Device(format!(
            "cannot open GPU {ordinal} ({}); check that `nvidia-smi` lists it, or use --device cpu",
            stock::cuda_code(&error)
        ))),
    }
}

#[cfg(not(feature = "cuda"))]
fn open_cuda(_: usize) -> Result<Device> {
    Err(Error::Device("this build has no CUDA; install with `--features cuda`, or use --device cpu".into()))
}

impl FromStr for DeviceChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "portable" => Ok(Self::Portable),
            "cuda" => Ok(Self::Cuda(0)),
            other => (other.strip_prefix("cuda:").and_then(|ordinal| ordinal.parse().ok()).map(Self::Cuda))
                .ok_or_else(|| {
                    format!("unknown device `{text}`; expected cpu, cuda, cuda:N, auto or portable")
                }),
        }
    }
}

impl TryFrom<String> for DeviceChoice {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<DeviceChoice> for String {
    fn from(choice: DeviceChoice) -> Self {
        choice.to_string()
    }
}

impl fmt::Display for DeviceChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Cpu => f.write_str("cpu"),
            Self::Portable => f.write_str("portable"),
            Self::Cuda(ordinal) => write!(f, "cuda:{ordinal}"),
        }
    }
}

/// An open device, which makes tensors.
#[derive(Clone, Debug)]
pub struct Device {
    choice: DeviceChoice,
    #[cfg(feature = "cuda")]
    cuda: Option<std::sync::Arc<super::threads::AnyThread<dfdx::tensor::Cuda>>>,
}

impl Device {
    /// The CPU, with fused kernels.
    pub fn cpu() -> Self {
        Self {
            choice: DeviceChoice::Cpu,
            #[cfg(feature = "cuda")]
            cuda: None,
        }
    }

    /// The CPU, with the operations that CUDA runs.
    pub fn portable() -> Self {
        let mut device = Self::cpu();
        device.choice = DeviceChoice::Portable;
        device
    }

    /// Whether this is the CPU with fused kernels.
    pub fn is_fused(&self) -> bool {
        self.choice == DeviceChoice::Cpu
    }

    /// A tensor from its values in row-major order.
    pub fn tensor(&self, shape: [usize; 2], values: Vec<f32>) -> Result<Tensor> {
        if values.len() != shape[0] * shape[1] {
            return Err(Error::Shape {
                op: "tensor",
                detail: format!("{} values for {shape:?}", values.len()),
            });
        }
        if values.is_empty() {
            return self.zeros(shape);
        }
        #[cfg(feature = "cuda")]
        if let Some(cuda) = &self.cuda {
            return Ok(self.wrap(stock::from_vec(&cuda.0, shape, values)?));
        }
        Ok(self.wrap(stock::from_vec(&*CPU, shape, values)?))
    }

    /// A tensor of one column.
    pub fn column(&self, values: impl IntoIterator<Item = f32>) -> Result<Tensor> {
        let values: Vec<f32> = values.into_iter().collect();
        self.tensor([values.len(), 1], values)
    }

    /// A tensor of zeros.
    pub fn zeros(&self, shape: [usize; 2]) -> Result<Tensor> {
        if shape.contains(&0) {
            return Ok(Tensor { shape, device: self.clone(), storage: None });
        }
        #[cfg(feature = "cuda")]
        if let Some(cuda) = &self.cuda {
            return Ok(self.wrap(stock::zeros(&cuda.0, shape)?));
        }
        Ok(self.wrap(stock::zeros(&*CPU, shape)?))
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.choice == other.choice
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.choice.fmt(f)
    }
}
