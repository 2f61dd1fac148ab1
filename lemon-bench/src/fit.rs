//! Fine-tuning on a split, with the epoch chosen on validation.

use std::collections::BTreeMap;

use lemon_core::data::{Dataset, Targets};
use lemon_core::model::Model;
use lemon_core::train::{self, Evaluation, History, Run};
use lemon_core::{Error, Matrix, Result};

use crate::metrics::{self, Metric};
use crate::split::Split;

/// The graphs `rows` of `data`: their labels, and what `model` predicts for them.
pub fn predictions(model: &Model, data: &Dataset, rows: &[usize]) -> Result<(Targets, Matrix)> {
    let targets = data.targets.as_ref().ok_or_else(|| Error::data(&data.name, "it has no labels"))?;
    Ok((targets.select(rows.iter().copied()), model.predict(rows.iter().map(|&row| data.graphs.get(row)))?))
}

/// Fine-tunes on the split's training set, and returns the model of the best validation epoch.
///
/// Each epoch's evaluation has the default metric as `valid` and, with `watch_test`, as `test`,
/// where those sets can be scored. The test set never has a say in the choice.
pub fn on_split(
    model: Model,
    data: &Dataset,
    split: &Split,
    run: &Run<'_>,
    watch_test: bool,
) -> Result<(Model, History)> {
    train::finetune(model, data, &split.train, run, &mut |model| {
        let (metric, valid) = (Metric::default_for(model.tasks()), predictions(model, data, &split.valid)?);
        let criterion = metrics::criterion(&valid.0, &valid.1)?;
        let test = watch_test.then(|| predictions(model, data, &split.test)).transpose()?;
        let score = |(name, set): (&str, Option<(Targets, Matrix)>)| {
            let (targets, predicted) = set?;
            Some((name.to_owned(), metric.score(&targets, &predicted).ok()?.value))
        };
        let scores: BTreeMap<_, _> =
            [("valid", Some(valid)), ("test", test)].into_iter().filter_map(score).collect();
        Ok(Some(Evaluation { criterion, scores }))
    })
}
