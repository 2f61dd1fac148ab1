use Label::{AtLeast, AtMost, Exact, Missing};
use itertools::Itertools;

use super::*;

/// A table of alkanes with these tab-separated cells after each SMILES.
fn table(header: &str, cells: &[&str]) -> String {
    let rows = cells.iter().zip(1..).map(|(cells, carbons)| format!("{}\t{cells}\n", "C".repeat(carbons)));
    format!("smiles\t{header}\n{}", rows.format(""))
}

fn read_as(cells: &[&str], task: Option<TaskHint>) -> Result<(TaskKind, Vec<Label>)> {
    let options = ReadOptions { targets: vec!["Y".into()], task, ..ReadOptions::default() };
    Dataset::labelled(&source("in.csv", table("y", cells)), &options).map(|data| first_task(&data))
}

fn read(cells: &[&str]) -> Result<(TaskKind, Vec<Label>)> {
    read_as(cells, None)
}

#[test]
fn the_positive_class_is_found_whatever_it_is_called() {
    for [positive, negative] in [
        ["1", "0"],
        ["1", "-1"],
        ["Active", "inactive"],
        ["TRUE", "FALSE"],
        ["toxic", "non-toxic"],
        ["BBB+", "BBB-"],
        ["hit", "miss"],
        ["potent", "weak"],
        ["Good", "Poor"],
        ["active", "decoy"],
        ["hit", "non-binder"],
    ] {
        let (kind, labels) = read(&[positive, negative, "n/a", &positive.to_lowercase(), "-"]).unwrap();
        assert_eq!(kind, TaskKind::Binary([negative.into(), positive.into()]));
        assert_eq!(labels, [Exact(1.0), Exact(0.0), Missing, Exact(1.0), Missing]);
    }
}

fn binary(negative: &str, positive: &str) -> TaskKind {
    TaskKind::Binary([negative.into(), positive.into()])
}

#[test]
fn the_positive_class_is_chosen_and_never_guessed() {
    let choose = |cells: &[&str], words: &[&str]| {
        let positive = words.iter().map(|&word| word.into()).collect();
        let options = ReadOptions { targets: vec!["y".into()], positive, ..ReadOptions::default() };
        Dataset::labelled(&source("in.csv", table("y", cells)), &options).map(|data| first_task(&data))
    };
    for [a, b] in [["agonist", "antagonist"], ["weak", "inactive"], ["active", "inactive"], ["1", "0"]] {
        for (positive, negative) in [(a, b), (b, a)] {
            let read = choose(&[positive, negative, "?"], &[&positive.to_uppercase()]).unwrap();
            assert_eq!(read, (binary(negative, positive), vec![Exact(1.0), Exact(0.0), Missing]));
        }
    }
    assert_fails(read(&["agonist", "antagonist"]), &["`y`", "`agonist` and `antagonist`", "--positive"]);
    assert_fails(read(&["weak", "inactive"]), &["--positive"]);
    assert_fails(choose(&["hit", "miss"], &["mis"]), &["`mis`", "`miss`, `hit`"]);
    assert_fails(choose(&["hit", "miss"], &["hit", "miss"]), &["both"]);
    assert_fails(choose(&["none", "mild", "severe"].repeat(2), &["severe"]), &["two classes"]);
}

#[test]
fn what_was_not_measured_is_missing() {
    for word in
        ["ND", "n.d.", "N/D", "NT", "Not determined", "not_tested", "untested", "No data", "Inconclusive"]
    {
        let classes = read(&["active", "inactive", word].repeat(2)).unwrap();
        assert_eq!(classes, (binary("inactive", "active"), [Exact(1.0), Exact(0.0), Missing].repeat(2)));
        assert_eq!(read(&["6.5", word, "7"]).unwrap().1, [Exact(6.5), Missing, Exact(7.0)]);
    }
    assert_fails(read(&["Active", "Not determined", "Active"]), &["every value is `Active`"]);
    assert_eq!(read(&["none", "weak", "strong", "ND"].repeat(2)).unwrap().0.outputs(), 3);
}

