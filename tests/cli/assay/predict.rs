use std::sync::Arc;

use lemon::data::FeatureScheme;
use lemon::graph::Graph;
use lemon::model::Model;
use lemon::tensor::Device;
use lemon::{Draw, Result, View};
use serde::{Deserialize, Serialize};

use super::{Sheet, TINY, assert_close, listing, text, with_assay};
use crate::harness::{Outcome, Sandbox};

fn with_model(options: &str) -> Sandbox {
    let sandbox = with_assay(100);
    sandbox.ok(&format!("finetune assay.csv --target y {TINY} --no-forest {options} --out m"));
    sandbox
}

#[test]
fn unreadable_rows_keep_their_place_with_a_reason_and_no_numbers() {
    let sandbox = with_model("");
    sandbox.write("in.csv", "smiles,id\nCCO,a\nC1CC,b\nc1ccnc1,c\n,d\nCCN,e\n");
    let run = sandbox.ok("predict in.csv --model m --out out.csv");
    assert!(
        run.stdout.contains("5 rows to out.csv, 3 of them unreadable") && run.stderr.contains("line 4: "),
        "{run:?}"
    );
    let out = Sheet::read(&sandbox, "out.csv");
    assert_eq!(out.cells("smiles"), ["CCO", "C1CC", "c1ccnc1", "", "CCN"]);
    for (at, row) in out.rows.iter().enumerate() {
        let unreadable = (1..4).contains(&at);
        assert!(
            (2..6).all(|column| row[column].is_empty() == unreadable) && row[6].is_empty() != unreadable,
            "{row:?}"
        );
    }
    Outcome::of(&mut sandbox.command("predict - --model m --out alone.csv"), b"CCN\n").ok();
    assert_close(
        &Sheet::read(&sandbox, "alone.csv").numbers("pred_y"),
        &[out.cells("pred_y")[4].parse().unwrap()],
        1e-3,
    );
}

#[test]
fn an_empty_cell_in_a_lone_column_is_a_row() {
    let sandbox = with_model("");
    sandbox.write("in.csv", "smiles\nCCO\nC1CC\nc1ccnc1\n\"\"\nCCN\n");
    sandbox.ok("predict in.csv --model m --out out.csv");
    assert_eq!(Sheet::read(&sandbox, "out.csv").cells("smiles"), ["CCO", "C1CC", "c1ccnc1", "", "CCN"]);
}

#[test]
fn rows_stay_in_step_across_chunks() {
    let sandbox = with_model("");
    sandbox.write("in.smi", "CCO\nC1CC\nCCN\n".repeat(lemon::bench::stream::CHUNK_ROWS / 3 + 2));
    sandbox.ok("predict in.smi --model m --out out.csv");
    let out = Sheet::read(&sandbox, "out.csv");
    let numbers =
        |name| out.cells(name).iter().map(|cell| cell.parse().unwrap_or(-1.0)).collect::<Vec<f64>>();
    for column in [numbers("pred_y"), numbers("similarity")] {
        assert_close(&column, &column[..3].repeat(lemon::bench::stream::CHUNK_ROWS / 3 + 2), 1e-3);
    }
}

#[test]
fn scoring_a_scored_file_sets_the_old_columns_apart() {
    let sandbox = with_model("");
    sandbox.write("in.csv", "smiles,pred_y,error\nCCO,1,2\n");
    sandbox.ok("predict in.csv --model m --out out.tsv");
    let expected = "smiles input_pred_y input_error pred_y pred_y_low pred_y_high similarity error\nCCO 1 2 ";
    assert!(text(&sandbox, "out.tsv").starts_with(&expected.replace(' ', "\t")));
}

#[test]
fn a_model_remembers_to_strip_salts() {
    let sandbox = with_model("--strip-salts");
    sandbox.write("in.smi", "NCCc1ccccc1\nNCCc1ccccc1.Cl\n");
    sandbox.ok("predict in.smi --model m --out out.csv");
    let out = Sheet::read(&sandbox, "out.csv");
    assert_eq!(out.cells("smiles")[1], "NCCc1ccccc1.Cl");
    assert_close(&out.numbers("pred_y")[..1], &out.numbers("pred_y")[1..], 1e-3);
    assert!(!sandbox.ok("explain NCCc1ccccc1.Cl --model m --out x.svg").stdout.contains("Cl"));
}

#[test]
fn a_refused_command_changes_no_file() {
    let sandbox = with_model("");
    sandbox.ok("pretrain assay.csv --model m --epochs 0 --out bare");
    sandbox.write("late.smi", "C\n".repeat(5000) + "C1CC\n");
    sandbox.write("out.csv", "precious");
    sandbox.write("cut", &std::fs::read(sandbox.path("m")).unwrap()[..9000]);
    let before = listing(&sandbox);
    for (line, expected) in [
        ("predict late.smi --model m --out out.csv --strict", "late.smi:5001"),
        ("predict assay.csv --model m --out ./assay.csv", "also an input"),
        ("predict assay.csv --model m --out m", "also an input"),
        ("predict assay.csv --model m --out out.xlsx", "must end in .csv or .tsv"),
        ("predict assay.csv --model bare --out out.csv", "fine-tune it first"),
        ("predict assay.csv --model cut --out out.csv", "damaged"),
        ("explain CCO --model m --out m", "also an input"),
        ("explain C1CC --model m --out x.svg", "C1CC: "),
        (&format!("explain {} --model m --out x.svg", "C".repeat(501)), "up to 500 atoms"),
        ("explain CCO --model bare --out x.svg", "fine-tune it first"),
        ("explain CCO --model m --target z --out x.svg", "no target `z`"),
        ("finetune assay.csv --target y --model m --out m", "also an input"),
    ] {
        let error = sandbox.fails(line);
        assert!(error.contains(expected), "{line}: {error}");
    }
    assert_eq!((listing(&sandbox), text(&sandbox, "out.csv")), (before, "precious".into()));
}

/// A plugin that this test links and the `lemon` binary does not.
#[derive(Serialize, Deserialize)]
struct HomeMade;

#[typetag::serde]
impl View for HomeMade {
    fn apply(&self, graph: &Graph, _: &mut Draw) -> Result<Graph> {
        Ok(graph.clone())
    }
}

#[test]
fn a_model_that_needs_a_missing_plugin_names_it() {
    let sandbox = with_assay(3);
    let mut method = lemon::METHODS.method("graphcl", &["Gin.width=8".parse().unwrap()]).unwrap();
    method.inputs = vec![Arc::new(HomeMade)];
    let scheme = FeatureScheme::Molecules { features: Default::default(), strip_salts: false };
    Model::new(method, scheme, &Device::cpu(), 0).unwrap().save(&sandbox.path("m")).unwrap();
    let error = sandbox.fails("predict assay.csv --model m --out out.csv");
    assert!(error.contains("needs a plugin") && error.contains("`HomeMade`"), "{error}");
}
