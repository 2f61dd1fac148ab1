use itertools::Itertools;
use serde_json::{Value, json};

use crate::harness::{Outcome, Sandbox};

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn every_row_gets_a_line_in_order() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "smiles\nCCO\nC1CC\nc1ccnc1\n\nCCN\n");
    let rows = json_lines(&sandbox.ok("inspect in.csv --features paper --json").stdout);
    assert_eq!(
        rows.iter().map(|row| row["error"].is_string()).collect_vec(),
        [false, true, true, true, false]
    );
    let ethanol = json!({
        "smiles": "CCO",
        "node_labels": [[5, 0], [5, 0], [7, 0]],
        "edge_labels": [[0, 0], [0, 0]],
        "ends": [[0, 1], [1, 2]],
    });
    assert_eq!(rows[0], ethanol);
    assert!(sandbox.ok("inspect in.csv").stdout.contains("5, of which 3 cannot be read"));
    assert!(sandbox.fails("inspect in.csv --strict").contains("in.csv:3: "));
}

#[test]
fn standard_input_is_read_like_a_file() {
    let (sandbox, table) = (Sandbox::new(), "id;SMILES\n1;CCO\n2;c1ccccc1\n");
    sandbox.write("in.csv", table);
    let piped = Outcome::of(&mut sandbox.command("inspect - --json"), table.as_bytes()).ok();
    assert_eq!(json_lines(&piped.stdout).len(), 2);
    assert_eq!(piped.stdout, sandbox.ok("inspect in.csv --json").stdout);
}

#[test]
fn a_missing_set_says_which_file_to_put_where() {
    let sandbox = Sandbox::new();
    let message = sandbox.fails("inspect esol");
    assert!(message.contains("save it as") && message.contains("delaney-processed.csv"), "{message}");
    assert!(sandbox.fails("inspect BBPB").contains("did you mean `BBBP`?"));
    assert!(sandbox.fails("inspect assay.csv").contains("no such file"));
}

#[test]
fn labels_are_shown_as_training_sees_them() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "smiles;hit;IC50\nCCO;active;>10\nC1CC;active;1\nOCC;inactive;2,5\n");
    let outcome = sandbox.ok("inspect in.csv --target HIT --target ic50");
    assert_eq!(outcome.stdout, "row,\"hit\",\"IC50\"\n0,1,>10\n2,0,2.5\n");
    for note in ["`hit` is binary", "`IC50` is regression, with 1 censored", "lines 2, 4 are one molecule"] {
        assert!(outcome.stderr.contains(note), "{}", outcome.stderr);
    }
}

#[test]
fn the_positive_class_is_set_for_each_target() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "smiles,mode,call\nCCO,agonist,hit\nCCN,antagonist,miss\n");
    let command = "inspect in.csv --target mode --target call";
    assert!(sandbox.fails(command).contains("--positive"));
    let labels = sandbox.ok(&format!("{command} --positive agonist --positive miss")).stdout;
    assert_eq!(labels, "row,\"mode\",\"call\"\n0,1,0\n1,0,1\n");
}

#[test]
fn a_logarithm_is_suggested_for_positive_values_over_three_orders() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "smiles,wide,narrow,signed\nCCO,2,2,-2\nCCN,2000,1900,2000\n");
    for (target, expected) in [("wide", true), ("narrow", false), ("signed", false)] {
        let notes = sandbox.ok(&format!("inspect in.csv --target {target}")).stderr;
        assert_eq!(notes.contains("logarithm"), expected, "{notes}");
    }
}
