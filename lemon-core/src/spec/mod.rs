//! RON specs: a tree that remembers positions, edits on it, and the method that it describes.

mod edit;
mod library;
mod method;
mod parse;
mod print;
mod ranges;
mod read;
#[cfg(test)]
mod tests;
mod tree;

pub use self::edit::Setting;
pub use self::library::Library;
pub use self::method::{Finetuning, Method, Phase, Pretraining, Schedule};
pub use self::ranges::{Count, Depth, NonNegative, Positive, Rate, Ratio, Temperature, Whole, Width};
pub use self::read::registered;
pub use self::tree::{Field, Node};
