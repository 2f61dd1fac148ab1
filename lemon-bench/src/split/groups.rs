//! Splits that keep the graphs with one key together.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use lemon_core::random::{Seed, SliceRandom};

use super::Split;

/// The graphs of each key. They come in the order of the keys, so that the order of a file's rows does not matter.
pub(super) fn grouped<K: Ord>(keys: &[K]) -> Vec<Vec<usize>> {
    let mut groups = BTreeMap::<&K, Vec<usize>>::new();
    keys.iter().enumerate().for_each(|(graph, key)| groups.entry(key).or_default().push(graph));
    groups.into_values().collect()
}

/// The rule of Hu et al.: from the largest group down, each goes to the first set that it fits in.
pub(super) fn largest_first(keys: &[String]) -> Split {
    let (mut split, total) = (Split::default(), keys.len() as f64);
    for group in grouped(keys).into_iter().sorted_by_key(|group| Reverse((group.len(), group[0]))) {
        let with_train = split.train.len() + group.len();
        if with_train as f64 <= 0.8 * total {
            split.train.extend(group);
        } else if (with_train + split.valid.len()) as f64 <= 0.9 * total {
            split.valid.extend(group);
        } else {
            split.test.extend(group);
        }
    }
    split
}

/// Fills the test set and then the validation set with random groups, none over half a set's size.
pub(super) fn balanced(keys: &[u64], seed: u64) -> Split {
    let mut groups = grouped(keys);
    groups.shuffle(&mut Seed::new(seed).named("split").stream());
    let size = ((keys.len() + 5) / 10).max(1);
    let mut held_out = [Vec::new(), Vec::new()];
    groups.retain(|group| {
        let is_small = group.len() <= (size / 2).max(1);
        let part = held_out.iter_mut().find(|part| is_small && part.len() + group.len() <= size);
        part.map(|part| part.extend(group)).is_none()
    });
    // Where small groups are too few, the smallest of the others make up for it while a third is left to train.
    groups.sort_by_key(|group| Reverse(group.len()));
    let mut training: usize = groups.iter().map(Vec::len).sum();
    for part in &mut held_out {
        while 2 * part.len() < size
            && let Some(group) = groups.pop_if(|group| 3 * (training - group.len()) >= keys.len())
        {
            training -= group.len();
            part.extend(group);
        }
    }
    let [test, valid] = held_out;
    Split { train: groups.concat(), valid, test }
}
