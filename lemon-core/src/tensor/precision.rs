use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Device;

/// What the matrix products of a training step round their operands to. Weights, sums and every
/// other operation stay float32.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Precision {
    /// No rounding.
    #[default]
    F32,
    /// bfloat16, where the device [has it](Device::has_bf16), and else float32.
    Bf16,
}

impl FromStr for Precision {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            "f32" | "fp32" | "float32" => Ok(Self::F32),
            "bf16" | "bfloat16" => Ok(Self::Bf16),
            _ => Err(crate::suggestion(text, ["f32", "bf16"])),
        }
    }
}

impl Device {
    /// Whether it can multiply in bfloat16, which takes a CPU with AVX-512 BF16.
    pub fn has_bf16(&self) -> bool {
        #[cfg(target_arch = "x86_64")]
        return self.is_fused() && super::fused::bf16::is_supported();
        #[cfg(not(target_arch = "x86_64"))]
        false
    }
}
