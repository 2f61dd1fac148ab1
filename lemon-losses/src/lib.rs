//! Loss plugins for lemon.
