//! Split conformal intervals: a prediction, give or take an error that held-out rows seldom exceed.

use itertools::Itertools;
use lemon_core::data::{Targets, Task, TaskKind};

use super::HeldOut;

/// The share of new rows that an interval is to cover.
pub(super) const PERCENT: usize = 90;
/// The fewest errors that give an interval.
pub(super) const FEWEST_ROWS: usize = PERCENT.div_ceil(100 - PERCENT);

/// For each task, half the width of its interval. Classes have none.
pub(super) fn margins(targets: &Targets, valid: &HeldOut) -> Vec<Option<f32>> {
    let margin = |task| margin(errors(targets, valid, task).into_iter().flatten().collect());
    (0..targets.tasks().len()).map(margin).collect()
}

/// The network's absolute error on each row that has an exact value of the regression `task`.
pub(super) fn errors(targets: &Targets, held: &HeldOut, task: usize) -> Vec<Option<f32>> {
    if targets.tasks()[task].kind != TaskKind::Regression {
        return Vec::new();
    }
    let column = Task::columns(targets.tasks())[task].start;
    let error = |(at, &row): (usize, &usize)| {
        Some((targets.row(row)[task].exact()? - held.network.row(at)[column]).abs())
    };
    held.rows.iter().enumerate().map(error).collect()
}

/// A new error is as likely to take any of the `n + 1` ranks, so the rank is counted among those.
fn margin(errors: Vec<f32>) -> Option<f32> {
    let rank = ((errors.len() + 1) * PERCENT).div_ceil(100);
    errors.into_iter().sorted_by(f32::total_cmp).nth(rank - 1)
}

#[cfg(test)]
mod tests {
    use lemon_core::random::{Rng, Seed};

    use super::*;

    #[test]
    fn the_margin_is_the_finite_sample_rank() {
        let of_first = |count: usize| margin((1..=count).rev().map(|error| error as f32).collect());
        let margins = [0, FEWEST_ROWS - 1, FEWEST_ROWS, 19, 20, 100].map(of_first);
        assert_eq!(margins, [None, None, Some(9.0), Some(18.0), Some(19.0), Some(91.0)]);
    }

    #[test]
    fn nine_new_errors_in_ten_fall_within_it() {
        let mut stream = Seed::new(0).stream();
        let mut error = || stream.random::<f32>().powi(4);
        let covered =
            (0..10_000).filter(|_| margin((0..19).map(|_| error()).collect()) >= Some(error())).count();
        assert!((8_900..9_100).contains(&covered), "{covered}");
    }
}
