//! The command line: one file per command, each a thin layer over the libraries.

mod check;
mod compact;
mod data_args;
mod draw;
mod embed;
mod experiment_args;
mod explain;
mod finetune;
mod inspect;
mod list;
mod model_args;
mod new_plugin;
mod precision_arg;
mod predict;
mod pretrain;
mod report;
mod run;
mod speed;
mod split;

use std::io::{ErrorKind, Write};
use std::num::NonZeroU16;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use lemon_core::{Error, Result, progress};

/// Graph contrastive learning: LEMON, its rivals and one harness to compare them.
#[derive(Parser)]
#[command(name = "lemon", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Worker threads [default: one per core]
    #[arg(long, global = true, value_name = "N", help_heading = "Global options")]
    threads: Option<NonZeroU16>,
    /// Print no progress
    #[arg(long, short, global = true, help_heading = "Global options")]
    quiet: bool,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Check(check::Check),
    Pretrain(pretrain::Pretrain),
    Finetune(finetune::Finetune),
    Predict(predict::Predict),
    Explain(explain::Explain),
    Embed(embed::Embed),
    Compact(compact::Compact),
    Speed(speed::Speed),
    Split(split::Split),
    Inspect(inspect::Inspect),
    List(list::List),
    Draw(draw::Draw),
    NewPlugin(new_plugin::NewPlugin),
    Report(report::Report),
}

/// Runs the `lemon` command line with every plugin that is linked into the program.
pub fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Io { source, .. }) if source.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli) -> Result<()> {
    if !cli.quiet {
        progress::enable();
    }
    let threads = cli.threads.map_or(0, |threads| threads.get().into());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(16 << 20).build();
    // On a worker thread, parallel work starts without waking another thread first.
    pool.map_err(Error::unsuitable)?.install(|| match cli.command {
        Command::Run(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Pretrain(command) => command.run(),
        Command::Finetune(command) => command.run(),
        Command::Predict(command) => command.run(),
        Command::Explain(command) => command.run(),
        Command::Embed(command) => command.run(),
        Command::Compact(command) => command.run(),
        Command::Speed(command) => command.run(),
        Command::Split(command) => command.run(),
        Command::Inspect(command) => command.run(),
        Command::List(command) => command.run(),
        Command::Draw(command) => command.run(),
        Command::NewPlugin(command) => command.run(),
        Command::Report(command) => command.run(),
    })
}

/// Prints a line of results. Unlike `println!`, it does not panic on a closed pipe.
fn say(line: impl std::fmt::Display) -> Result<()> {
    writeln!(std::io::stdout(), "{line}").map_err(Error::io("standard output"))
}
