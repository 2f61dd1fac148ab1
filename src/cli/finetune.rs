use std::path::PathBuf;

use clap::Args;
use lemon_bench::fit;
use lemon_bench::metrics::Metric;
use lemon_bench::split::SplitKind;
use lemon_core::Result;
use lemon_core::data::{Dataset, ReadOptions};

use super::data_args::DataArgs;
use super::model_args::ModelArgs;
use super::say;

/// Train a network to predict the labels of a data set, and score it on held-out rows
#[derive(Args)]
pub struct Finetune {
    /// The model file to write
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// A column to predict; repeat it for several [default: a named set's own, or the only candidate]
    #[arg(long = "target", value_name = "COLUMN")]
    targets: Vec<String>,
    /// How to hold rows out, as for `lemon split --kind`
    #[arg(long, value_name = "KIND")]
    split: Option<SplitKind>,
    /// Passes over the training rows [default: the method's]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    data: DataArgs,
}

impl Finetune {
    pub fn run(self) -> Result<()> {
        let start = self.model.start(self.epochs.map(|epochs| format!("finetune.epochs={epochs}")))?;
        let source = self.data.source()?;
        self.model.check_output(&self.out, &source)?;
        let data =
            Dataset::labelled(&source, &ReadOptions { targets: self.targets, ..start.options(&self.data)? })?;
        let split =
            self.split.unwrap_or_else(|| SplitKind::default_for(&data)).apply(&data, self.model.seed)?;
        let model = start.model(&data.scheme)?;
        let (model, history) = self
            .model
            .train("fine-tuning", &self.out, |run| fit::on_split(model, &data, &split, run, false))?;
        let metric = Metric::default_for(model.tasks());
        let kept = history.best_epoch.map_or(0, |best| best + 1);
        say(format_args!("best validation epoch: {kept} of {}", history.epochs.len()))?;
        for (name, rows) in &split.parts()[1..] {
            let (targets, predicted) = fit::predictions(&model, &data, rows)?;
            say(format_args!("{name} {metric}: {:.4}", metric.score(&targets, &predicted)?.value))?;
        }
        say(format_args!("wrote {}", self.out.display()))
    }
}
