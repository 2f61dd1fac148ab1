use std::path::PathBuf;

use clap::Args;
use lemon_bench::{report, results};
use lemon_core::{Result, progress};

use super::say;

/// Turn a run's results into Markdown and LaTeX tables and an HTML page
#[derive(Args)]
pub(super) struct Report {
    /// The run folder, which holds results.jsonl
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Report {
    pub fn run(self) -> Result<()> {
        let records = results::read(&self.folder)?;
        let report = report::Report::new(&records);
        for path in report.write(&self.folder)? {
            progress::note(format_args!("wrote {}", path.display()));
        }
        say(report.summary().trim_end())
    }
}