#[test]
fn quantities_are_numbers_if_they_share_a_unit() {
    let labels = vec![Exact(1.0), AtLeast(10.0), Missing, Exact(0.002), Missing];
    assert_eq!(read(&["1 uM", ">10µM", "ND", "2e-3 μM", "-"]).unwrap(), (TaskKind::Regression, labels));
    assert_eq!(read(&["0 h", "1h"]).unwrap().0, TaskKind::Regression);
    for other in ["1 uM", "1nm", "5", "inactive"] {
        assert_fails(read(&["1 nM", other, "10 nM"].repeat(2)), &["in.csv:3", "`y`", other, "one unit"]);
    }
    let chembl = labelled(table("relation\tvalue", &[">\t10 nM", "=\t3 nM", "=\t4 nM"])).unwrap();
    assert_eq!(first_task(&chembl).1, [AtLeast(10.0), Exact(3.0), Exact(4.0)]);
    assert_eq!(read_as(&["1 nM", "1 uM", "10 nM"], Some(TaskHint::Classification)).unwrap().0.outputs(), 3);
    assert_eq!(read(&["1A", "2B", "5HT2A"].repeat(2)).unwrap().0.outputs(), 3);
}

#[test]
fn kinds_are_inferred_and_can_be_set() {
    let classes = |names: &[&str]| TaskKind::MultiClass(names.iter().map(|&name| name.into()).collect());
    assert_eq!(read(&["none", "mild", "severe"].repeat(2)).unwrap().0, classes(&["mild", "none", "severe"]));
    assert_eq!(read(&["0", "1", "2"].repeat(5)).unwrap().0, classes(&["0", "1", "2"]));
    assert_eq!(read(&["0", "1", "7"].repeat(5)).unwrap().0, TaskKind::Regression);
    assert_eq!(read_as(&["0", "1"], Some(TaskHint::Regression)).unwrap().0, TaskKind::Regression);
    assert_eq!(
        read_as(&["7", "0", "1"], Some(TaskHint::Classification)).unwrap().0,
        classes(&["0", "1", "7"])
    );
}

#[test]
fn a_censored_value_is_a_bound() {
    let labels = read(&[">10", "<= 0.5", "≥3", "=2", "−1e-2", "1,250.5", "40%"]).unwrap().1;
    assert_eq!(
        labels,
        [AtLeast(10.0), AtMost(0.5), AtLeast(3.0), Exact(2.0), Exact(-0.01), Exact(1250.5), Exact(40.0)]
    );
    let chembl =
        labelled(table("Standard Relation\tStandard Value", &["'>'\t10.5", "'='\t3", "\t"])).unwrap();
    assert_eq!(first_task(&chembl).1, [AtLeast(10.5), Exact(3.0), Missing]);
}

#[test]
fn a_doubtful_value_is_an_error_with_its_line_and_column() {
    assert_fails(labelled("smiles,y\nCCO,1.5\nCCN,inactive\nCCC,2\n"), &["in.csv:3", "`y`", "`inactive`"]);
    assert_fails(read(&["2", "1,234", "7"]), &["in.csv:3", "ambiguous"]);
    assert_fails(read(&["1.5", "2.5", "3,5"]), &["in.csv:4", "decimal mark"]);
    assert_fails(read(&["1.5", "inf"]), &["in.csv:3"]);
    assert_fails(read(&["active", "inactive", "active", "inactive", "actve"]), &["in.csv:6", "only once"]);
    assert_eq!(read(&["1,234", "0,5"]).unwrap().1, [Exact(1.234), Exact(0.5)]);
}

#[test]
fn the_only_candidate_is_the_target_and_an_identifier_never_is() {
    let data = labelled(table(
        "No.\tlabel text\tset\ty",
        &["7\tab\ttrain\t0.5", "3\tcd\ttest\t1", "9\tef\ttest\t2"],
    ));
    assert_eq!(data.unwrap().targets.unwrap().tasks()[0].name, "y");
    assert_fails(labelled(table("a\tb", &["0.5\t1", "0.2\t0", "0.1\t1"])), &["--target", "`a`, `b`"]);
    assert_fails(labelled(table("mol_id", &["12", "7", "30"])), &["--target"]);
    assert_fails(labelled(table("x", &["101", "102", "103"])), &["--target"]);
    let options = ReadOptions { targets: vec!["pic5".into()], ..ReadOptions::default() };
    assert_fails(
        Dataset::labelled(&source("in.csv", table("pIC50", &["1"])), &options),
        &["did you mean `pIC50`?"],
    );
}

#[test]
fn duplicates_with_conflicting_labels_are_found() {
    let data = labelled("smiles,y\nCCO,1\nCCN,0\nOCC,0\nNCC,0\nC[C@H](N)O,1\nC[C@@H](N)O,0\n").unwrap();
    assert_eq!(data.conflicts(data.targets.as_ref().unwrap()), [(vec![0, 2], 0)]);
}
