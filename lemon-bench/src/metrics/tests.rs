use lemon_core::data::Label::{self, AtLeast, AtMost, Exact, Missing};

use super::Metric::*;
use super::*;

fn binary() -> TaskKind {
    TaskKind::Binary(["0".into(), "1".into()])
}

fn three_classes() -> TaskKind {
    TaskKind::MultiClass(vec!["a".into(), "b".into(), "c".into()])
}

fn case(kinds: &[TaskKind], labels: &[Label], predictions: &[f32]) -> (Targets, Matrix) {
    let tasks = kinds.iter().map(|kind| Task { name: "y".into(), kind: kind.clone() }).collect();
    let targets = Targets::new(tasks, labels.to_vec()).unwrap();
    let matrix = Matrix::new(targets.len(), predictions.len() / targets.len(), predictions.to_vec());
    (targets, matrix)
}

#[track_caller]
fn assert_scores((targets, predictions): &(Targets, Matrix), metrics: [Metric; 3], expected: [f64; 3]) {
    for (metric, expected) in metrics.into_iter().zip(expected) {
        let value = metric.score(targets, predictions).unwrap().value;
        assert!((value - expected).abs() < 1e-7, "{metric}: {value} is not {expected}");
    }
}

#[test]
fn binary_scores_with_ties_match_scikit_learn() {
    let labels = [0., 1., 1., 0., 1., 0., 0., 1., 1., 0.];
    let scores = [0.1, 0.4, 0.4, 0.4, 0.9, 0.9, 0.2, 0.6, 0.5, 0.05];
    assert_scores(
        &case(&[binary()], &labels.map(Exact), &scores),
        [RocAuc, PrAuc, Accuracy],
        [0.78, 0.66904762, 0.6],
    );

    let curve = roc_curve(scores.into_iter().zip(labels.map(|label| label == 1.0))).unwrap();
    assert_eq!(
        curve,
        [[0., 0.], [0.2, 0.2], [0.2, 0.4], [0.2, 0.6], [0.4, 1.], [0.6, 1.], [0.8, 1.], [1., 1.]]
    );
}

#[test]
fn multi_class_scores_match_scikit_learn() {
    let rows = [
        [0.5, 0.3, 0.2],
        [0.4, 0.4, 0.2],
        [0.1, 0.2, 0.7],
        [0.5, 0.3, 0.2],
        [0.2, 0.5, 0.3],
        [0.2, 0.3, 0.5],
    ];
    let case = case(&[three_classes()], &[0., 1., 2., 2., 1., 0.].map(Exact), rows.as_flattened());
    assert_scores(&case, [RocAuc, PrAuc, Accuracy], [0.75, 0.70555556, 0.5]);
}

#[test]
fn regression_scores_match_scikit_learn() {
    let case = case(&[TaskKind::Regression], &[3., -0.5, 2., 7.].map(Exact), &[2.5, 0., 2., 8.]);
    assert_scores(&case, [Rmse, Mae, R2], [0.61237244, 0.5, 0.94860814]);
}

#[test]
fn a_prediction_on_the_right_side_of_a_bound_has_no_error() {
    let labels = [AtLeast(10.), AtLeast(10.), AtMost(2.), AtMost(2.), Missing];
    let case = case(&[TaskKind::Regression], &labels, &[50., 7., -9., 6., 1e6]);
    assert_scores(&case, [Rmse, Mae, R2], [2.5, 1.75, 1.0 - 6.25 / 16.0]);
}

#[test]
fn blanks_are_not_zeros_and_one_class_is_not_scored() {
    let labels = [Exact(0.), Exact(0.), Exact(1.), Exact(0.), Missing, Exact(0.), Exact(1.), Missing];
    let (targets, predictions) = case(&[binary(), binary()], &labels, &[0.1, 0., 0.9, 0., 0.5, 0., 0.8, 0.]);
    let score = RocAuc.score(&targets, &predictions).unwrap();
    assert_eq!(score, Score { value: 1.0, scored: 1, tasks: 2, per_task: vec![Some(1.0), None] });
    assert_eq!(format!("{score:.1}"), "1.0 (1 of 2 tasks scored)");

    let error = RocAuc.score(&targets.select([1, 3]), &predictions.select(&[1, 3])).unwrap_err();
    assert!(error.to_string().contains("at least two classes"), "{error}");
}

#[test]
fn each_metric_reads_its_own_columns_of_mixed_tasks() {
    let (targets, predictions) = case(
        &[three_classes(), TaskKind::Regression, binary()],
        &[0., 1., 1., 2., 5., 0.].map(Exact),
        &[0.8, 0.1, 0.1, 2.0, 0.2, 0.1, 0.1, 0.8, 4.0, 0.7],
    );
    assert_eq!(Metric::default_for(targets.tasks()), RocAuc);
    assert_eq!(RocAuc.score(&targets, &predictions).unwrap().per_task, [Some(1.0), None, Some(0.0)]);
    assert_eq!(Rmse.score(&targets, &predictions).unwrap().per_task, [None, Some(1.0), None]);
    assert_eq!(criterion(&targets, &predictions).unwrap(), (1.0 + 0.5 + 0.0) / 3.0);
}

#[test]
fn the_criterion_still_ranks_epochs_when_validation_has_one_class() {
    let rate = |labels: [Label; 2], probability| {
        let (targets, predictions) = case(&[binary()], &labels, &[probability; 2]);
        criterion(&targets, &predictions)
    };
    assert!(rate([Exact(1.); 2], 0.9).unwrap() > rate([Exact(1.); 2], 0.6).unwrap());
    assert!(rate([Missing; 2], 0.9).is_err());
}

#[test]
fn broken_predictions_are_refused() {
    for predictions in [&[0.1, f32::NAN][..], &[0.1, 0.2, 0.3, 0.4]] {
        let (targets, predictions) = case(&[binary()], &[Exact(0.), Exact(1.)], predictions);
        assert!(RocAuc.score(&targets, &predictions).is_err());
    }
}
