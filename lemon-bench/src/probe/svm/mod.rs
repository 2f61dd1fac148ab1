//! The unsupervised protocol's classifier: a C-SVM whose C is chosen by inner cross-validation.
//!
//! It follows scikit-learn's `GridSearchCV(SVC(), {"C": ...}, cv=5)`, except that the inner folds
//! share the `gamma` of their outer fold, so that each outer fold needs one kernel matrix.

mod rbf;
mod smo;
mod solver;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use lemon_core::{Error, Matrix, Result};
use rayon::prelude::*;

use self::solver::Solver;
use crate::metrics::Metric;
use crate::results::Scores;
use crate::statistics::mean;

/// The values of C that are tried. Ties go to the smallest.
pub const C_GRID: [f64; 7] = [1e-3, 1e-2, 1e-1, 1.0, 1e1, 1e2, 1e3];
/// The most graphs that a dense kernel matrix is built for: 3.6 GB at this size.
pub const MAX_GRAPHS: usize = 30_000;
const INNER_FOLDS: usize = 5;
/// Outer folds run side by side as long as their kernels hold no more numbers than this.
const KERNEL_BUDGET: usize = 1 << 28;

/// What the SVM sees of the graphs.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    /// A row per graph, compared by an RBF kernel with `gamma = 1 / (columns * variance)`.
    Embeddings(&'a Matrix),
    /// A symmetric matrix of similarities, best scaled to about 1, as [`crate::kernel`] gives.
    Kernel(&'a Matrix),
}

/// What one outer fold found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fold {
    /// The accuracy on its test rows.
    pub test: f64,
    /// The mean accuracy of the inner folds at the chosen C.
    pub validation: f64,
    /// The chosen C.
    pub c: f64,
}

/// Scores each of `test_folds` with an SVM trained on all other rows. `classes` has an index per
/// graph; more than two classes are told apart by one-against-one votes.
///
/// The result does not depend on the number of threads.
pub fn cross_validate(input: Input, classes: &[usize], test_folds: &[Vec<usize>]) -> Result<Vec<Fold>> {
    check(input, classes.len(), test_folds)?;
    let evaluate = |fold: &(dyn Fn(&[usize], &[usize]) -> Fold + Sync)| {
        let groups = test_folds.chunks((KERNEL_BUDGET / classes.len().pow(2)).max(1));
        let one = |test: &Vec<usize>| fold(&complement(classes.len(), test), test);
        groups.flat_map(|group| group.par_iter().with_max_len(1).map(one).collect::<Vec<_>>()).collect()
    };
    Ok(match input {
        Input::Kernel(kernel) => evaluate(&|train, test| search(kernel, classes, train, test)),
        Input::Embeddings(points) => {
            let distances = rbf::squared_distances(points);
            evaluate(&|train, test| search(&rbf::kernel(points, &distances, train), classes, train, test))
        }
    })
}

/// The folds of [`cross_validate`] as the scores of a record.
pub fn scores(folds: &[Fold]) -> Scores {
    let (tests, validation_folds): (Vec<_>, Vec<_>) =
        folds.iter().map(|fold| (fold.test, fold.validation)).unzip();
    let headline = Scores::new(Metric::Accuracy, mean(tests.iter().copied()).unwrap_or(0.0));
    Scores { validation: mean(validation_folds.iter().copied()), folds: tests, validation_folds, ..headline }
}

/// Refuses a set whose kernel matrix would not fit in memory. Call it before any long work.
pub fn check_size(graphs: usize) -> Result<()> {
    if graphs > MAX_GRAPHS {
        return Err(Error::unsuitable(format!(
            "the SVM takes at most {MAX_GRAPHS} graphs, and this set has {graphs}"
        )));
    }
    Ok(())
}

