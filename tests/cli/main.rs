//! Tests of the real binary, each in a temporary folder.

mod harness;
mod inspect;
mod report;
mod split;
mod training;
