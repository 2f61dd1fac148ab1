use std::path::PathBuf;

use clap::Args;
use lemon_bench::assay;
use lemon_core::data::Reader;
use lemon_core::tensor::DeviceChoice;
use lemon_core::{Result, files};

use super::data_args::DataArgs;
use super::model_args::fine_tuned;
use super::say;

/// Add a model's predictions to each row of a data set
#[derive(Args)]
pub struct Predict {
    /// A model file from `lemon finetune`
    #[arg(long, value_name = "MODEL")]
    model: PathBuf,
    /// The file to write: the input's columns, then `pred_<target>`, `similarity` and `error`
    #[arg(long, value_name = "X.csv|X.tsv")]
    out: PathBuf,
    /// Where to compute: cpu, cuda, cuda:N or auto
    #[arg(long, default_value_t)]
    device: DeviceChoice,
    #[command(flatten)]
    data: DataArgs,
}

impl Predict {
    pub fn run(self) -> Result<()> {
        let (model, source) = (fine_tuned(&self.model, &self.device.open()?)?, self.data.source()?);
        files::check_output(&self.out, source.path().into_iter().chain([&*self.model]))?;
        let reader = Reader::open(&source, &self.data.options_for(model.first())?)?;
        say(assay::screen(&model, reader.with_progress("predicting"), &self.out)?.describe(&self.out))
    }
}
