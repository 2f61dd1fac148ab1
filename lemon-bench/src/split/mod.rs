//! Training, validation and test sets.

mod folds;
mod groups;
#[cfg(test)]
mod tests;

use std::fmt;
use std::str::FromStr;

use lemon_core::data::{Dataset, SplitPart};
use lemon_core::progress::note;
use lemon_core::{Error, Result, suggestion};
use serde::{Deserialize, Serialize};

pub use self::folds::{k_folds, stratified_folds};

/// Indices into a data set's graphs, each set in rising order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Split {
    /// What the model learns from.
    pub train: Vec<usize>,
    /// What chooses the epoch and the settings.
    pub valid: Vec<usize>,
    /// What is scored.
    pub test: Vec<usize>,
}

/// A way to split a data set. The first three aim at 80%, 10% and 10%.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum SplitKind {
    /// The published scaffold split: the commonest scaffolds train. It ignores the seed.
    Paper,
    /// Whole scaffolds, drawn by the seed. Those too large for a held-out set train.
    #[default]
    Scaffold,
    /// Molecules or graphs, drawn by the seed.
    Random,
    /// As this column says: `train`, `valid` or `test`.
    Column(String),
    /// One round of cross-validation: see [`k_folds`].
    Fold {
        /// The fold that is the test set, from 1.
        fold: usize,
        /// The number of folds.
        of: usize,
    },
}

impl Split {
    /// The three sets under their names.
    pub fn parts(&self) -> [(&'static str, &[usize]); 3] {
        [("train", &self.train), ("valid", &self.valid), ("test", &self.test)]
    }

    /// For each input row of `data`, its set or `rejected`.
    pub fn of_rows(&self, data: &Dataset) -> Vec<&'static str> {
        let mut rows = vec!["rejected"; data.len() + data.rejected.len()];
        for (name, graphs) in self.parts() {
            graphs.iter().for_each(|&graph| rows[data.rows[graph]] = name);
        }
        rows
    }

    fn sorted(mut self) -> Self {
        [&mut self.train, &mut self.valid, &mut self.test].into_iter().for_each(|part| part.sort_unstable());
        self
    }
}

impl SplitKind {
    /// The published split for a MoleculeNet set, by scaffold for other molecules, and random for other graphs.
    pub fn default_for(data: &Dataset) -> Self {
        match data.scheme.molecule_features() {
            Some(_) if data.hints.benchmark => Self::Paper,
            Some(_) => Self::Scaffold,
            None => Self::Random,
        }
    }

    /// Splits `data`. It is an error if a set would be empty.
    pub fn apply(&self, data: &Dataset, seed: u64) -> Result<Split> {
        let split = match self {
            Self::Paper => groups::largest_first(data.paper_scaffolds()?),
            Self::Scaffold => groups::balanced(&data.scaffold_groups()?, seed),
            Self::Random => groups::balanced(&data.identities(), seed),
            Self::Column(name) => from_column(data, name, seed)?,
            &Self::Fold { fold, of } => {
                let round = k_folds(data, of, seed)?.into_iter().nth(fold.wrapping_sub(1));
                round.ok_or_else(|| {
                    Error::unsuitable(format!("there is no fold {fold}: they are 1 to {of}"))
                })?
            }
        };
        let Some((empty, _)) = split.parts().into_iter().find(|(_, graphs)| graphs.is_empty()) else {
            return Ok(split.sorted());
        };
        let why = match self {
            Self::Paper | Self::Scaffold => {
                "too many of its molecules share a scaffold, as all without a ring do; use a random split"
            }
            Self::Column(_) => "no row names it",
            Self::Random | Self::Fold { .. } => "it takes at least three different molecules or graphs",
        };
        Err(Error::data(&data.name, format!("the {self} split leaves the {empty} set empty: {why}")))
    }
}

/// Without any validation rows, a tenth of the training rows are drawn for it.
fn from_column(data: &Dataset, name: &str, seed: u64) -> Result<Split> {
    let (column, identities) = (data.column(name)?, data.identities());
    let (mut split, mut first_seen) = (Split::default(), rustc_hash::FxHashMap::default());
    for (graph, &identity) in identities.iter().enumerate() {
        let (line, cells) =
            data.record(graph).ok_or_else(|| Error::unsuitable("the columns were not read"))?;
        let fault = |message: String| Error::data(format!("{}:{line}", data.name), message);
        let cell = &cells[column];
        let part = SplitPart::named(cell).ok_or_else(|| {
            fault(format!("in the column `{name}`, `{cell:.40}` is not train, valid or test"))
        })?;
        let &mut (other, other_line) = first_seen.entry(identity).or_insert((part, line));
        if other != part {
            return Err(fault(format!(
                "this molecule is also on line {other_line}, in another set; keep it in one"
            )));
        }
        match part {
            SplitPart::Train => split.train.push(graph),
            SplitPart::Valid => split.valid.push(graph),
            SplitPart::Test => split.test.push(graph),
        }
    }
    if split.valid.is_empty() {
        note(format_args!("{}: no row is marked valid, so a tenth of the training rows validate", data.name));
        let drawn =
            groups::balanced(&split.train.iter().map(|&graph| identities[graph]).collect::<Vec<_>>(), seed);
        split.valid = drawn.valid.iter().map(|&index| split.train[index]).collect();
        split.train = drawn.train.iter().chain(&drawn.test).map(|&index| split.train[index]).collect();
    }
    Ok(split)
}

impl fmt::Display for SplitKind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Paper => out.write_str("paper"),
            Self::Scaffold => out.write_str("scaffold"),
            Self::Random => out.write_str("random"),
            Self::Column(name) => write!(out, "column:{name}"),
            Self::Fold { fold, of } => write!(out, "fold:{fold}/{of}"),
        }
    }
}

impl FromStr for SplitKind {
    type Err = String;

    /// Reads `paper`, `scaffold`, `random`, `column:NAME` or `fold:I/K`.
    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, detail) = text.split_once(':').unwrap_or((text, ""));
        match (kind.to_lowercase().as_str(), detail) {
            ("paper", "") => Ok(Self::Paper),
            ("scaffold" | "balanced", "") => Ok(Self::Scaffold),
            ("random", "") => Ok(Self::Random),
            ("column", name) if !name.is_empty() => Ok(Self::Column(name.into())),
            ("fold", numbers) => numbers
                .split_once('/')
                .and_then(|(fold, of)| Some(Self::Fold { fold: fold.parse().ok()?, of: of.parse().ok()? }))
                .ok_or_else(|| "write the second of five folds as fold:2/5".into()),
            _ => Err(suggestion(text, ["paper", "scaffold", "random", "column:NAME", "fold:I/K"])),
        }
    }
}
