use std::path::PathBuf;

use clap::Args;
use lemon_core::model::{self, Ensemble};
use lemon_core::tensor::Device;
use lemon_core::{Result, files};

use super::say;

/// Copy a model at about half the size: in float16, and without the heads of pre-training
#[derive(Args)]
pub struct Compact {
    /// The model file to read
    #[arg(value_name = "MODEL")]
    model: PathBuf,
    /// The model file to write
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
}

impl Compact {
    pub fn run(self) -> Result<()> {
        files::check_output(&self.out, [&*self.model])?;
        model::check_replaceable(&self.out)?;
        let bytes = Ensemble::load(&self.model, &Device::cpu())?.to_compact_bytes()?;
        files::write(&self.out, &bytes)?;
        say(format_args!("wrote {}, of {} kB", self.out.display(), bytes.len().div_ceil(1000)))
    }
}
