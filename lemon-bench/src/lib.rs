//! Data sets, splits, protocols, grids and reports for lemon.

pub mod escape;
pub mod metrics;
pub mod results;
pub mod statistics;
