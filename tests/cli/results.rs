//! The specs and runs in `results/`, against the page that quotes them.

use std::path::{Path, PathBuf};

use lemon::bench::experiment::Experiment;
use lemon::bench::report::Report;
use lemon::bench::results;

fn entries() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("results");
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn every_run_has_its_spec_and_every_spec_loads() {
    for spec in entries().iter().map(|path| path.with_extension("ron")) {
        Experiment::load(lemon::presets(), spec.to_str().unwrap(), &[], &[]).unwrap();
    }
}

#[test]
fn the_page_has_every_row_of_scores_as_the_report_gives_it() {
    let cells = |line: &str| line.split('|').map(|cell| cell.trim().to_owned()).collect::<Vec<_>>();
    let page: Vec<_> = include_str!("../../docs/results.md").lines().map(cells).collect();
    for run in entries().into_iter().filter(|path| path.is_dir()) {
        let records = results::read(&run).unwrap();
        let summary = Report::new(&records).summary();
        let is_scores =
            |row: &Vec<String>| row.len() > 1 && records.iter().any(|own| own.cell.method == row[1]);
        let rows: Vec<_> = summary.lines().map(cells).filter(is_scores).collect();
        assert!(!rows.is_empty() && records.iter().all(|record| record.error().is_none()), "{run:?}");
        rows.iter().for_each(|row| assert!(page.contains(row), "{run:?}: {row:?}"));
    }
}
