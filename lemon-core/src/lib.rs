//! Graphs, tensors, plugin traits, specs and the trainer of lemon.

pub mod chem;
pub mod data;
mod error;
pub mod files;
pub mod graph;
mod matrix;
pub mod progress;
mod ragged;
pub mod random;
mod segments;

pub use error::{Error, Result, suggestion};
pub use matrix::Matrix;
pub use ragged::Ragged;
pub use segments::Segments;
