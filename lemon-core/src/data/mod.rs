//! Data sets: reading users' files into graphs and targets.

mod cache;
mod dataset;
mod formats;
mod labels;
mod numbers;
mod options;
mod reader;
mod scheme;
mod source;
mod target_columns;
mod targets;
#[cfg(test)]
mod tests;
mod words;

pub use self::cache::cache_folder;
pub use self::dataset::{Dataset, Rejected};
pub use self::labels::SplitPart;
pub use self::options::{ReadOptions, TaskHint};
pub use self::reader::{Reader, Row};
pub use self::scheme::{FeatureScheme, TuColumns};
pub use self::source::{Hints, Source};
pub use self::targets::{Label, Targets, Task, TaskKind};
pub use crate::chem::MoleculeFeatures;
