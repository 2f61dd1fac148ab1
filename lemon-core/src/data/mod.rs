//! Data sets: reading users' files into graphs and targets.

mod targets;

pub use self::targets::{Label, Targets, Task, TaskKind};
