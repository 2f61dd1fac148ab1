use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// One property to predict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    /// The name of its column.
    pub name: String,
    /// What its labels mean.
    pub kind: TaskKind,
}

impl Task {
    /// For each of `tasks`, its columns in a row of predictions.
    pub fn columns(tasks: &[Self]) -> Vec<Range<usize>> {
        let mut end = 0;
        let next = |task: &Self| {
            end += task.kind.outputs();
            end - task.kind.outputs()..end
        };
        tasks.iter().map(next).collect()
    }
}

/// What the labels of a task mean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TaskKind {
    /// Labels are 0 and 1. These are the file's words for the negative and the positive class.
    Binary([String; 2]),
    /// Labels are indices into these class names.
    MultiClass(Vec<String>),
    /// Labels are numbers in the file's own units.
    Regression,
}

impl TaskKind {
    /// How many numbers a prediction takes: a probability, one per class, or a value.
    pub fn outputs(&self) -> usize {
        match self {
            Self::MultiClass(classes) => classes.len(),
            Self::Binary(_) | Self::Regression => 1,
        }
    }
}

/// What is known of one task for one graph.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Label {
    /// Nothing.
    Missing,
    /// A class index or a measured value.
    Exact(f32),
    /// A censored measurement such as `>10`.
    AtLeast(f32),
    /// A censored measurement such as `<10`.
    AtMost(f32),
}

impl Label {
    /// The value, unless it is missing or censored.
    pub fn exact(self) -> Option<f32> {
        if let Self::Exact(value) = self { Some(value) } else { None }
    }

    /// The value or the bound.
    pub fn number(self) -> Option<f32> {
        match self {
            Self::Missing => None,
            Self::Exact(value) | Self::AtLeast(value) | Self::AtMost(value) => Some(value),
        }
    }
}

/// A label for each graph and task.
#[derive(Clone, Debug, PartialEq)]
pub struct Targets {
    tasks: Vec<Task>,
    labels: Vec<Label>,
}

impl Targets {
    /// Targets from their labels in row-major order, a row per graph.
    pub fn new(tasks: Vec<Task>, labels: Vec<Label>) -> Result<Self> {
        if tasks.is_empty() || !labels.len().is_multiple_of(tasks.len()) {
            let (labels, tasks) = (labels.len(), tasks.len());
            return Err(Error::unsuitable(format!("{labels} labels do not make rows of {tasks} tasks")));
        }
        for (task, &label) in tasks.iter().cycle().zip(&labels) {
            let is_class = |count: usize| {
                label.exact().is_some_and(|v| v.fract() == 0.0 && (0.0..count as f32).contains(&v))
            };
            let fits = match &task.kind {
                TaskKind::Binary(_) => is_class(2),
                TaskKind::MultiClass(classes) => is_class(classes.len()),
                TaskKind::Regression => label.number().is_some_and(f32::is_finite),
            };
            if !fits && label != Label::Missing {
                return Err(Error::unsuitable(format!("{label:?} is no label for the task `{}`", task.name)));
            }
        }
        Ok(Self { tasks, labels })
    }

    /// The tasks.
    pub fn tasks(&self) -> &[Task] {
        &self.tasks
    }

    /// The number of graphs.
    pub fn len(&self) -> usize {
        self.labels.len() / self.tasks.len()
    }

    /// Whether there are no graphs.
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    /// The labels of one graph, a label per task.
    pub fn row(&self, graph: usize) -> &[Label] {
        &self.labels[graph * self.tasks.len()..][..self.tasks.len()]
    }

    /// The labels of one task, a label per graph.
    pub fn column(&self, task: usize) -> impl Iterator<Item = Label> + Clone {
        self.labels.iter().skip(task).step_by(self.tasks.len()).copied()
    }

    /// The rows of these graphs, in this order.
    #[must_use]
    pub fn select(&self, graphs: impl IntoIterator<Item = usize>) -> Self {
        let labels = graphs.into_iter().flat_map(|graph| self.row(graph)).copied().collect();
        Self { tasks: self.tasks.clone(), labels }
    }
}
