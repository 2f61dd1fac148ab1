use itertools::Itertools;
use lemon_core::data::{ReadOptions, Source};

use super::*;
use crate::catalog::synthetic;

fn read(table: &str) -> Dataset {
    Dataset::without_targets(&Source::memory("in.csv", table), &ReadOptions::default()).unwrap()
}

fn synthetic_smiles() -> Vec<String> {
    Dataset::without_targets(&synthetic(), &ReadOptions::default()).unwrap().smiles
}

fn keys_stay_on_one_side(split: &Split, keys: &[u64]) -> bool {
    split.parts().iter().flat_map(|(_, graphs)| graphs.iter().map(|&graph| keys[graph]).unique()).all_unique()
}

#[test]
fn a_split_is_a_partition_that_keeps_duplicates_together() {
    let smiles = synthetic_smiles();
    let respelt = smiles[..100].iter().map(|smiles| lemon_core::chem::canonical_smiles(smiles).unwrap());
    let data = read(&smiles.iter().cloned().chain(respelt).join("\n"));
    let molecules = (0..600).chain(0..100).collect_vec();
    for kind in [SplitKind::Scaffold, SplitKind::Random, SplitKind::Fold { fold: 3, of: 10 }] {
        let split = kind.apply(&data, 4).unwrap();
        assert!(split.parts().iter().flat_map(|part| part.1).copied().sorted().eq(0..700), "{kind}");
        assert_eq!([split.valid.len(), split.test.len()], [70, 70], "{kind}");
        assert!(keys_stay_on_one_side(&split, &molecules), "{kind}");
        assert_eq!(kind.to_string().parse(), Ok(kind));
    }
    assert!(keys_stay_on_one_side(
        &SplitKind::Scaffold.apply(&data, 4).unwrap(),
        &data.scaffold_groups().unwrap()
    ));
}

#[test]
fn the_order_of_the_rows_does_not_change_a_scaffold_split() {
    let tested = |smiles: Vec<String>| {
        let split = SplitKind::Scaffold.apply(&read(&smiles.join("\n")), 0).unwrap();
        split.test.iter().map(|&graph| smiles[graph].clone()).sorted().collect_vec()
    };
    assert_eq!(tested(synthetic_smiles()), tested(synthetic_smiles().into_iter().rev().collect()));
}

#[test]
fn the_paper_split_takes_large_groups_first_and_later_rows_on_a_tie() {
    let keys = ["a", "x", "b", "a", "y", "b", "a", "z", "b", "a"].map(String::from);
    let split = groups::largest_first(&keys).sorted();
    assert_eq!(split, Split { train: vec![0, 2, 3, 5, 6, 7, 8, 9], valid: vec![4], test: vec![1] });
}

#[test]
fn a_few_large_scaffolds_still_fill_every_set() {
    let keys = (0..100).map(|graph| graph / 20).collect_vec();
    assert_eq!(groups::balanced(&keys, 0).parts().map(|part| part.1.len()), [60, 20, 20]);
}

#[test]
fn every_graph_is_tested_in_exactly_one_fold() {
    let data = read(&synthetic_smiles()[..23].join("\n"));
    assert!(k_folds(&data, 5, 0).unwrap().into_iter().flat_map(|split| split.test).sorted().eq(0..23));
    assert!(k_folds(&data, 2, 0).is_err() && SplitKind::Fold { fold: 0, of: 5 }.apply(&data, 0).is_err());
}

#[test]
fn stratified_folds_share_out_each_class() {
    let classes = (0..103).map(|index| usize::from(index % 4 == 0)).collect_vec();
    let folds = stratified_folds(&classes, 10, 1);
    assert!(folds.iter().flatten().copied().sorted().eq(0..103));
    for fold in &folds {
        let rare = fold.iter().filter(|&&index| classes[index] == 1).count();
        assert!((10..=11).contains(&fold.len()) && (2..=3).contains(&rare));
    }
    assert_ne!(folds, stratified_folds(&classes, 10, 2));
}

#[test]
fn a_split_column_is_checked() {
    let apply = |table: &str| SplitKind::Column("set".into()).apply(&read(table), 0);
    let fault = |table: &str| apply(table).unwrap_err().to_string();
    assert!(fault("smiles,set\nCCO,train\nCCN,tset\n").contains("in.csv:3"));
    assert!(fault("smiles,set\nCCO,train\nOCC,test\n").contains("also on line 2"));
    let split = apply("smiles,set\nC,train\nCC,train\nCCC,train\nCCO,test\n").unwrap();
    assert_eq!((split.train.len(), split.valid.len(), split.test), (2, 1, vec![3]));
}
