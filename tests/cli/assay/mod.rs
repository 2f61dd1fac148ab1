//! `finetune`, `predict` and `explain`, as a chemist uses them.

mod explain;
mod finetune;
mod predict;
mod spelling;

use lemon::data::{Dataset, ReadOptions};

use crate::harness::Sandbox;

const TINY: &str =
    "--set Gin.width=16 --set Gin.depth=2 --set finetune.learning_rate=0.01 --set finetune.epochs=4";

/// A sandbox with `assay.csv`: the first `rows` synthetic molecules, with a number `y`, a yes-or-no
/// word `hit` and a three-class word `band`.
fn with_assay(rows: usize) -> Sandbox {
    let data =
        Dataset::without_targets(&lemon::bench::catalog::synthetic(), &ReadOptions::default()).unwrap();
    let line = |row: usize| {
        let score: f64 = data.record(row).unwrap().1[2].parse().unwrap();
        let hit = if score > 0.4 { "active" } else { "inactive" };
        let band = ["weak", "fair", "strong"][usize::from(score > -0.3) + usize::from(score > 1.0)];
        format!("m{row},{},{:.1},{hit},{band}\n", data.smiles[row], 500.0 + 100.0 * score)
    };
    let sandbox = Sandbox::new();
    sandbox.write("assay.csv", format!("id,smiles,y,hit,band\n{}", (0..rows).map(line).collect::<String>()));
    sandbox
}

/// A CSV file that a command wrote.
struct Sheet {
    header: Vec<String>,
    rows: Vec<csv::StringRecord>,
}

impl Sheet {
    fn read(sandbox: &Sandbox, name: &str) -> Self {
        let mut reader = csv::Reader::from_path(sandbox.path(name)).unwrap();
        let header = reader.headers().unwrap().iter().map(String::from).collect();
        Self { header, rows: reader.records().map(Result::unwrap).collect() }
    }

    fn cells(&self, name: &str) -> Vec<&str> {
        let column = self.header.iter().position(|own| own == name).expect(name);
        self.rows.iter().map(|row| &row[column]).collect()
    }

    fn numbers(&self, name: &str) -> Vec<f64> {
        self.cells(name).into_iter().map(|cell| cell.parse().expect(name)).collect()
    }
}

fn text(sandbox: &Sandbox, name: &str) -> String {
    std::fs::read_to_string(sandbox.path(name)).unwrap()
}

/// The names in the sandbox, in order.
fn listing(sandbox: &Sandbox) -> Vec<String> {
    let names = std::fs::read_dir(sandbox.path("")).unwrap().map(|entry| entry.unwrap().file_name());
    itertools::sorted(names.map(|name| name.into_string().unwrap())).collect()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let close =
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(close, "{found:?} is not {expected:?}");
}
