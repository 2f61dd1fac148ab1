use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// What is known of each node, or of each edge.
///
/// By convention the last value of the first label column is the mask, which no data uses.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Columns {
    /// How many values each label column can take.
    pub vocabulary: Vec<u32>,
    /// The number of continuous columns.
    pub attributes: usize,
}

impl Columns {
    /// Label columns of these sizes, and `attributes` continuous columns.
    pub fn new(vocabulary: &[u32], attributes: usize) -> Arc<Self> {
        Arc::new(Self { vocabulary: vocabulary.to_vec(), attributes })
    }
}

/// The columns of a data set's nodes and edges.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schema {
    /// The columns of each node.
    pub nodes: Arc<Columns>,
    /// The columns of each edge.
    pub edges: Arc<Columns>,
}

/// A table with one row per node or per edge.
#[derive(Clone, Debug, PartialEq)]
pub struct Features {
    columns: Arc<Columns>,
    rows: usize,
    pub(super) labels: Vec<u32>,
    pub(super) attributes: Vec<f32>,
    /// Rows beyond the end weigh 1, so data without weights stores none.
    weights: Vec<f32>,
}

impl Features {
    /// A table of `rows` rows, from its labels and attributes in row-major order.
    pub fn new(columns: &Arc<Columns>, rows: usize, labels: Vec<u32>, attributes: Vec<f32>) -> Result<Self> {
        let wanted = (rows * columns.vocabulary.len(), rows * columns.attributes);
        if (labels.len(), attributes.len()) != wanted {
            return Err(Error::Graph(format!(
                "{rows} rows need {} labels and {} attributes, not {} and {}",
                wanted.0,
                wanted.1,
                labels.len(),
                attributes.len()
            )));
        }
        let table = Self { columns: columns.clone(), rows, labels, attributes, weights: Vec::new() };
        table.check()?;
        Ok(table)
    }

    /// A table with no rows.
    pub fn empty(columns: &Arc<Columns>) -> Self {
        Self {
            columns: columns.clone(),
            rows: 0,
            labels: Vec::new(),
            attributes: Vec::new(),
            weights: Vec::new(),
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        let mut labels = self.labels.iter().zip(self.columns.vocabulary.iter().cycle());
        if let Some((label, size)) = labels.find(|(label, size)| label >= size) {
            return Err(Error::Graph(format!("the label {label} is outside its column's {size} values")));
        }
        if let Some(weight) = self.weights.iter().find(|weight| !(0.0..f32::INFINITY).contains(weight)) {
            return Err(Error::Graph(format!("an edge has the weight {weight}")));
        }
        match self.attributes.iter().find(|value| !value.is_finite()) {
            Some(value) => Err(Error::Graph(format!("an attribute is {value}"))),
            None => Ok(()),
        }
    }

    /// The table's columns.
    pub fn columns(&self) -> &Arc<Columns> {
        &self.columns
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// The labels of one row.
    pub fn labels(&self, row: usize) -> &[u32] {
        let width = self.columns.vocabulary.len();
        &self.labels[row * width..][..width]
    }

    /// The labels of one row, to change.
    pub fn labels_mut(&mut self, row: usize) -> &mut [u32] {
        let width = self.columns.vocabulary.len();
        &mut self.labels[row * width..][..width]
    }

    /// The continuous attributes of one row.
    pub fn attributes(&self, row: usize) -> &[f32] {
        &self.attributes[row * self.columns.attributes..][..self.columns.attributes]
    }

    /// The continuous attributes of one row, to change.
    pub fn attributes_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.attributes[row * self.columns.attributes..][..self.columns.attributes]
    }

    /// The continuous attributes of all rows, in row-major order.
    pub fn all_attributes(&self) -> &[f32] {
        &self.attributes
    }

    /// For an edge, the factor of the messages that it carries: 1 unless a view has set it.
    pub fn weight(&self, row: usize) -> f32 {
        self.weights.get(row).copied().unwrap_or(1.0)
    }

    /// Sets the [`weight`](Self::weight) of one row, which must not be negative.
    pub fn set_weight(&mut self, row: usize, weight: f32) {
        if weight != self.weight(row) {
            self.weights.resize(self.rows, 1.0);
            self.weights[row] = weight;
        }
    }

    /// A table of `rows` rows that are all [masked](Self::mask).
    pub fn masked(columns: &Arc<Columns>, rows: usize) -> Self {
        let (labels, attributes) =
            (vec![0; rows * columns.vocabulary.len()], vec![0.0; rows * columns.attributes]);
        let mut table = Self { rows, labels, attributes, ..Self::empty(columns) };
        (0..rows).for_each(|row| table.mask(row));
        table
    }

    /// Whether a row's first label is the mask.
    pub fn is_masked(&self, row: usize) -> bool {
        self.labels(row).first().is_some_and(|label| label + 1 == self.columns.vocabulary[0])
    }

    /// Hides a row: its first label becomes the mask, and all else zero.
    pub fn mask(&mut self, row: usize) {
        self.attributes_mut(row).fill(0.0);
        self.labels_mut(row).fill(0);
        if let Some(&size) = self.columns.vocabulary.first() {
            self.labels_mut(row)[0] = size - 1;
        }
    }

    /// These rows, in this order.
    #[must_use]
    pub fn select(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let mut selected = Self::empty(&self.columns);
        rows.into_iter().for_each(|row| selected.push(self, row));
        selected
    }

    pub(super) fn push(&mut self, other: &Self, row: usize) {
        self.labels.extend(other.labels(row));
        self.attributes.extend(other.attributes(row));
        self.rows += 1;
        self.set_weight(self.rows - 1, other.weight(row));
    }

    pub(super) fn append(&mut self, other: &Self) -> Result<()> {
        if self.columns != other.columns {
            return Err(Error::Graph(format!(
                "graphs in one batch have different columns: {:?} and {:?}",
                self.columns, other.columns
            )));
        }
        self.labels.extend(&other.labels);
        self.attributes.extend(&other.attributes);
        if !other.weights.is_empty() {
            self.weights.resize(self.rows, 1.0);
            self.weights.extend(&other.weights);
        }
        self.rows += other.rows;
        Ok(())
    }
}
