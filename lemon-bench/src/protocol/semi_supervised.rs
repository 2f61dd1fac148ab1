use std::collections::BTreeMap;

use itertools::Itertools;
use lemon_core::data::Dataset;
use lemon_core::model::Model;
use lemon_core::random::{Seed, SliceRandom};
use lemon_core::spec::{Rate, Ratio, Whole};
use lemon_core::train::{self, Evaluation, History};
use lemon_core::{Error, Result, files};
use serde::{Deserialize, Serialize};

use super::baseline::{Accuracy, fold_scores};
use super::folds::Folds;
use super::{Findings, Subject, Trial, curve, targets};
use crate::fit;
use crate::metrics::{self, Metric};
use crate::results::Scores;
use crate::split::Split;
use crate::statistics::mean;

/// Fine-tunes on a share of each training fold's labels (You et al., 2020).
///
/// The published code reports the epoch with the best test accuracy. Here that is only
/// `best_on_test`: the headline is the last epoch or, with `validation`, the best one on it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct SemiSupervised {
    /// The number of stratified folds.
    pub folds: Whole<2, 1000>,
    /// The share of the training folds whose labels are known.
    pub labels: Ratio,
    /// The share of those labels that choose the epoch and the settings, and do not train.
    pub validation: Rate,
}

impl Default for SemiSupervised {
    fn default() -> Self {
        Self { folds: Whole::new(10), labels: Ratio::new(0.1), validation: Rate::new(0.0) }
    }
}

impl SemiSupervised {
    /// The classes, and a split per fold.
    pub(super) fn splits(&self, data: &Dataset, seed: u64) -> Result<(Vec<usize>, Vec<Split>)> {
        let folds = Folds::new(data, self.folds.get(), seed)?;
        let split = |fold: usize| {
            let seed = Seed::new(seed).named("labels").at(fold);
            let (labelled, _) = draw(&folds.rest(fold), &folds.classes, self.labels.get(), seed);
            let (valid, train) = draw(&labelled, &folds.classes, self.validation.get(), seed.named("valid"));
            if train.is_empty() {
                return Err(Error::data(
                    &data.name,
                    "no labels are left to train on; raise `protocol.labels`",
                ));
            }
            Ok(Split { train, valid, test: folds.tests[fold].clone() })
        };
        let splits = (0..folds.tests.len()).map(split).collect::<Result<_>>()?;
        Ok((folds.classes, splits))
    }

    pub(super) fn evaluate(&self, subject: Subject, trial: &Trial<'_>) -> Result<Findings> {
        let (classes, splits) = self.splits(trial.data, trial.seed)?;
        match subject {
            Subject::Network(model) => {
                let fold = |(fold, split)| finetune_once(&model, fold, split, trial);
                summarise(&splits.iter().enumerate().map(fold).collect::<Result<Vec<_>>>()?)
            }
            Subject::Baseline(learner) => {
                let labels = targets(trial.data)?;
                let score = |split: &Split| {
                    let on = |rows| learner.accuracy(labels, &classes, &split.train, rows, trial.seed);
                    let valid = (!split.valid.is_empty()).then(|| on(&split.valid)).transpose()?;
                    Ok(Accuracy { validation: valid.map(|valid| valid.test), ..on(&split.test)? })
                };
                Ok(Findings::scored(fold_scores(&splits.iter().map(score).collect::<Result<Vec<_>>>()?)))
            }
        }
    }
}

/// `share` of each class among `rows`, but at least one graph of it, and the other rows.
fn draw(rows: &[usize], classes: &[usize], share: f32, seed: Seed) -> (Vec<usize>, Vec<usize>) {
    let mut drawn = vec![false; classes.len()];
    for (class, mut members) in rows.iter().copied().into_group_map_by(|&row| classes[row]) {
        let count = ((members.len() as f32 * share).round() as usize).max(usize::from(share > 0.0));
        members.shuffle(&mut seed.at(class).stream());
        members.iter().take(count).for_each(|&row| drawn[row] = true);
    }
    rows.iter().partition(|&&row| drawn[row])
}

/// Keeps each finished fold, so that an interrupted trial repeats none.
fn finetune_once(model: &Model, fold: usize, split: &Split, trial: &Trial<'_>) -> Result<History> {
    let name = format!("fold-{}", fold + 1);
    let path = trial.scratch.join(&name).with_extension("json");
    if let Some(history) = std::fs::read(&path).ok().and_then(|saved| serde_json::from_slice(&saved).ok()) {
        return Ok(history);
    }
    let (mut method, mut run) = (model.method().clone(), trial.run(&name));
    run.label = format!("{}, fold {}", run.label, fold + 1);
    // With nothing to validate on, no epoch is better than another.
    method.finetune.patience.take_if(|_| split.valid.is_empty());
    let mut evaluate = |model: &Model| {
        let (mut criterion, mut scores) = (0.0, BTreeMap::new());
        for (name, rows) in split.parts().into_iter().skip(1).filter(|(_, rows)| !rows.is_empty()) {
            let (labels, predicted) = fit::predictions(model, trial.data, rows)?;
            scores.insert(name.to_owned(), Metric::Accuracy.score(&labels, &predicted)?.value);
            if name == "valid" {
                criterion = metrics::criterion(&labels, &predicted)?;
            }
        }
        Ok(Some(Evaluation { criterion, scores }))
    };
    let model = model.clone().with_method(method);
    let (_, history) = train::finetune(model, trial.data, &split.train, &run, &mut evaluate)?;
    files::write(&path, serde_json::to_vec(&history).map_err(Error::unsuitable)?)?;
    Ok(history)
}

pub(super) fn summarise(folds: &[History]) -> Result<Findings> {
    let headline = |history: &History| {
        let (tests, valid) = (curve(history, "test"), curve(history, "valid"));
        let epoch = if valid.is_empty() { tests.len().checked_sub(1) } else { history.best_epoch }?;
        Some(Accuracy { test: tests[epoch], validation: valid.get(epoch).copied() })
    };
    let accuracies: Option<Vec<_>> = folds.iter().map(headline).collect();
    let accuracies = accuracies.ok_or_else(|| Error::unsuitable("`finetune.epochs` must be at least 1"))?;
    let tests = mean_curve(folds.iter().map(|history| curve(history, "test")));
    let scores = Scores {
        test_at_last_epoch: tests.last().copied(),
        best_on_test: tests.into_iter().max_by(f64::total_cmp),
        ..fold_scores(&accuracies)
    };
    let each = folds.iter().map(Findings::of).collect_vec();
    let loss = |name: &String| mean_curve(each.iter().filter_map(|fold| fold.losses.get(name).cloned()));
    Ok(Findings {
        seconds: each.iter().map(|fold| fold.seconds).sum(),
        losses: each[0].losses.keys().map(|name| (name.clone(), loss(name))).collect(),
        validation: mean_curve(each.iter().map(|fold| fold.validation.clone())),
        ..Findings::scored(scores)
    })
}

/// The mean over folds at each epoch. A fold that stopped early stays at its last value.
fn mean_curve(curves: impl Iterator<Item = Vec<f64>>) -> Vec<f64> {
    let curves = curves.collect_vec();
    let at =
        |epoch: usize| mean(curves.iter().filter_map(|curve| curve.get(epoch).or(curve.last()).copied()));
    (0..curves.iter().map(Vec::len).max().unwrap_or(0)).filter_map(at).collect()
}
