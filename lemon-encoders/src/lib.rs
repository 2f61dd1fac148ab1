//! Encoder plugins, one per file.

mod dual_helix;
mod gin;
mod per_view;
mod perturbed;
mod res_gcn;
mod tower;

pub use dual_helix::DualHelix;
pub use gin::Gin;
pub use per_view::PerView;
pub use perturbed::Perturbed;
pub use res_gcn::ResGcn;
pub use tower::{Layers, Readout, Tower};
