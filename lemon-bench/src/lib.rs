//! Data sets, splits, protocols, grids and reports for lemon.