fn check(input: Input, graphs: usize, test_folds: &[Vec<usize>]) -> Result<()> {
    check_size(graphs)?;
    let (Input::Embeddings(matrix) | Input::Kernel(matrix)) = input;
    if matrix.rows() != graphs || (matches!(input, Input::Kernel(_)) && matrix.cols() != graphs) {
        let detail = format!("a {} x {} matrix does not fit {graphs} graphs", matrix.rows(), matrix.cols());
        return Err(Error::Shape { op: "SVM", detail });
    }
    // Squares of anything larger overflow.
    if let Some(value) = matrix.values().iter().find(|value| value.is_nan() || value.abs() > 1e15) {
        return Err(Error::unsuitable(format!(
            "the SVM's input holds {value:e}; training may have diverged"
        )));
    }
    let usable = |test: &Vec<usize>| {
        !test.is_empty() && test.iter().all(|&row| row < graphs) && test.len() + INNER_FOLDS <= graphs
    };
    if test_folds.is_empty() || !test_folds.iter().all(usable) {
        return Err(Error::unsuitable(format!(
            "each fold needs some of the {graphs} graphs to test the SVM, and {INNER_FOLDS} others to train it"
        )));
    }
    Ok(())
}

fn complement(count: usize, rows: &[usize]) -> Vec<usize> {
    let mut kept = vec![true; count];
    rows.iter().for_each(|&row| kept[row] = false);
    kept.into_iter().positions(|kept| kept).collect()
}

fn search(kernel: &Matrix, classes: &[usize], train: &[usize], test: &[usize]) -> Fold {
    let parts = inner_folds(classes, train);
    let inner = parts.par_iter().with_max_len(1).map(|held_out| {
        let rest = train.iter().copied().filter(|row| held_out.binary_search(row).is_err()).collect_vec();
        accuracies(kernel, classes, &rest, held_out, &C_GRID)
    });
    let inner: Vec<Vec<f64>> = inner.collect();
    let means =
        (0..C_GRID.len()).map(|at| inner.iter().map(|fold| fold[at]).sum::<f64>() / inner.len() as f64);
    // The margin keeps rounding in the mean from breaking a tie.
    let (best, validation) =
        means.enumerate().fold((0, -1.0), |best, next| if next.1 > best.1 + 1e-12 { next } else { best });
    Fold {
        test: accuracies(kernel, classes, train, test, &C_GRID[..=best])[best],
        validation,
        c: C_GRID[best],
    }
}

/// Stratified and unshuffled: each class is cut into consecutive runs, as scikit-learn does.
fn inner_folds(classes: &[usize], train: &[usize]) -> [Vec<usize>; INNER_FOLDS] {
    let mut folds: [Vec<usize>; INNER_FOLDS] = Default::default();
    let mut turns = (0..INNER_FOLDS).cycle();
    for class in train.iter().map(|&row| classes[row]).unique() {
        let rows = train.iter().filter(|&&row| classes[row] == class).collect_vec();
        turns.by_ref().take(rows.len()).sorted().zip(rows).for_each(|(fold, &row)| folds[fold].push(row));
    }
    folds.iter_mut().for_each(|fold| fold.sort_unstable());
    folds
}

/// The accuracy on `test` at each C of a rising `path`.
fn accuracies(kernel: &Matrix, classes: &[usize], train: &[usize], test: &[usize], path: &[f64]) -> Vec<f64> {
    let present = train.iter().map(|&row| classes[row]).sorted().dedup().collect_vec();
    let mut votes = vec![vec![vec![0_u32; present.len()]; test.len()]; path.len()];
    for (first, second) in (0..present.len()).tuple_combinations() {
        let mut signs = vec![0.0; classes.len()];
        for &row in train {
            signs[row] =
                f64::from(classes[row] == present[first]) - f64::from(classes[row] == present[second]);
        }
        let mut solver = Solver::new(kernel, signs);
        for (&c, votes) in path.iter().zip(&mut votes) {
            solver.solve(c);
            for (decision, votes) in solver.decisions(test).zip(votes) {
                votes[if decision > 0.0 { first } else { second }] += 1;
            }
        }
    }
    let winner = |votes: &[u32]| votes.iter().position_min_by(|a, b| b.cmp(a)).map(|at| present[at]);
    let right = |votes: &[Vec<u32>]| {
        votes.iter().zip(test).filter(|&(v, &row)| winner(v) == Some(classes[row])).count()
    };
    votes.iter().map(|votes| right(votes) as f64 / test.len() as f64).collect()
}
