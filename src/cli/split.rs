use clap::Args;
use itertools::Itertools;
use lemon_bench::split::SplitKind;
use lemon_core::Result;
use lemon_core::data::Dataset;
use lemon_core::progress::note;

use super::data_args::DataArgs;
use super::say;

/// Print each row's set as CSV `row,split`: train, valid, test or rejected, with rows from 0
#[derive(Args)]
pub(super) struct Split {
    #[command(flatten)]
    data: DataArgs,
    /// paper, scaffold, random, column:NAME or fold:I/K [default: paper for a MoleculeNet set, scaffold
    /// for other molecules, random for other graphs]
    #[arg(long)]
    kind: Option<SplitKind>,
    /// The seed of every kind but the paper's
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Split {
    pub fn run(self) -> Result<()> {
        let data = Dataset::without_targets(&self.data.source()?, &self.data.options())?;
        let kind = self.kind.unwrap_or_else(|| SplitKind::default_for(&data));
        let split = kind.apply(&data, self.seed)?;
        let sizes = split.parts().map(|(name, graphs)| format!("{} {name}", graphs.len())).join(", ");
        note(format_args!("{}: the {kind} split has {sizes}", data.name));
        let rows = split.of_rows(&data).into_iter().enumerate().map(|(row, part)| format!("{row},{part}"));
        say(["row,split".to_owned()].into_iter().chain(rows).join("\n"))
    }
}
