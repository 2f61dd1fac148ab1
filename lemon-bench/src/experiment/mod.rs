//! Experiments: a RON spec becomes a [`Plan`] of jobs, which a [`RunFolder`] runs and remembers.
//!
//! A job is one pre-training or one evaluation. Its key is a hash of all that its result depends on,
//! so cells share what they can and a second run does only what is missing.

mod contender;
mod data;
mod estimate;
mod execute;
mod folder;
mod grid;
mod in_place;
mod job;
mod layers;
mod plan;
mod review;
mod slurm;
mod spec;

use lemon_core::spec::Library;

pub use self::folder::{Earlier, FORMAT, RunFolder};
pub use self::layers::Experiment;
pub use self::plan::Plan;

/// The specs that a program carries inside it.
#[derive(Clone, Copy, Debug)]
pub struct Presets {
    /// Methods, with a network or without.
    pub methods: Library,
    /// Experiments, to run or to extend.
    pub experiments: Library,
}
