use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::chem::MoleculeFeatures;
use crate::graph::{Columns, Schema};

/// All that is needed to turn another file into graphs the same way. A model file stores it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FeatureScheme {
    /// Molecules.
    Molecules {
        /// The labels of atoms and bonds.
        features: MoleculeFeatures,
        /// Whether only the main fragment of each molecule is kept.
        strip_salts: bool,
    },
    /// The graphs of a TUDataset.
    Graphs {
        /// What is read of each node.
        nodes: TuColumns,
        /// What is read of each edge.
        edges: TuColumns,
    },
}

/// What is read of a TUDataset's nodes, or of its edges.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TuColumns {
    /// The values of each label column, in rising order. With no column, all get one constant label.
    pub labels: Vec<Vec<i64>>,
    /// The number of continuous columns.
    pub attributes: usize,
}

impl TuColumns {
    pub(super) fn columns(&self) -> Arc<Columns> {
        let mut vocabulary: Vec<u32> = self.labels.iter().map(|values| values.len() as u32).collect();
        if vocabulary.is_empty() {
            vocabulary.push(1);
        }
        vocabulary[0] += 1; // The mask.
        Columns::new(&vocabulary, self.attributes)
    }
}

impl FeatureScheme {
    /// The columns of the graphs that it gives.
    pub fn schema(&self) -> Schema {
        match self {
            Self::Molecules { features, .. } => features.schema().clone(),
            Self::Graphs { nodes, edges } => Schema { nodes: nodes.columns(), edges: edges.columns() },
        }
    }

    /// The labels of atoms and bonds, if it reads molecules.
    pub fn molecule_features(&self) -> Option<MoleculeFeatures> {
        if let Self::Molecules { features, .. } = self { Some(*features) } else { None }
    }
}

/// A plural noun phrase, which fits after "reads" or "trained on".
impl fmt::Display for FeatureScheme {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Molecules { features, strip_salts } => {
                let features = if *features == MoleculeFeatures::Paper { "the paper's" } else { "rich" };
                let salts = if *strip_salts { " and salts stripped" } else { "" };
                write!(out, "molecules with {features} features{salts}")
            }
            Self::Graphs { nodes, edges } => write!(out, "TUDataset graphs (nodes: {nodes}; edges: {edges})"),
        }
    }
}

impl fmt::Display for TuColumns {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let values: usize = self.labels.iter().map(Vec::len).sum();
        write!(out, "{values} label values, {} attributes", self.attributes)
    }
}
