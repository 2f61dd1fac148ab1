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

use std::path::Path;

use lemon_core::Result;
use lemon_core::model::Model;
use lemon_core::spec::Library;
use lemon_core::tensor::Device;

pub use self::folder::{Earlier, FORMAT, RunFolder};
pub use self::layers::Experiment;
pub use self::plan::Plan;

/// What names the built-in model where a model file is expected.
pub const BUILT_IN: &str = "built-in";

/// The specs and the model that a program carries inside it.
#[derive(Clone, Copy, Debug)]
pub struct Presets {
    /// Methods, with a network or without.
    pub methods: Library,
    /// Experiments, to run or to extend.
    pub experiments: Library,
    /// Opens the built-in model.
    pub built_in_model: fn(&Device) -> Result<Model>,
}

impl Presets {
    /// The model in a file, or the built-in one for the path [`BUILT_IN`].
    pub fn model(&self, path: &Path, device: &Device) -> Result<Model> {
        if path == Path::new(BUILT_IN) { (self.built_in_model)(device) } else { Model::load(path, device) }
    }
}
