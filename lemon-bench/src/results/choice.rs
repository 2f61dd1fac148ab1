use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Record;
use crate::statistics::Summary;

/// A cell's part in picking the best point of some grid axes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    /// The axes picked on validation scores.
    pub axes: Vec<String>,
    /// Whether this cell's point won, in any fold if there are folds. Only winners enter the main tables.
    pub chosen: bool,
    /// The folds that it won. Empty with a single split.
    pub folds: Vec<usize>,
}

/// Marks the best point of `axes` for each method, data set and point of the other axes. Test
/// scores are not read, ties go to the first point, and records with none of `axes` are left alone.
///
/// With a single split the best mean validation score over seeds wins, and a point that lost seeds
/// to failures yields to one that has more. With folds, one fold's validation rows are another's
/// test rows, so each seed and fold chooses for itself and tables join the winning folds.
pub fn choose_best(records: &mut [Record], axes: &[String]) {
    let mut contests: IndexMap<_, Vec<&mut Record>> = IndexMap::new();
    for record in records {
        let (cell, axes) = (&record.cell, axes.iter().filter(|&axis| record.cell.axes.contains_key(axis)));
        let axes = axes.cloned().collect_vec();
        if !axes.is_empty() {
            let contest = (cell.protocol, cell.variant(&axes), cell.dataset.clone());
            record.choice = Some(Choice { axes, chosen: false, folds: Vec::new() });
            contests.entry(contest).or_default().push(record);
        }
    }
    for mut rivals in contests.into_values() {
        let winners = match winners_by_fold(&rivals) {
            winners if winners.is_empty() => winners_by_mean(&rivals),
            winners => winners,
        };
        if winners.is_empty() {
            // With no validation score there is no contest, and every point stays in the tables.
            rivals.iter_mut().for_each(|record| record.choice = None);
        }
        for (winner, fold) in winners {
            if let Some(choice) = &mut rivals[winner].choice {
                choice.chosen = true;
                choice.folds.extend(fold);
            }
        }
    }
}

/// Positions among the rivals, each with the fold that it won.
type Winners = Vec<(usize, Option<usize>)>;

fn winners_by_fold(rivals: &[&mut Record]) -> Winners {
    let mut best = IndexMap::new();
    for (index, record) in rivals.iter().enumerate() {
        let Some(scores) = record.scores() else { continue };
        for (fold, &validation) in scores.validation_folds.iter().enumerate() {
            let entrant = (scores.metric.merit(validation), index);
            let leader = best.entry((record.cell.seed, fold)).or_insert(entrant);
            if entrant.0 > leader.0 {
                *leader = entrant;
            }
        }
    }
    best.into_iter().map(|((_, fold), (_, index))| (index, Some(fold))).collect()
}

fn winners_by_mean(rivals: &[&mut Record]) -> Winners {
    let rated = rivals.iter().map(|record| record.cell.variant(&[])).unique().filter_map(|point| {
        let seeds = rivals.iter().positions(|record| record.cell.variant(&[]) == point).collect_vec();
        let scores = seeds.iter().filter_map(|&index| rivals[index].scores());
        let merit = Summary::of(scores.filter_map(|scores| Some(scores.metric.merit(scores.validation?))))?;
        Some((seeds, merit))
    });
    let best = rated.min_by(|(_, a), (_, b)| b.count.cmp(&a.count).then(b.mean.total_cmp(&a.mean)));
    best.into_iter().flat_map(|(seeds, _)| seeds).map(|index| (index, None)).collect()
}
