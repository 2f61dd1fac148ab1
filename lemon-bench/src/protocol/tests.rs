use itertools::Itertools;
use lemon_core::data::ReadOptions;
use lemon_core::spec::Rate;
use lemon_core::train::{Epoch, Evaluation};

use super::semi_supervised::summarise;
use super::*;
use crate::catalog::synthetic;

#[test]
fn each_fold_knows_a_tenth_of_the_other_folds_labels() {
    let data = Dataset::labelled(&synthetic(), &ReadOptions::default()).unwrap();
    let protocol = SemiSupervised { validation: Rate::new(0.2), ..SemiSupervised::default() };
    let (classes, splits) = protocol.splits(&data, 3).unwrap();
    let positives =
        |rows: &[usize]| rows.iter().map(|&row| classes[row] as f64).sum::<f64>() / rows.len() as f64;
    let all = (0..600).collect_vec();
    assert_eq!(splits.iter().flat_map(|split| split.test.clone()).sorted().collect_vec(), all);
    for split in &splits {
        let labelled = [&split.train[..], &split.valid].concat();
        assert!(labelled.len().abs_diff(54) <= 1 && split.valid.len().abs_diff(11) <= 1);
        assert!(labelled.iter().chain(&split.test).all_unique());
        assert!((positives(&labelled) - positives(&all)).abs() < 0.03);
    }
    assert_ne!(protocol.splits(&data, 4).unwrap().1, splits);
}

#[test]
fn the_semi_supervised_headline_is_not_the_best_test_epoch() {
    let fold = |tests: [f64; 3], valid: Option<[f64; 3]>| {
        let epoch = |at: usize| {
            let scores =
                [("test".into(), tests[at])].into_iter().chain(valid.map(|v| ("valid".into(), v[at])));
            Epoch {
                evaluation: Some(Evaluation { criterion: 0.0, scores: scores.collect() }),
                ..Epoch::default()
            }
        };
        History { epochs: (0..3).map(epoch).collect(), best_epoch: Some(0), ..History::default() }
    };
    let scores = |valid| {
        summarise(&[fold([0.25, 1.0, 0.5], valid), fold([0.5, 0.5, 0.75], valid)]).unwrap().scores.unwrap()
    };
    let (last, validated) = (scores(None), scores(Some([0.5, 0.25, 0.25])));
    assert_eq!((last.test, last.validation, last.best_on_test), (0.625, None, Some(0.75)));
    assert_eq!(
        (validated.test, validated.validation, validated.test_at_last_epoch),
        (0.375, Some(0.5), Some(0.625))
    );
}
