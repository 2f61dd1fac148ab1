//! All that most plugins need: `use lemon::prelude::*;`

pub use lemon_core::graph::{Graph, GraphBatch, Origin, Part, petgraph};
pub use lemon_core::nn::{Context, Init, Linear, Messages, Normalisation, Pool, Rows, embed, mlp};
pub use lemon_core::random::{IndexedRandom, Rng, SliceRandom};
pub use lemon_core::spec::{Count, Depth, NonNegative, Positive, Rate, Ratio, Temperature, Width};
pub use lemon_core::tensor::{Activation, Tensor};
pub use lemon_core::{Batch, Draw, Encoder, Encoding, Error, Loss, Result, Term, View, check_view, slots};
pub use serde::{Deserialize, Serialize};
pub use typetag;
