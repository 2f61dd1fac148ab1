//! View plugins for lemon.
