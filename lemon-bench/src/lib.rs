//! Data sets, splits, protocols, grids and reports for lemon.

pub mod assay;
pub mod catalog;
pub mod drawing;
pub mod escape;
pub mod experiment;
pub mod fit;
pub mod kernel;
pub mod metrics;
pub mod probe;
pub mod protocol;
pub mod report;
pub mod results;
pub mod split;
pub mod statistics;
pub mod stream;
