//! A random forest on sparse counts, such as Morgan fingerprints.

mod columns;
#[cfg(test)]
mod tests;
mod tree;

use itertools::Itertools;
use lemon_core::chem::Morgan;
use lemon_core::data::{Targets, TaskKind};
use lemon_core::progress::Progress;
use lemon_core::random::Seed;
use lemon_core::{Error, Matrix, Ragged, Result};
use rayon::prelude::*;

use self::columns::Columns;
use self::tree::{Problem, Tree};

/// For each graph, its features that are not zero as `(feature, count)`, in rising order of feature.
pub type Counts = Ragged<(u32, f32)>;

/// The count fingerprint of each molecule, such as those in a data set's `smiles`.
pub fn fingerprints(morgan: Morgan, smiles: &[String]) -> Result<Counts> {
    let rows =
        smiles.par_iter().map(|smiles| morgan.counts(smiles).map_err(|reason| Error::data(smiles, reason)));
    let rows = rows.collect::<Result<Vec<_>>>()?.into_iter();
    Ok(rows.map(|row| row.into_iter().map(|(feature, count)| (feature, count as f32))).collect())
}

/// A forest per task with scikit-learn's defaults: fully grown trees on bootstrap samples, split by
/// Gini impurity among the square root of the features, or by squared error among all of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RandomForest {
    /// The number of trees per task.
    pub trees: usize,
}

impl Default for RandomForest {
    fn default() -> Self {
        Self { trees: 100 }
    }
}

impl RandomForest {
    /// Learns from the rows `train` of `counts` and `targets`, and predicts the rows `query` in the
    /// layout that [`crate::metrics`] scores. No other row's label is read.
    ///
    /// Each task learns from the rows that have its label; a censored label counts as its bound.
    /// Trees are dropped as soon as they have voted, so hundreds of tasks need little memory. The
    /// result does not depend on the number of threads.
    pub fn fit_predict(
        &self,
        counts: &Counts,
        targets: &Targets,
        train: &[usize],
        query: &[usize],
        seed: Seed,
    ) -> Result<Matrix> {
        self.check(counts, targets, train.iter().chain(query))?;
        let columns = Columns::new(counts, train);
        let progress = Progress::new("random forest", Some((self.trees * targets.tasks().len()) as u64));
        let mut by_task = Vec::new();
        for (index, task) in targets.tasks().iter().enumerate() {
            let labels = train.iter().map(|&row| targets.row(row)[index].number()).collect_vec();
            if labels.iter().all(Option::is_none) {
                return Err(Error::unsuitable(format!("no training row has a label for `{}`", task.name)));
            }
            let problem = Problem::new(&columns, &task.kind, &labels);
            let votes = (0..self.trees).into_par_iter().map(|tree| {
                let tree = Tree::grow(&problem, seed.named("forest").at(index).at(tree).stream());
                progress.advance(1);
                query.iter().flat_map(|&row| tree.predict(&counts[row])).copied().collect_vec()
            });
            by_task.push(average(&votes.collect::<Vec<_>>()));
        }
        let widths = targets.tasks().iter().map(|task| &task.kind).map(TaskKind::outputs).collect_vec();
        let row = |row: usize| {
            by_task.iter().zip(&widths).flat_map(move |(task, &width)| &task[row * width..][..width])
        };
        Ok(Matrix::new(query.len(), widths.iter().sum(), (0..query.len()).flat_map(row).copied().collect()))
    }

    fn check<'a>(
        &self,
        counts: &Counts,
        targets: &Targets,
        mut rows: impl Iterator<Item = &'a usize>,
    ) -> Result<()> {
        let is_counts = |row: &[(u32, f32)]| {
            row.is_sorted_by(|a, b| a.0 < b.0)
                && row.iter().all(|&(_, count)| count > 0.0 && count.is_finite())
        };
        let fault = if self.trees == 0 {
            "at least one tree"
        } else if counts.len() != targets.len() || rows.any(|&row| row >= counts.len()) {
            "features and labels for every row"
        } else if !counts.iter().all(is_counts) {
            "positive counts in rising order of feature"
        } else {
            return Ok(());
        };
        Err(Error::unsuitable(format!("a random forest needs {fault}")))
    }
}

fn average(votes: &[Vec<f32>]) -> Vec<f32> {
    let mut sums = vec![0.0; votes[0].len()];
    for tree in votes {
        sums.iter_mut().zip(tree).for_each(|(sum, &vote)| *sum += f64::from(vote));
    }
    sums.into_iter().map(|sum| (sum / votes.len() as f64) as f32).collect()
}
