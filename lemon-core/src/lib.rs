//! Graphs, tensors, plugin traits, specs and the trainer of lemon.

pub mod chem;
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

pub use error::{Error, Result, suggestion};
pub use matrix::Matrix;
pub use plugin::{Batch, Draw, Encoder, Encoding, Loss, Term, View, slots};
pub use ragged::Ragged;
pub use segments::Segments;
