use std::path::PathBuf;

use clap::Args;
use itertools::{Itertools, chain};
use lemon_core::data::Dataset;
use lemon_core::{Result, model, train};

use super::data_args::DataArgs;
use super::model_args::{DefaultModel, ModelArgs};
use super::precision_arg::PrecisionArg;
use super::say;

/// Pre-train a network on graphs without labels
#[derive(Args)]
pub struct Pretrain {
    /// The model file to write
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// Passes over the data [default: the method's]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    #[command(flatten)]
    precision: PrecisionArg,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    data: DataArgs,
}

impl Pretrain {
    pub fn run(mut self) -> Result<()> {
        if self.model.method.is_none() {
            // Rounding is asked for each time, and not inherited from a model.
            self.model.settings.insert(0, "pretrain.precision=F32".into());
        }
        let start = self.model.start(
            DefaultModel::Untrained,
            chain!(
                self.epochs.map(|epochs| format!("pretrain.epochs={epochs}")),
                self.precision.setting("pretrain")
            ),
        )?;
        let source = self.data.source()?;
        self.model.check_output(&self.out, &source)?;
        model::check_replaceable(&self.out)?;
        let data = Dataset::unlabelled(&source, &start.options(&self.data)?)?;
        let model = start.model(&data.scheme)?;
        let (_, history) =
            self.model.train("pre-training", &self.out, |run| train::pretrain(model, &data, run))?;
        if let Some(last) = history.epochs.last() {
            let (epochs, rate) = (history.epochs.len(), history.passes as f64 / history.seconds);
            say(format_args!(
                "pre-trained on {} graphs of {} to epoch {epochs}, at {rate:.0} a second",
                data.len(),
                data.name
            ))?;
            say(format_args!(
                "losses: {}",
                last.losses.iter().map(|(name, value)| format!("{name} {value:.4}")).join(", ")
            ))?;
        }
        say(format_args!("wrote {}", self.out.display()))
    }
}
