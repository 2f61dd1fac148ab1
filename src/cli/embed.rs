use std::path::PathBuf;

use clap::Args;
use lemon_bench::stream;
use lemon_core::Result;
use lemon_core::data::Reader;

use super::data_args::DataArgs;
use super::model_args::{DefaultModel, ModelArgs};
use super::say;

/// Write a vector for each row of a data set
#[derive(Args)]
pub struct Embed {
    /// The file to write: CSV (the SMILES, a column per dimension, `error`) or a float32 matrix
    #[arg(long, value_name = "X.csv|X.npy")]
    out: PathBuf,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    data: DataArgs,
}

impl Embed {
    pub fn run(self) -> Result<()> {
        let (start, source) = (self.model.start(DefaultModel::BuiltIn, [])?, self.data.source()?);
        self.model.check_output(&self.out, &source)?;
        let reader = Reader::open(&source, &start.options(&self.data)?)?;
        let model = start.for_data(reader.scheme()).model(reader.scheme())?;
        let tally = stream::embed(&model, reader.with_progress("embedding"), &self.out)?;
        say(tally.describe(&self.out))
    }
}
