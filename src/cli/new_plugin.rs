use std::path::PathBuf;

use clap::Args;
use lemon_core::{Result, progress};

/// Write a crate with a view of your own, and a spec that compares it with LEMON and GraphCL
#[derive(Args)]
pub struct NewPlugin {
    /// The folder to make, which also names the crate
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Where the crate finds lemon's source [default: where this program was built]
    #[arg(long, value_name = "PATH|GIT URL")]
    lemon: Option<String>,
}

impl NewPlugin {
    pub fn run(self) -> Result<()> {
        let dependency = crate::scaffold::write(&self.folder, self.lemon.as_deref())?;
        progress::note(format_args!(
            "wrote {}, which depends on lemon at {dependency} (--lemon chooses another).\n\
             Its view is src/leaf_drop.rs; in that folder, try\n  cargo run --release -- run compare.ron",
            self.folder.display()
        ));
        Ok(())
    }
}
