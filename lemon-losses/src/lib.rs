//! Loss plugins, one per file.

mod barlow_twins;
mod context_prediction;
mod contrast;
mod edge_prediction;
mod info_nce;
mod infomax;
mod jensen_shannon;
mod local;
mod masked_autoencoder;
mod masked_labels;
mod nt_xent;
mod pairing;
mod supervised;
#[cfg(test)]
mod tests;
mod triplet;
mod vic_reg;

pub use barlow_twins::BarlowTwins;
pub use context_prediction::ContextPrediction;
pub use contrast::{Heads, mean_log_ratio};
pub use edge_prediction::EdgePrediction;
pub use info_nce::InfoNce;
pub use infomax::Infomax;
pub use jensen_shannon::JensenShannon;
pub use local::{LocalContrast, Reduction};
pub use masked_autoencoder::MaskedAutoencoder;
pub use masked_labels::MaskedLabels;
pub use nt_xent::NtXent;
pub use pairing::{Level, Pairing, Pairs};
pub use supervised::Supervised;
pub use triplet::Triplet;
pub use vic_reg::VicReg;
