//! Graphs, tensors, plugin traits, specs and the trainer of lemon.

pub mod chem;
mod conformance;
pub mod data;
mod error;
pub mod files;
pub mod graph;
mod matrix;
pub mod model;
pub mod nn;
mod plugin;
pub mod progress;
mod ragged;
pub mod random;
mod segments;
pub mod spec;
pub mod tensor;
pub mod train;

pub use conformance::check_view;
pub use error::{Error, Result, suggestion};
pub use matrix::Matrix;
pub use plugin::{Batch, Draw, Encoder, Encoding, Gates, Learning, Loss, Term, Trial, View, slots};
pub use ragged::Ragged;
pub use segments::Segments;
pub use train::view_of;
