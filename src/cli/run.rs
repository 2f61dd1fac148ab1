use clap::Args;
use itertools::{Itertools, chain};
use lemon_bench::experiment::Earlier;
use lemon_bench::report::Report;
use lemon_bench::results::Record;
use lemon_core::{Error, Result, progress};

use super::experiment_args::ExperimentArgs;
use super::say;

/// Run an experiment, or what is still missing of it, and print its scores
#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    experiment: ExperimentArgs,
    /// Submit the jobs to Slurm instead, with the resources in the spec
    #[arg(long, group = "mode")]
    slurm: bool,
    /// Do every job again, even if the run folder has it
    #[arg(long)]
    fresh: bool,
    /// Keep the jobs that another build of this program did
    #[arg(long, conflicts_with = "fresh")]
    reuse: bool,
    /// Do only the job with this key, as a Slurm task does
    #[arg(long, value_name = "KEY", group = "mode", conflicts_with = "fresh", hide_short_help = true)]
    job: Option<String>,
    /// Do no job, and only gather the results, as the last Slurm job does
    #[arg(long, group = "mode", conflicts_with = "fresh", hide_short_help = true)]
    collect: bool,
}

impl Run {
    pub fn run(self) -> Result<()> {
        let (plan, folder) = self.experiment.open(true)?;
        if let Some(key) = &self.job {
            return folder.run_job(&plan, key);
        }
        // Slurm's nodes may have a device that this machine lacks.
        if !self.slurm && !self.collect {
            plan.missing_devices().into_iter().next().map_or(Ok(()), Err)?;
        }
        plan.check_data()?;
        let earlier = match (self.fresh, self.reuse || self.collect) {
            (true, _) => Earlier::Discard,
            (_, true) => Earlier::Reuse,
            _ => Earlier::SameProgram,
        };
        folder.prepare(&plan, earlier)?;
        let path = folder.path().display();
        if self.slurm {
            let program = std::env::current_exe().map_err(Error::io("this program"))?.display().to_string();
            let command = chain!([program, "run".into()], self.experiment.repeated()).collect_vec();
            let ids = folder.submit(&plan, &command)?;
            progress::note(format_args!(
                "submitted these Slurm jobs; the last one writes the results to {path}"
            ));
            return say(ids.join("\n"));
        }
        let records = if self.collect { folder.collect(&plan, true) } else { folder.run(&plan) }?;
        progress::note(format_args!(
            "the results are in {path}; `lemon report` on it writes tables and charts"
        ));
        say(Report::new(&records).summary().trim_end())?;
        match records.iter().filter_map(Record::error).count() {
            0 => Ok(()),
            failed => Err(Error::unsuitable(format!(
                "{failed} of {} cells failed; running again repeats only those",
                records.len()
            ))),
        }
    }
}
