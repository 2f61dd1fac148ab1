//! Tests of the real binary, each in a temporary folder.

mod assay;
mod built_in;
mod examples;
mod experiments;
mod formats;
mod harness;
mod inspect;
mod plans;
mod plugins;
mod report;
mod results;
mod split;
mod training;
