//! Example specs and plugins for lemon.
