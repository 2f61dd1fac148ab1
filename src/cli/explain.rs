use std::path::PathBuf;

use clap::Args;
use lemon_bench::assay::Explanation;
use lemon_bench::stream;
use lemon_core::tensor::Device;
use lemon_core::{Result, files};

use super::model_args::fine_tuned;
use super::say;

/// Draw a molecule with each atom and bond shaded by what it adds to a prediction
#[derive(Args)]
pub struct Explain {
    /// The molecule
    smiles: String,
    /// A model file from `lemon finetune`
    #[arg(long, value_name = "MODEL")]
    model: PathBuf,
    /// The drawing to write
    #[arg(long, value_name = "X.svg")]
    out: PathBuf,
    /// Which of the model's targets to explain [default: the only one]
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
}

impl Explain {
    pub fn run(self) -> Result<()> {
        files::check_output(&self.out, [&*self.model])?;
        stream::extension(&self.out, ["svg"])?;
        let model = fine_tuned(&self.model, &Device::cpu())?;
        let explanation = Explanation::new(&model, &self.smiles, self.target.as_deref())?;
        files::write(&self.out, explanation.svg())?;
        say(format_args!("{explanation}\nwrote {}", self.out.display()))
    }
}
