//! `--precision`, shared by the commands that train.

use clap::Args;
use lemon_core::tensor::Precision;

#[derive(Args)]
pub struct PrecisionArg {
    /// Round the operands of training's matrix products to bf16, which is faster on a CPU with
    /// AVX-512 BF16 [default: f32, unless a spec says otherwise]
    #[arg(long, value_name = "f32|bf16")]
    precision: Option<Precision>,
}

impl PrecisionArg {
    /// The setting for the schedule of `phase`, as `path=value`.
    pub fn setting(&self, phase: &str) -> Option<String> {
        self.precision.map(|precision| format!("{phase}.precision={precision:?}"))
    }

    /// The settings for both schedules.
    pub fn settings(&self) -> impl Iterator<Item = String> {
        ["pretrain", "finetune"].into_iter().filter_map(|phase| self.setting(phase))
    }
}
