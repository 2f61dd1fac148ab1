//! The arguments that say which experiment is meant, shared by `run` and `check`.

use std::path::{Path, PathBuf};

use clap::Args;
use itertools::{Itertools, chain};
use lemon_bench::catalog::Catalog;
use lemon_bench::experiment::{Experiment, Plan, RunFolder};
use lemon_core::Result;
use lemon_core::spec::Setting;
use lemon_core::tensor::DeviceChoice;

use super::precision_arg::PrecisionArg;
use crate::presets;

#[derive(Args)]
pub struct ExperimentArgs {
    /// A RON file, or a built-in experiment such as quickstart
    #[arg(value_name = "SPEC")]
    pub spec: String,
    /// The run folder [default: runs/ and the names of the spec and its variants]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Apply one of the spec's named variants; every example has `toy`
    #[arg(long = "variant", value_name = "NAME")]
    variants: Vec<String>,
    /// Change the experiment or all of its methods, as in `seeds=3` or `pretrain.epochs=5`
    #[arg(long = "set", value_name = "PATH=VALUE")]
    settings: Vec<String>,
    /// Where to compute: cpu, cuda, cuda:N or auto [default: the spec's, else auto]
    #[arg(long)]
    pub device: Option<DeviceChoice>,
    #[command(flatten)]
    precision: PrecisionArg,
}

impl ExperimentArgs {
    pub fn settings(&self) -> Result<Vec<Setting>> {
        self.setting_texts().map(|text| text.parse()).collect()
    }

    fn setting_texts(&self) -> impl Iterator<Item = String> {
        self.precision.settings().chain(self.settings.clone())
    }

    /// The plan and its folder, to which nothing is written yet.
    pub fn open(&self, download: bool) -> Result<(Plan, RunFolder)> {
        let mut settings = self.settings()?;
        settings.extend(self.device.map(|device| format!("device=\"{device}\"").parse()).transpose()?);
        let experiment = Experiment::load(presets::all(), &self.spec, &self.variants, &settings)?;
        let folder = RunFolder::open(&self.folder())?;
        Ok((Plan::new(&experiment, &Catalog::from_environment(), download)?, folder))
    }

    /// The arguments that make the same plan again.
    pub fn repeated(&self) -> impl Iterator<Item = String> {
        chain!(
            [self.spec.clone(), format!("--out={}", self.folder().display())],
            self.variants.iter().map(|variant| format!("--variant={variant}")),
            self.setting_texts().map(|setting| format!("--set={setting}")),
            self.device.map(|device| format!("--device={device}")),
        )
    }

    fn folder(&self) -> PathBuf {
        let stem = Path::new(&self.spec).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let name = chain!([&stem], &self.variants).join("-").replace(['/', '\\'], "-");
        self.out.clone().unwrap_or_else(|| Path::new("runs").join(name))
    }
}
