//! Which rows train and which are held out, checked before any training.

use std::fmt;
use std::num::NonZeroUsize;

use itertools::Itertools;
use lemon_core::data::{Dataset, Label, Targets, TaskKind};
use lemon_core::model::Ensemble;
use lemon_core::progress::note;
use lemon_core::{Error, Result};
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::split::{Split, SplitKind, k_folds};

/// What a [`Study`](super::Study) does, beyond what its method says.
#[derive(Clone, Debug, Serialize)]
pub struct Plan {
    /// How rows are held out.
    pub holdout: Holdout,
    /// The networks that are trained on each split.
    pub ensemble: NonZeroUsize,
    /// Whether a random forest on fingerprints is scored beside them. It needs molecules.
    pub forest: bool,
    /// Seeds the split and the first network. Each further network takes the next seed.
    pub seed: u64,
}

/// A way to hold rows out.
#[derive(Clone, Debug, Serialize)]
pub enum Holdout {
    /// One split.
    Split(SplitKind),
    /// Cross-validation over this many [folds](k_folds), so that every row is tested once.
    Folds(usize),
}

impl Holdout {
    /// The number of splits.
    pub fn rounds(&self) -> usize {
        if let Self::Folds(folds) = self { *folds } else { 1 }
    }
}

impl fmt::Display for Holdout {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Split(kind) => write!(out, "{kind} split"),
            Self::Folds(folds) => write!(out, "{folds}-fold cross-validation"),
        }
    }
}

impl Plan {
    /// The number of networks in all.
    pub fn networks(&self) -> usize {
        self.holdout.rounds().saturating_mul(self.ensemble.get())
    }

    /// The split of each round. It is an error if a round could not learn or the test rows could not be scored.
    pub(super) fn splits(
        &self,
        data: &Dataset,
        targets: &Targets,
        earlier: Option<&Ensemble>,
    ) -> Result<Vec<Split>> {
        let mut splits = match &self.holdout {
            Holdout::Split(kind) => vec![kind.apply(data, self.seed)?],
            Holdout::Folds(folds) => k_folds(data, *folds, self.seed)?,
        };
        if let Some(earlier) = earlier {
            hold_out_only_unseen(&mut splits, data, targets, earlier)?;
        }
        let refuse = |problem: &str| {
            let fix = "try --folds 5, --split random or another --seed, or add rows";
            Err(Error::data(&data.name, format!("with the {}, {problem}; {fix}", self.holdout)))
        };
        let tasks = || 0..targets.tasks().len();
        let labels = |rows: &[usize], task: usize| {
            rows.iter()
                .map(|&row| targets.row(row)[task])
                .filter(|&label| label != Label::Missing)
                .collect_vec()
        };
        for split in &splits {
            if let Some(task) = tasks().find(|&task| labels(&split.train, task).is_empty()) {
                return refuse(&format!("no training row has a value of `{}`", targets.tasks()[task].name));
            }
            if tasks().all(|task| labels(&split.train, task).iter().all_equal()) {
                return refuse("all training rows have the same label, so there is nothing to learn");
            }
            if tasks().all(|task| labels(&split.valid, task).is_empty()) {
                return refuse("no validation row has a label");
            }
        }
        let test = splits.iter().flat_map(|split| split.test.iter().copied()).collect_vec();
        let can_be_scored = |task: usize| match targets.tasks()[task].kind {
            TaskKind::Regression => !labels(&test, task).is_empty(),
            _ => !labels(&test, task).iter().all_equal(),
        };
        if !tasks().any(can_be_scored) {
            return refuse(&format!(
                "the {} test rows have one class or no labels, so they cannot be scored",
                test.len()
            ));
        }
        Ok(splits)
    }
}

/// A molecule whose label an earlier model has learnt would flatter the scores and the intervals,
/// so it trains. One that it knows only from other targets may stay: that is what transfer is.
fn hold_out_only_unseen(
    splits: &mut [Split],
    data: &Dataset,
    targets: &Targets,
    earlier: &Ensemble,
) -> Result<()> {
    let (learnt, identities): (FxHashSet<_>, _) = (earlier.learnt.iter().collect(), data.identities());
    let is_learnt = |row: &usize| learnt.contains(&identities[*row]);
    let held_out = splits.iter().flat_map(|split| split.valid.iter().chain(&split.test));
    let seen = held_out.filter(|row| is_learnt(row)).unique().count();
    let names = earlier.first().tasks().iter().map(|task| task.name.to_lowercase()).collect_vec();
    if seen == 0 {
        return Ok(());
    }
    let Some(shared) = targets.tasks().iter().find(|task| names.contains(&task.name.to_lowercase())) else {
        note(format_args!(
            "the starting model was trained on {seen} of the held-out molecules, under other targets"
        ));
        return Ok(());
    };
    let fact = format!("the starting model has already learnt `{}` for {seen} held-out rows", shared.name);
    for Split { train, valid, test } in splits {
        for part in [valid, test] {
            train.extend(part.extract_if(.., |row| is_learnt(row)));
            if part.is_empty() {
                let fix = "start from a model that has not seen them, or use the split and seed that it was trained with";
                return Err(Error::data(
                    &data.name,
                    format!("{fact}, which leaves too few to judge it by; {fix}"),
                ));
            }
        }
        train.sort_unstable();
    }
    note(format_args!("{fact}, so they join the training rows"));
    Ok(())
}
