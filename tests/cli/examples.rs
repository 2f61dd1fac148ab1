//! Every spec in `examples/`, at toy size.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use lemon::bench::results::{self, Record};

use crate::harness::{Outcome, Sandbox};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples")
}

fn run(sandbox: &Sandbox, example: &str, arguments: &str) -> Vec<Record> {
    let mut command = sandbox.command(&format!("run --out out {arguments}"));
    Outcome::of(command.arg(folder().join(example)), b"").ok();
    results::read(&sandbox.path("out")).unwrap()
}

fn jobs(sandbox: &Sandbox, kind: &str) -> usize {
    std::fs::read_dir(sandbox.path("out").join(kind)).map_or(0, Iterator::count)
}

/// A TUDataset of 60 graphs: paths in one class and stars in the other. A node's label is its degree.
pub fn write_paths_and_stars(sandbox: &Sandbox) {
    let [mut edges, mut indicator, mut labels, mut degrees] = [const { String::new() }; 4];
    let mut first = 1;
    for graph in 0..60 {
        let nodes = 5 + graph / 2 % 4;
        for node in first + 1..first + nodes {
            let other = if graph % 2 == 0 { node - 1 } else { first };
            writeln!(edges, "{node}, {other}\n{other}, {node}").unwrap();
        }
        let (start, inner) = if graph % 2 == 0 { (1, 2) } else { (nodes - 1, 1) };
        writeln!(degrees, "{start}\n{}1", format!("{inner}\n").repeat(nodes - 2)).unwrap();
        indicator += &format!("{}\n", graph + 1).repeat(nodes);
        writeln!(labels, "{}", graph % 2).unwrap();
        first += nodes;
    }
    for (name, text) in
        [("A", edges), ("graph_indicator", indicator), ("graph_labels", labels), ("node_labels", degrees)]
    {
        sandbox.write(&format!("TOY/TOY_{name}.txt"), text);
    }
}

#[test]
fn every_example_runs_at_toy_size() {
    let names =
        std::fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names = names.filter(|name| name.ends_with(".ron")).collect_vec();
    assert!(names.len() >= 10, "{names:?}");
    let sandbox = Sandbox::new();
    for name in names {
        let records = run(&sandbox, &name, "--variant toy");
        assert!(records.len() >= 2 && records.iter().all(|record| record.parameters != Some(0)), "{name}");
        let drawn = records.iter().filter(|record| record.sample.is_some()).count();
        assert_eq!(drawn, if name == "tsne.ron" { 2 } else { 0 }, "{name}");
    }
}

#[test]
fn the_sweeps_of_alpha_and_beta_share_their_crossing() {
    let sandbox = Sandbox::new();
    let records = run(&sandbox, "figure5-alpha-beta.ron", "--variant toy --set seeds=1");
    let points = records.iter().map(|record| record.cell.axes.iter().exactly_one().unwrap());
    let points = points.map(|(axis, value)| format!("{axis}={value}")).collect_vec();
    assert_eq!(points, ["alpha=0.1", "alpha=1", "beta=1", "beta=10"]);
    assert_eq!((jobs(&sandbox, "models"), jobs(&sandbox, "jobs")), (3, 6));
    assert_eq!(records[1].outcome, records[2].outcome);
    assert_ne!(records[0].curves.pretraining["total"], records[1].curves.pretraining["total"]);
}

#[test]
fn an_axis_can_vary_the_corpus() {
    let sandbox = Sandbox::new();
    sandbox.write("chains.smi", "CCO\nCCCN\nCCCCCl\n");
    sandbox.write("rings.csv", "smiles\nc1ccccc1\nC1CCOC1\nc1ccncc1\n");
    let arguments = r#"--variant toy --set seeds=1 --set axes.corpus=["chains.smi","rings.csv"]"#;
    let records = run(&sandbox, "table4-corpora.ron", arguments);
    assert_eq!(
        records.iter().map(|record| &record.cell.axes["corpus"]).collect_vec(),
        ["chains.smi", "rings.csv"]
    );
    assert_ne!(records[0].curves.pretraining, records[1].curves.pretraining);
}

#[test]
fn the_unsupervised_protocol_tells_paths_from_stars_with_networks_and_kernels() {
    let sandbox = Sandbox::new();
    write_paths_and_stars(&sandbox);
    let records = run(&sandbox, "tu-unsupervised.ron", "--variant toy --variant kernels --set datasets=TOY");
    assert_eq!(records.len(), 5);
    for record in &records {
        let scores = record.scores().unwrap();
        assert!(scores.test > 0.9 && scores.folds.len() == 3, "{}: {scores:?}", record.cell);
    }
}

#[test]
fn the_unsupervised_grid_has_one_winner_in_each_fold() {
    let sandbox = Sandbox::new();
    write_paths_and_stars(&sandbox);
    let arguments = "--variant toy --variant grid --set datasets=TOY --set axes.epochs.values=[1] \
                     --set methods.Untrained.losses=[]";
    let records = run(&sandbox, "tu-unsupervised.ron", arguments);
    let of_lemon = records.iter().filter(|record| record.cell.method == "LEMON");
    let won = of_lemon.flat_map(|record| record.choice.clone().unwrap().folds).sorted().collect_vec();
    assert_eq!(won, [0, 1, 2]);
    // With no losses the encoder is the same at all six points, and is scored once.
    assert_eq!((records.len(), jobs(&sandbox, "jobs")), (18, 12 + 13));
}

#[test]
fn the_semi_supervised_protocol_learns_from_a_few_labels() {
    let sandbox = Sandbox::new();
    write_paths_and_stars(&sandbox);
    let arguments = "--variant toy --set datasets=TOY --set methods.WL=wl-kernel --set finetune.steps=60 \
                     --set finetune.learning_rate=0.01";
    for record in run(&sandbox, "tu-semi-supervised.ron", arguments) {
        let scores = record.scores().unwrap();
        assert!(scores.test > 0.8, "{}: {scores:?}", record.cell);
        assert!(scores.test_at_last_epoch.is_none_or(|last| last == scores.test));
    }
    let arguments = "--variant toy --variant grid --set datasets=TOY --set axes.epochs.values=[1]";
    let records = run(&sandbox, "tu-semi-supervised.ron", arguments);
    assert!(records.iter().all(|record| record.scores().unwrap().validation_folds.len() == 3));
}
