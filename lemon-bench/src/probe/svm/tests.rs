use super::*;

/// Overlapping classes from integer arithmetic, so that scikit-learn was given the same numbers.
fn blobs(rows: usize, class_count: usize) -> (Matrix, Vec<usize>, Vec<Vec<usize>>) {
    let classes = (0..rows).map(|row| (row * row / 7 + row) % class_count).collect_vec();
    let value = |at: usize| {
        let noise = (at * at * 7919 + at * 104_729) % 1009;
        noise as f32 / 256.0 + if at % 4 == classes[at / 4] { 1.5 } else { 0.0 }
    };
    let points = Matrix::new(rows, 4, (0..rows * 4).map(value).collect());
    (points, classes, (0..3).map(|fold| (fold..rows).step_by(3).collect()).collect())
}

#[track_caller]
fn assert_folds(found: &[Fold], expected: [[f64; 3]; 3]) {
    for (fold, [test, validation, c]) in found.iter().zip_eq(expected) {
        assert!(
            (fold.test - test).abs() + (fold.validation - validation).abs() < 1e-9 && fold.c == c,
            "{found:?}"
        );
    }
}

#[test]
fn embeddings_of_two_and_three_classes_match_scikit_learn() {
    for (class_count, expected) in [
        (2, [[0.84, 0.89, 100.0], [0.92, 0.88, 100.0], [0.98, 0.87, 1000.0]]),
        (3, [[0.7, 0.63, 10.0], [0.58, 0.7, 1.0], [0.58, 0.67, 1.0]]),
    ] {
        let (points, classes, folds) = blobs(150, class_count);
        assert_folds(&cross_validate(Input::Embeddings(&points), &classes, &folds).unwrap(), expected);
    }
}

#[test]
fn a_precomputed_kernel_matches_scikit_learn() {
    let (points, classes, folds) = blobs(150, 2);
    let distances = rbf::squared_distances(&points);
    let kernel =
        Matrix::new(150, 150, distances.values().iter().map(|distance| 1.0 / (1.0 + distance)).collect());
    assert_folds(
        &cross_validate(Input::Kernel(&kernel), &classes, &folds).unwrap(),
        [[0.9, 0.95, 10.0], [0.98, 0.88, 10.0], [0.98, 0.92, 10.0]],
    );
}

#[test]
fn warm_started_decisions_match_scikit_learn() {
    let (points, classes, _) = blobs(150, 2);
    let kernel = rbf::kernel(&points, &rbf::squared_distances(&points), &(4..150).collect_vec());
    let signs = (0..150).map(|row| if row < 4 { 0.0 } else { classes[row] as f64 * 2.0 - 1.0 });
    let mut solver = Solver::new(&kernel, signs.collect());
    for (c, expected) in [
        (0.1, [-0.5518, -1.067, -1.0357, -1.0338]),
        (1.0, [0.8008, -1.1291, -1.0366, -0.9982]),
        (10.0, [0.0577, 0.0184, -1.0491, -0.3518]),
        (100.0, [-0.1861, 1.1329, -1.0482, 0.1719]),
    ] {
        solver.solve(c);
        for (found, expected) in solver.decisions(&[0, 1, 2, 3]).zip(expected) {
            assert!((found - expected).abs() < 5e-3, "C = {c}: {found} is not {expected}");
        }
    }
}

#[test]
fn threads_do_not_change_the_result() {
    let (points, classes, folds) = blobs(120, 3);
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| cross_validate(Input::Embeddings(&points), &classes, &folds).unwrap())
    };
    assert_eq!(on(1), on(3));
}

#[test]
fn collapsed_embeddings_give_the_majority_class_and_the_smallest_c() {
    let classes = (0..40).map(|row| usize::from(row % 4 == 0)).collect_vec();
    let points = Matrix::new(40, 2, vec![3.0; 80]);
    let folds = cross_validate(Input::Embeddings(&points), &classes, &[(0..8).collect()]).unwrap();
    assert_eq!((folds[0].test, folds[0].c), (0.75, 1e-3));
}

#[test]
fn unusable_input_is_refused() {
    let (points, classes, folds) = blobs(30, 2);
    let error = |input, folds: &[Vec<usize>]| cross_validate(input, &classes, folds).unwrap_err().to_string();
    let diverged = Matrix::new(30, 1, vec![f32::NAN; 30]);
    assert!(error(Input::Embeddings(&diverged), &folds).contains("diverged"));
    assert!(error(Input::Kernel(&points), &folds).contains("30 x 4"));
    assert!(error(Input::Embeddings(&points), &[(0..28).collect()]).contains("5 others"));
}
