use serde::{Deserialize, Serialize};

use crate::data::{Label, Targets, Task, TaskKind};
use crate::{Matrix, Result};

/// What a fine-tuned model predicts. Regression is learnt in standard units and reported in the file's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outputs {
    pub tasks: Vec<Task>,
    /// The mean and the spread of each task's training labels; 0 and 1 for classes.
    scales: Vec<[f64; 2]>,
}

impl Outputs {
    pub fn fit(targets: &Targets) -> Self {
        let scale = |(index, task): (usize, &Task)| {
            let values: Vec<f64> = targets.column(index).filter_map(Label::number).map(f64::from).collect();
            if task.kind != TaskKind::Regression || values.is_empty() {
                return [0.0, 1.0];
            }
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            let variance =
                values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / values.len() as f64;
            [mean, if variance > 0.0 { variance.sqrt() } else { 1.0 }]
        };
        Self {
            tasks: targets.tasks().to_vec(),
            scales: targets.tasks().iter().enumerate().map(scale).collect(),
        }
    }

    pub fn standardise(&self, targets: &Targets) -> Result<Targets> {
        let standard = |(&label, &[mean, spread]): (&Label, &[f64; 2])| {
            let scaled = |value: f32| ((f64::from(value) - mean) / spread) as f32;
            match label {
                Label::Missing => Label::Missing,
                Label::Exact(value) => Label::Exact(scaled(value)),
                Label::AtLeast(bound) => Label::AtLeast(scaled(bound)),
                Label::AtMost(bound) => Label::AtMost(scaled(bound)),
            }
        };
        let labels =
            (0..targets.len()).flat_map(|row| targets.row(row).iter().zip(&self.scales).map(standard));
        Targets::new(self.tasks.clone(), labels.collect())
    }

    /// The file's units per standard unit of a task.
    pub fn spread(&self, task: usize) -> f64 {
        self.scales[task][1]
    }

    /// Turns the head's predictions into the file's units.
    pub fn restore(&self, predictions: &Matrix) -> Matrix {
        let scales =
            self.tasks.iter().zip(&self.scales).flat_map(|(task, scale)| vec![scale; task.kind.outputs()]);
        let values = predictions.values().iter().zip(scales.cycle());
        let values = values.map(|(&value, [mean, spread])| (f64::from(value) * spread + mean) as f32);
        Matrix::new(predictions.rows(), predictions.cols(), values.collect())
    }
}
