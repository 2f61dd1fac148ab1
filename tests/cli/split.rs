use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::harness::{Outcome, Sandbox, real_data};

fn rows_of(part: &str, printed: &str) -> Vec<usize> {
    let rows = printed.strip_prefix("row,split\n").unwrap().lines().map(|line| line.split_once(',').unwrap());
    rows.filter(|row| row.1 == part).map(|row| row.0.parse().unwrap()).collect()
}

#[test]
fn the_paper_split_of_every_moleculenet_set_is_the_published_one() {
    let Some(folder) = real_data() else { return };
    let published: Map<String, Value> =
        serde_json::from_str(include_str!("../fixtures/splits.json")).unwrap();
    assert_eq!(published.len(), 11);
    for (name, split) in published {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command(&format!("split {name} --kind paper"));
        let printed = Outcome::of(command.env("LEMON_DATA", &folder), b"").ok().stdout;
        for part in ["valid", "test"] {
            assert!(json!(rows_of(part, &printed)) == split[part], "{name}: the {part} rows differ");
        }
    }
}

#[test]
fn rows_keep_their_numbers_past_a_rejected_one() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "smiles,set\nCCO,train\nC1CC,train\n\nCCN,Test\nCCC,val\n");
    let outcome = sandbox.ok("split in.csv --kind column:set");
    assert_eq!(outcome.stdout, "row,split\n0,train\n1,rejected\n2,test\n3,valid\n");
    assert!(outcome.stderr.contains("in.csv:3: skipped"), "{}", outcome.stderr);
}

#[test]
fn only_the_balanced_scaffold_split_follows_the_seed() {
    let sandbox = Sandbox::new();
    let split = |kind, seed| sandbox.ok(&format!("split synthetic --kind {kind} --seed {seed}")).stdout;
    assert_eq!(split("paper", 0), split("paper", 1));
    assert_eq!(split("scaffold", 1), split("scaffold", 1));
    assert_ne!(split("scaffold", 0), split("scaffold", 1));
}

#[test]
fn alkanes_have_no_scaffold_split() {
    let sandbox = Sandbox::new();
    sandbox.write("alkanes.smi", (1..=10).map(|carbons| "C".repeat(carbons)).join("\n"));
    for kind in ["paper", "scaffold"] {
        assert!(sandbox.fails(&format!("split alkanes.smi --kind {kind}")).contains("use a random split"));
    }
    assert_eq!(rows_of("train", &sandbox.ok("split alkanes.smi --kind random").stdout).len(), 8);
}
