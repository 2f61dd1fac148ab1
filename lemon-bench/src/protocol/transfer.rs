use lemon_core::data::Dataset;
use lemon_core::model::Model;
use lemon_core::{Error, Matrix, Result};
use serde::{Deserialize, Serialize};

use super::{Findings, Subject, Trial, curve, targets};
use crate::fit;
use crate::metrics::Metric;
use crate::results::Scores;
use crate::split::{Split, SplitKind};

/// Fine-tunes on a split, and scores the test rows at the best validation epoch (Hu et al., 2020).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Transfer {
    /// How to split. By default a MoleculeNet set takes its published split.
    pub split: Option<SplitKind>,
}

impl Transfer {
    /// The split, once it is clear that its test rows can be scored.
    pub(super) fn split(&self, data: &Dataset, seed: u64) -> Result<Split> {
        let split = self.split.clone().unwrap_or_else(|| SplitKind::default_for(data)).apply(data, seed)?;
        let test = targets(data)?.select(split.test.iter().copied());
        let outputs = test.tasks().iter().map(|task| task.kind.outputs()).sum();
        let zeros = Matrix::new(test.len(), outputs, vec![0.0; test.len() * outputs]);
        match Metric::default_for(test.tasks()).score(&test, &zeros) {
            Ok(_) => Ok(split),
            Err(error) => Err(Error::data(&data.name, format!("its test set cannot be scored: {error}"))),
        }
    }

    pub(super) fn evaluate(&self, subject: Subject, trial: &Trial<'_>) -> Result<(Findings, Option<Model>)> {
        let (data, split) = (trial.data, self.split(trial.data, trial.seed)?);
        let (labels, held_out) = (targets(data)?, [&split.valid[..], &split.test].concat());
        let metric = Metric::default_for(labels.tasks());
        let scores = |predicted: Matrix| -> Result<Scores> {
            let score = |rows: Vec<usize>| {
                metric.score(&labels.select(rows.iter().map(|&at| held_out[at])), &predicted.select(&rows))
            };
            let validation = score((0..split.valid.len()).collect()).ok().map(|score| score.value);
            let test = score((split.valid.len()..held_out.len()).collect())?.value;
            Ok(Scores { validation, ..Scores::new(metric, test) })
        };
        match subject {
            Subject::Baseline(learner) => {
                let predicted = learner.predict(labels, &split.train, &held_out, trial.seed)?;
                Ok((Findings::scored(scores(predicted)?), None))
            }
            Subject::Network(model) => {
                let (model, history) = fit::on_split(*model, data, &split, &trial.run("finetuning"), true)?;
                let tests = curve(&history, "test");
                let best = tests.iter().copied().max_by(|a, b| metric.merit(*a).total_cmp(&metric.merit(*b)));
                let scores = Scores {
                    test_at_last_epoch: tests.last().copied(),
                    best_on_test: best,
                    ..scores(fit::predictions(&model, data, &held_out)?.1)?
                };
                Ok((Findings { scores: Some(scores), ..Findings::of(&history) }, Some(model)))
            }
        }
    }
}
