use itertools::Itertools;
use lemon_core::Matrix;
use lemon_core::data::{Targets, TaskKind};
use lemon_core::random::{Seed, choose};
use serde::{Deserialize, Serialize};

/// Some graphs' embeddings with their labels in one task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// The name of the task.
    pub task: String,
    /// A label per graph.
    pub labels: SampleLabels,
    /// An embedding per graph.
    pub embeddings: Vec<Vec<f32>>,
}

/// The labels that colour a [`Sample`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SampleLabels {
    /// The name of each graph's class.
    Classes(Vec<String>),
    /// Each graph's measured value.
    Values(Vec<f32>),
}

impl Sample {
    /// The most graphs that [`new`](Self::new) keeps.
    pub const LIMIT: usize = 1000;

    /// Draws from the graphs that have a label in the first task. Both arguments have a row per graph.
    ///
    /// The draw depends on the labels alone, so every method shows the same graphs.
    pub fn new(embeddings: &Matrix, targets: &Targets) -> Self {
        let labelled = targets.column(0).zip(0..embeddings.rows());
        let labelled = labelled.filter_map(|(label, row)| Some((label.number()?, row))).collect_vec();
        let kept = choose(&mut Seed::new(0).named("sample").stream(), labelled.len(), Self::LIMIT);
        let (values, embeddings): (Vec<f32>, _) = labelled
            .into_iter()
            .zip(kept)
            .filter(|(_, kept)| *kept)
            .map(|((value, row), _)| (value, embeddings.row(row).to_vec()))
            .unzip();
        let task = &targets.tasks()[0];
        let named = |names: &[String]| values.iter().map(|&class| names[class as usize].clone()).collect();
        let labels = match &task.kind {
            TaskKind::Binary(names) => SampleLabels::Classes(named(names)),
            TaskKind::MultiClass(names) => SampleLabels::Classes(named(names)),
            TaskKind::Regression => SampleLabels::Values(values),
        };
        Self { task: task.name.clone(), labels, embeddings }
    }
}
