use lemon_core::data::{Label, Task};

use super::*;
use crate::metrics::Metric;

/// 600 rows of 36 sparse counts and a noisy function of them, from integer arithmetic, so that
/// scikit-learn was given the same numbers.
fn molecules() -> (Counts, Vec<f32>) {
    let draw = |at: usize| (at * at * 7919 + at * 104_729) % 100_003;
    let count = |row: usize, feature: usize| (draw(row * 37 + feature) % 10).saturating_sub(6) as f32;
    let row = |row| {
        (0..36).map(move |feature| (feature as u32 * 50, count(row, feature))).filter(|entry| entry.1 > 0.0)
    };
    let value = |row| {
        count(row, 0) + count(row, 1) * count(row, 2).min(1.0) - count(row, 3)
            + (draw(row * 37 + 36) % 4) as f32 / 2.0
    };
    ((0..600).map(row).collect(), (0..600).map(value).collect())
}

/// A regression, a binary task with a third of its labels missing, and three classes.
fn targets(values: &[f32]) -> Targets {
    let names = |names: &str| names.chars().map(String::from).collect_vec();
    let kinds = [
        TaskKind::Regression,
        TaskKind::Binary(["0".into(), "1".into()]),
        TaskKind::MultiClass(names("abc")),
    ];
    let labels = values.iter().enumerate().flat_map(|(row, &value)| {
        let binary = if row % 3 == 0 { Label::Missing } else { Label::Exact(f32::from(value > 1.0)) };
        [Label::Exact(value), binary, Label::Exact(f32::from(value > 0.0) + f32::from(value > 1.5))]
    });
    Targets::new(kinds.map(|kind| Task { name: "y".into(), kind }).to_vec(), labels.collect()).unwrap()
}

fn predict(trees: usize, counts: &Counts, targets: &Targets, seed: u64) -> Result<Matrix> {
    let (train, test) = ((0..300).collect_vec(), (300..600).collect_vec());
    RandomForest { trees }.fit_predict(counts, targets, &train, &test, Seed::new(seed))
}

#[test]
fn scores_lie_within_the_spread_of_scikit_learn() {
    let (counts, values) = molecules();
    let (predictions, test) = (predict(100, &counts, &targets(&values), 0).unwrap(), targets(&values[300..]));
    // The mean and standard deviation of its default forests over 20 seeds.
    for (task, metric, mean, sd) in [
        (0, Metric::Rmse, 0.6934, 0.0072),
        (1, Metric::RocAuc, 0.8682, 0.0097),
        (2, Metric::RocAuc, 0.8696, 0.0066),
    ] {
        let score = metric.score(&test, &predictions).unwrap().per_task[task].unwrap();
        assert!((score - mean).abs() < 3.0 * sd, "task {task}: {score} against {mean} ± {sd}");
    }
}

#[test]
fn the_seed_matters_and_threads_and_test_labels_do_not() {
    let (counts, mut values) = molecules();
    let run = |threads, values: &[f32], seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| predict(8, &counts, &targets(values), seed).unwrap())
    };
    let first = run(1, &values, 0);
    assert_ne!(first, run(1, &values, 1));
    values[300..].fill(9.0);
    assert_eq!(first, run(3, &values, 0));
}

#[test]
fn rows_without_features_get_the_mean_and_bad_counts_are_refused() {
    let values = (0..600).map(|row| (row % 2) as f32).collect_vec();
    let same = |row: &[(u32, f32)]| (0..600).map(|_| row.to_vec()).collect();
    assert!((predict(50, &same(&[]), &targets(&values), 0).unwrap().row(0)[0] - 0.5).abs() < 0.02);
    assert!(predict(1, &same(&[(2, 1.0), (1, 1.0)]), &targets(&values), 0).is_err());
}

#[test]
fn fingerprints_count_each_atom_environment() {
    let of = |smiles: &str| fingerprints(Morgan::default(), &[smiles.to_owned()]);
    // Benzene has one kind of environment at each of three radii.
    assert_eq!(of("c1ccccc1").unwrap()[0].iter().map(|entry| entry.1).collect_vec(), [6.0; 3]);
    assert!(of("C1CC").unwrap_err().to_string().starts_with("C1CC: "));
}
