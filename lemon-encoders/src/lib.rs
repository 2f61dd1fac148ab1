//! Encoder plugins for lemon.
