use itertools::Itertools;
use lemon_core::data::{Label, Targets, Task, TaskKind};
use lemon_core::{Error, Matrix, Result};

use super::Metric;
use super::ranking::{average_precision, roc_auc};
use crate::statistics::mean;

/// The rows of one task that have a label, each with its predicted columns.
pub(super) struct Labelled<'a> {
    kind: &'a TaskKind,
    rows: Vec<(Label, &'a [f32])>,
}

impl<'a> Labelled<'a> {
    pub fn all(targets: &'a Targets, predictions: &'a Matrix) -> Result<Vec<Self>> {
        let wanted = (targets.len(), targets.tasks().iter().map(|task| task.kind.outputs()).sum());
        let given = (predictions.rows(), predictions.cols());
        if given != wanted {
            let detail = format!("the labels need {wanted:?} predictions, not {given:?}");
            return Err(Error::Shape { op: "score", detail });
        }
        if let Some(value) = predictions.values().iter().find(|value| !value.is_finite()) {
            return Err(Error::unsuitable(format!("a prediction is {value}, so there is no score")));
        }
        let columns = Task::columns(targets.tasks());
        let tasks = targets.tasks().iter().enumerate().map(|(index, task)| {
            let present = targets.column(index).enumerate().filter(|(_, label)| *label != Label::Missing);
            let rows =
                present.map(|(row, label)| (label, &predictions.row(row)[columns[index].clone()])).collect();
            Self { kind: &task.kind, rows }
        });
        Ok(tasks.collect())
    }

    pub fn score(&self, metric: Metric) -> Option<f64> {
        if !metric.applies_to(self.kind) {
            return None;
        }
        let rows = self.rows.iter().copied();
        match metric {
            Metric::RocAuc => self.against_the_rest(roc_auc),
            Metric::PrAuc => self.against_the_rest(average_precision),
            Metric::Accuracy => mean(rows.map(|(label, out)| is_class(label, self.likeliest(out)).into())),
            Metric::Rmse => self.squared_error().map(f64::sqrt),
            Metric::Mae => mean(rows.map(|(label, out)| miss(label, out[0].into()))),
            Metric::R2 => {
                let centre = mean(rows.clone().filter_map(|(label, _)| label.number()).map(f64::from))?;
                let spread = mean(rows.map(|(label, _)| miss(label, centre).powi(2)))?;
                self.squared_error().filter(|_| spread > 0.0).map(|error| 1.0 - error / spread)
            }
        }
    }

    /// The mean squared error of the values, or of the probability given to the true class.
    pub fn squared_error(&self) -> Option<f64> {
        let errors = self.rows.iter().map(|&(label, out)| match (self.kind, label) {
            (TaskKind::MultiClass(_), Label::Exact(class)) => 1.0 - f64::from(out[class as usize]),
            _ => miss(label, out[0].into()),
        });
        mean(errors.map(|error| error * error))
    }

    fn likeliest(&self, out: &[f32]) -> usize {
        match self.kind {
            TaskKind::Binary(_) => usize::from(out[0] > 0.5),
            _ => out.iter().position_min_by(|a, b| b.total_cmp(a)).unwrap_or(0),
        }
    }

    fn against_the_rest(&self, area: fn(Vec<(f32, bool)>) -> Option<f64>) -> Option<f64> {
        let first_class = usize::from(matches!(self.kind, TaskKind::Binary(_)));
        mean((0..self.kind.outputs()).filter_map(|column| {
            let class = first_class + column;
            area(self.rows.iter().map(|&(label, out)| (out[column], is_class(label, class))).collect())
        }))
    }
}

fn is_class(label: Label, class: usize) -> bool {
    label == Label::Exact(class as f32)
}

/// The distance from `predicted` to the nearest value that `label` allows.
fn miss(label: Label, predicted: f64) -> f64 {
    match label {
        Label::Missing => 0.0,
        Label::Exact(value) => (predicted - f64::from(value)).abs(),
        Label::AtLeast(bound) => (f64::from(bound) - predicted).max(0.0),
        Label::AtMost(bound) => (predicted - f64::from(bound)).max(0.0),
    }
}
