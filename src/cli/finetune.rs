use std::num::NonZeroU8;
use std::path::PathBuf;

use clap::Args;
use itertools::chain;
use lemon_bench::assay::{self, Destination, Holdout, Plan, Study};
use lemon_bench::split::SplitKind;
use lemon_core::data::Dataset;
use lemon_core::model::Ensemble;
use lemon_core::tensor::Device;
use lemon_core::{Error, Result};

use super::data_args::{DataArgs, TargetArgs};
use super::model_args::{DefaultModel, ModelArgs};
use super::precision_arg::PrecisionArg;
use super::say;

/// Train a network to predict the labels of a data set, and score it on held-out rows
#[derive(Args)]
pub struct Finetune {
    /// The model file to write. The report, split, settings and test predictions go in MODEL.report/
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    #[command(flatten)]
    targets: TargetArgs,
    /// paper, scaffold, random or column:NAME [default: paper for a MoleculeNet set, scaffold for other
    /// molecules, random for other graphs]
    #[arg(long, value_name = "KIND")]
    split: Option<SplitKind>,
    /// Cross-validate over K random folds, and keep the networks of all as an ensemble
    #[arg(long, value_name = "K", conflicts_with = "split")]
    folds: Option<usize>,
    /// Train N networks on each split, and average their predictions
    #[arg(long, value_name = "N", default_value = "1", value_parser = network_count)]
    ensemble: NonZeroU8,
    /// The most passes over the training rows [default: 100, stopping when the validation score no
    /// longer improves; with --method, that method's schedule]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// Keep the encoder as it is, and train only a new head
    #[arg(long)]
    freeze: bool,
    /// Do not score a random forest beside the network
    #[arg(long)]
    no_forest: bool,
    #[command(flatten)]
    precision: PrecisionArg,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    data: DataArgs,
}

fn network_count(text: &str) -> Result<NonZeroU8, String> {
    text.parse().map_err(|_| format!("give a number of networks from 1 to {}", NonZeroU8::MAX))
}

impl Finetune {
    pub fn run(mut self) -> Result<()> {
        if self.model.method.is_none() {
            // The schedule's low rate is there to spare the encoder, and too slow for a head alone.
            let for_head = self.freeze.then_some("finetune.learning_rate=0.001");
            self.model.settings.splice(..0, chain!([assay::SCHEDULE], for_head).map(String::from));
        }
        let start = self.model.start(
            DefaultModel::BuiltIn,
            chain!(
                self.epochs.map(|epochs| format!("finetune.epochs={epochs}")),
                self.precision.setting("finetune"),
                self.freeze.then(|| "finetune.freeze_encoder=true".into()),
            ),
        )?;
        let source = self.data.source()?;
        let destination = Destination::new(&self.out, |path| self.model.check_output(path, &source))?;
        let data = Dataset::labelled(&source, &self.targets.added_to(start.options(&self.data)?))?;
        let start = start.for_data(&data.scheme);
        if self.freeze && !start.has_weights() {
            return Err(Error::unsuitable(
                "--freeze would keep an untrained encoder; give a --model to start from",
            ));
        }
        let holdout = match self.folds {
            Some(folds) => Holdout::Folds(folds),
            None => Holdout::Split(self.split.unwrap_or_else(|| SplitKind::default_for(&data))),
        };
        let plan =
            Plan { holdout, ensemble: self.ensemble.into(), forest: !self.no_forest, seed: self.model.seed };
        let earlier = self.model.model_file().map(|path| Ensemble::load(path, &Device::cpu())).transpose()?;
        let network = |seed| start.seeded(&data.scheme, seed);
        let study = Study::run(&data, &plan, network, earlier.as_ref(), Some(&destination))?;
        let arguments = std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
        destination.write(&study, &serde_json::json!({ "arguments": arguments.collect::<Vec<_>>() }))?;
        say(study.summary()?)?;
        say(format_args!("wrote {} and {}", self.out.display(), destination.report().display()))
    }
}
