use clap::Args;
use lemon_bench::experiment::Experiment;
use lemon_core::Result;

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
            return say(method);
        }
        let (plan, folder) = arguments.open(false)?;
        say(plan.describe(&folder)?)
    }
}
