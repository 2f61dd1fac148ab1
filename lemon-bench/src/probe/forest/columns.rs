use itertools::Itertools;
use lemon_core::Ragged;
use rustc_hash::FxHashMap;

use super::Counts;

/// One value that one feature takes.
pub(super) struct Bin {
    /// The feature's position among those that occur in training.
    pub column: u32,
    pub feature: u32,
    pub value: f32,
}

/// The training rows with each count replaced by its bin, readable by row and by column.
pub(super) struct Columns {
    /// Sorted by feature, then by value.
    pub bins: Vec<Bin>,
    /// The `(column, bin)` pairs of each row, in rising order.
    pub by_row: Ragged<(u32, u32)>,
    /// The `(row, bin)` pairs of each column.
    pub by_column: Ragged<(u32, u32)>,
}

impl Columns {
    pub fn new(counts: &Counts, train: &[usize]) -> Self {
        // The bits of positive numbers sort as the numbers do.
        let key = |&(feature, count): &(u32, f32)| (feature, count.to_bits());
        let mut ids: FxHashMap<_, u32> =
            train.iter().flat_map(|&row| &counts[row]).map(|e| (key(e), 0)).collect();
        let mut bins: Vec<Bin> = Vec::new();
        for (&(feature, bits), id) in ids.iter_mut().sorted_unstable() {
            *id = bins.len() as u32;
            let column = bins.last().map_or(0, |last| last.column + u32::from(last.feature != feature));
            bins.push(Bin { column, feature, value: f32::from_bits(bits) });
        }
        let binned = |entry: &(u32, f32)| (bins[ids[&key(entry)] as usize].column, ids[&key(entry)]);
        let by_row: Ragged<_> = train.iter().map(|&row| counts[row].iter().map(binned)).collect();
        let entries = by_row.iter().zip(0..).flat_map(|(entries, row)| {
            entries.iter().map(move |&(column, bin)| (column as usize, (row, bin)))
        });
        let by_column = Ragged::grouped(bins.last().map_or(0, |last| last.column as usize + 1), entries);
        Self { bins, by_row, by_column }
    }
}
