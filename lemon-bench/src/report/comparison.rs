//! Arranges records as rows of methods and columns of data sets.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use crate::metrics::Metric;
use crate::results::{Protocol, Record, Scores};
use crate::statistics::{Summary, mean};

/// A score for each seed.
pub(super) type BySeed = BTreeMap<u64, f64>;

/// The scored records of one protocol and metric.
pub(super) struct Comparison<'a> {
    pub protocol: Protocol,
    pub metric: Metric,
    pub datasets: Vec<&'a str>,
    /// Every record, also those of grid points that lost on validation.
    pub records: Vec<&'a Record>,
    /// The records that stand for each method.
    pub rows: IndexMap<String, Vec<&'a Record>>,
}

/// How one row differs from another, seed by seed.
pub(super) struct Difference {
    pub name: String,
    /// For each data set and then, where [`Comparison::has_average`], for their average.
    pub columns: Vec<Option<Summary>>,
}

impl<'a> Comparison<'a> {
    pub fn all(records: &'a [Record]) -> Vec<Self> {
        let scored = records
            .iter()
            .filter_map(|record| Some(((record.cell.protocol, record.scores()?.metric), record)));
        let comparisons = grouped(scored).into_iter().map(|((protocol, metric), records)| {
            let winners =
                records.iter().filter(|record| record.choice.as_ref().is_none_or(|choice| choice.chosen));
            let rows = grouped(winners.map(|&record| (row_name(record), record)));
            let datasets: IndexSet<_> = records.iter().map(|record| record.cell.dataset.as_str()).collect();
            Self { protocol, metric, datasets: datasets.into_iter().collect(), records, rows }
        });
        comparisons.collect()
    }

    pub fn title(&self) -> String {
        format!("{}: {}", self.protocol, self.unit())
    }

    pub fn unit(&self) -> String {
        format!("{}{}", self.metric, if self.metric.is_share() { " (%)" } else { "" })
    }

    /// A score in the unit that tables and plots show.
    pub fn scaled(&self, value: f64) -> f64 {
        if self.metric.is_share() { 100.0 * value } else { value }
    }

    pub fn decimals(&self) -> usize {
        if self.metric.is_share() { 2 } else { 3 }
    }

    /// Errors are in each data set's own units, so only shares are averaged.
    pub fn has_average(&self) -> bool {
        self.metric.is_share() && self.datasets.len() > 1
    }

    /// The headline scores of a row on each data set. Folds that different grid points won are joined.
    pub fn headline(&self, row: &[&Record]) -> Vec<BySeed> {
        self.by_seed(row, |winners| {
            let won = winners.iter().filter_map(|record| Some((record.choice.as_ref()?, record.scores()?)));
            let folds = won
                .flat_map(|(choice, scores)| choice.folds.iter().filter_map(|&fold| scores.folds.get(fold)));
            mean(folds.copied()).or_else(|| Some(winners.last()?.scores()?.test))
        })
    }

    /// Another score of a row on each data set, for the seeds where one cell stands for the row.
    pub fn other(&self, row: &[&Record], score: fn(&Scores) -> Option<f64>) -> Vec<BySeed> {
        self.by_seed(row, |winners| score(winners.iter().exactly_one().ok()?.scores()?))
    }

    /// Every pair of up to four rows; with more, the first against each of the others.
    pub fn differences(&self) -> Vec<Difference> {
        let rows = self.rows.iter().map(|(name, row)| (name, self.headline(row))).collect_vec();
        let pairs = rows.iter().tuple_combinations().take(if rows.len() <= 4 { 6 } else { rows.len() - 1 });
        let differences = pairs.map(|((first, ours), (second, theirs))| {
            let subtract = |(ours, theirs): (&BySeed, &BySeed)| -> BySeed {
                ours.iter().filter_map(|(&seed, value)| Some((seed, value - theirs.get(&seed)?))).collect()
            };
            let mut columns = ours.iter().zip(theirs).map(subtract).collect_vec();
            if self.has_average() {
                let average = |&seed: &u64| {
                    let values: Option<Vec<f64>> =
                        columns.iter().map(|column| column.get(&seed).copied()).collect();
                    Some((seed, mean(values?)?))
                };
                columns.push(columns[0].keys().filter_map(average).collect());
            }
            Difference {
                name: format!("{first} minus {second}"),
                columns: columns.iter().map(summary).collect(),
            }
        });
        differences.collect()
    }

    fn by_seed(&self, row: &[&Record], score: impl Fn(&[&Record]) -> Option<f64>) -> Vec<BySeed> {
        let column = |dataset: &&str| {
            let seeds = grouped(on_dataset(row, dataset).map(|record| (record.cell.seed, record)));
            seeds.into_iter().filter_map(|(seed, winners)| Some((seed, score(&winners)?))).collect()
        };
        self.datasets.iter().map(column).collect()
    }
}

pub(super) fn summary(scores: &BySeed) -> Option<Summary> {
    Summary::of(scores.values().copied())
}

pub(super) fn on_dataset<'a>(
    records: &[&'a Record],
    dataset: &str,
) -> impl Iterator<Item = &'a Record> + Clone {
    records.iter().copied().filter(move |record| record.cell.dataset == dataset)
}

/// The values of each key, both in the order in which they first appear.
pub(super) fn grouped<K: std::hash::Hash + Eq, V>(
    pairs: impl Iterator<Item = (K, V)>,
) -> IndexMap<K, Vec<V>> {
    let mut groups: IndexMap<K, Vec<V>> = IndexMap::new();
    pairs.for_each(|(key, value)| groups.entry(key).or_default().push(value));
    groups
}

fn row_name(record: &Record) -> String {
    record.cell.variant(record.choice.as_ref().map_or(&[], |choice| &choice.axes))
}
