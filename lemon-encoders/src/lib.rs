//! Encoder plugins, one per file.

mod dual_helix;
mod gin;
mod res_gcn;
mod tower;

pub use dual_helix::DualHelix;
pub use gin::Gin;
pub use res_gcn::ResGcn;
pub use tower::{Layers, Readout, Tower};
