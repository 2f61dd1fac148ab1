//! What encoders and losses are built from: named weights, layers, and rows that share their work.

mod context;
mod layers;
mod messages;
mod rows;
mod weights;

pub use self::context::Context;
pub use self::layers::{Linear, batch_norm, embed, gin_update, mlp};
pub use self::messages::{Messages, Normalisation, Pool};
pub use self::rows::{Mixture, Rows};
pub use self::weights::{Init, Weights};
