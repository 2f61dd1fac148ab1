use std::path::PathBuf;

use clap::Args;
use lemon_bench::stream;
use lemon_core::data::Reader;
use lemon_core::{Result, progress};

use super::data_args::DataArgs;
use super::model_args::ModelArgs;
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
        let (start, source) = (self.model.start([])?, self.data.source()?);
        self.model.check_output(&self.out, &source)?;
        if self.model.model.is_none() {
            progress::note("no --model was given, so these are the embeddings of an untrained network");
        }
        let reader = Reader::open(&source, &start.options(&self.data)?)?;
        let tally =
            stream::embed(&start.model(reader.scheme())?, reader.with_progress("embedding"), &self.out)?;
        say(tally.describe(&self.out))
    }
}
