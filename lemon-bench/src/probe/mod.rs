//! Classical learners that score fixed features: embeddings, graph kernels and fingerprints.

pub mod forest;
pub mod svm;
