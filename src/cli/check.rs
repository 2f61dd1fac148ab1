use clap::Args;
use lemon_bench::experiment::Experiment;
use lemon_core::tensor::DeviceChoice;
use lemon_core::{Result, progress};

use super::experiment_args::ExperimentArgs;
use super::say;
use crate::presets;

/// Check an experiment and print its plan and time, or check a method and print all its settings
#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    experiment: ExperimentArgs,
}

impl Check {
    pub fn run(self) -> Result<()> {
        let arguments = self.experiment;
        if let Some(method) =
            Experiment::bare_method(presets::all(), &arguments.spec, &arguments.settings()?)?
        {
            if let Some(Err(error)) = arguments.device.map(DeviceChoice::open) {
                progress::note(format_args!("note: it cannot run here: {error}"));
            }
            return say(method);
        }
        let (plan, folder) = arguments.open(false)?;
        plan.check_data()?;
        say(plan.describe(&folder)?)
    }
}
