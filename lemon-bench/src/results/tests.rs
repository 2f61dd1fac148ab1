use lemon_core::Matrix;
use lemon_core::data::{Label, Targets, Task, TaskKind};

use super::*;

fn record(alpha: &str, seed: u64, metric: Metric, validation: f64, test: f64) -> Record {
    let mut cell = Cell::new(Protocol::Transfer, "=LEMON", "BACE", seed);
    cell.axes.insert("alpha".into(), alpha.into());
    Record::new(cell, Outcome::Scored(Scores { validation: Some(validation), ..Scores::new(metric, test) }))
}

fn chosen(records: &mut [Record]) -> Vec<bool> {
    choose_best(records, &["alpha".into()]);
    records.iter().map(|record| record.choice.as_ref().unwrap().chosen).collect()
}

#[test]
fn records_survive_both_files() {
    let task = Task { name: "y".into(), kind: TaskKind::Binary(["no".into(), "yes".into()]) };
    let targets = Targets::new(vec![task], vec![Label::Exact(1.0), Label::Missing]).unwrap();
    let sample = Sample::new(&Matrix::new(2, 2, vec![0.1, 0.7, 3.0, 4.0]), &targets);
    assert_eq!(sample.labels, SampleLabels::Classes(vec!["yes".into()]));
    let records = [
        Record { sample: Some(sample), ..record("-1", u64::MAX, Metric::RocAuc, 0.1 + 0.2, 0.5) },
        Record::new(Cell::new(Protocol::Pretrain, "b", "zinc", 1), Outcome::Failed("one,\ntwo".into())),
    ];
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), &records).unwrap();
    assert_eq!(read(folder.path()).unwrap(), records);

    let rows: Vec<IndexMap<String, String>> =
        csv::Reader::from_path(folder.path().join(CSV_FILE)).unwrap().deserialize().try_collect().unwrap();
    assert_eq!([&rows[0]["method"], &rows[0]["axis:alpha"], &rows[0]["test"]], ["'=LEMON", "-1", "0.5"]);
    assert_eq!([&rows[1]["error"], &rows[1]["test"]], ["one,\ntwo", ""]);
}

#[test]
fn missing_damaged_and_newer_files_say_so() {
    let folder = tempfile::tempdir().unwrap();
    let error = || read(folder.path()).unwrap_err().to_string();
    assert!(error().contains("there is no results.jsonl"));
    std::fs::write(folder.path().join(JSON_FILE), "\n{\"format\":1,\"pro").unwrap();
    assert!(error().contains("results.jsonl:2: this is not a record"));
    std::fs::write(folder.path().join(JSON_FILE), "{\"format\":2}").unwrap();
    assert!(error().contains("this is format 2"));
}

#[test]
fn the_best_point_is_chosen_on_mean_validation_not_on_test() {
    let grid = |metric| {
        [("1", 0, 0.9, 0.9), ("1", 1, 0.5, 0.9), ("2", 0, 0.8, 0.1), ("2", 1, 0.8, 0.1)]
            .map(|(alpha, seed, validation, test)| record(alpha, seed, metric, validation, test))
    };
    assert_eq!(chosen(&mut grid(Metric::RocAuc)), [false, false, true, true]);
    assert_eq!(chosen(&mut grid(Metric::Rmse)), [true, true, false, false]);

    let mut with_failure = grid(Metric::RocAuc);
    with_failure[1].outcome = Outcome::Failed("diverged".into());
    assert_eq!(chosen(&mut with_failure), [false, false, true, true]);
}

#[test]
fn with_folds_each_fold_chooses_for_itself() {
    let mut records =
        [("1", [0.9, 0.5, 0.7]), ("2", [0.6, 0.6, 0.7]), ("3", [0.1; 3])].map(|(alpha, folds)| {
            let scores = Scores { validation_folds: folds.to_vec(), ..Scores::new(Metric::Accuracy, 0.5) };
            Record { outcome: Outcome::Scored(scores), ..record(alpha, 0, Metric::Accuracy, 0.0, 0.0) }
        });
    assert_eq!(chosen(&mut records), [true, true, false]);
    assert_eq!(records.map(|record| record.choice.unwrap().folds), [vec![0, 2], vec![1], vec![]]);
}
