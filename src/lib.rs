//! Graph contrastive learning: LEMON, its rivals and one harness to compare them.

mod cli;
pub mod prelude;
mod presets;
mod scaffold;

pub use cli::main;
pub use lemon_bench as bench;
pub use lemon_core::*;
pub use lemon_encoders as encoders;
pub use lemon_losses as losses;
pub use lemon_views as views;
pub use presets::{BASELINES, EXPERIMENTS, METHODS, all as presets, built_in_model};
