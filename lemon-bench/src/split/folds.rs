//! Cross-validation.

use std::cmp::Reverse;

use lemon_core::data::Dataset;
use lemon_core::random::{Seed, SliceRandom};
use lemon_core::{Error, Result};

use super::Split;
use super::groups::grouped;

/// Deals the indices of `classes` into `folds` sorted lists that differ by at most one, in size and in each class.
///
/// # Panics
/// If `folds` is 0 and `classes` is not empty.
pub fn stratified_folds(classes: &[usize], folds: usize, seed: u64) -> Vec<Vec<usize>> {
    let (mut dealt, mut stream) = (vec![Vec::new(); folds], Seed::new(seed).named("folds").stream());
    let mut members = grouped(classes);
    members.iter_mut().for_each(|class| class.shuffle(&mut stream));
    members.into_iter().flatten().enumerate().for_each(|(turn, index)| dealt[turn % folds].push(index));
    dealt.iter_mut().for_each(|fold| fold.sort_unstable());
    dealt
}

/// A split per fold of a random partition: that fold tests, the next validates, and the rest train.
///
/// Duplicate molecules share a fold.
pub fn k_folds(data: &Dataset, folds: usize, seed: u64) -> Result<Vec<Split>> {
    let mut groups = grouped(&data.identities());
    if !(3..=groups.len()).contains(&folds) {
        let most = groups.len();
        return Err(Error::data(
            &data.name,
            format!(
                "cannot make {folds} folds: it takes at least 3, and there are {most} different rows to fill them"
            ),
        ));
    }
    groups.shuffle(&mut Seed::new(seed).named("folds").stream());
    groups.sort_by_key(|group| Reverse(group.len()));
    let mut dealt = vec![Vec::new(); folds];
    for group in groups {
        dealt.iter_mut().min_by_key(|fold| fold.len()).expect("there are folds").extend(group);
    }
    let round = |test: usize| {
        let train = (2..folds).flat_map(|step| dealt[(test + step) % folds].iter().copied()).collect();
        Split { train, valid: dealt[(test + 1) % folds].clone(), test: dealt[test].clone() }.sorted()
    };
    Ok((0..folds).map(round).collect())
}
