use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::FeatureScheme;
use crate::chem::MoleculeFeatures;

/// How to read a data set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    /// The labels of atoms and bonds.
    pub features: MoleculeFeatures,
    /// The column that holds the SMILES, if it is not to be found by name or contents.
    pub smiles_column: Option<String>,
    /// Whether to keep only the main fragment of each molecule.
    pub strip_salts: bool,
    /// The columns to predict. If empty: a named set's own, or the only column that can be one.
    pub targets: Vec<String>,
    /// The kind of every target, if it is not to be inferred.
    pub task: Option<TaskHint>,
    /// The positive class of the binary targets that have it as one of their two.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub positive: Vec<String>,
    /// Whether an unreadable row is an error.
    pub strict: bool,
    /// Whether a TUDataset's continuous attributes are read beside its labels.
    pub attributes: bool,
    /// A model's scheme, which overrides `features`, `strip_salts` and `attributes`.
    #[serde(skip)]
    pub scheme: Option<FeatureScheme>,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            features: MoleculeFeatures::default(),
            smiles_column: None,
            strip_salts: false,
            targets: Vec::new(),
            task: None,
            positive: Vec::new(),
            strict: false,
            attributes: true,
            scheme: None,
        }
    }
}

impl ReadOptions {
    /// These options, reading with exactly `scheme`. Data that cannot be read so is then an error.
    #[must_use]
    pub fn with_scheme(&self, scheme: &FeatureScheme) -> Self {
        Self { scheme: Some(scheme.clone()), ..self.clone() }
    }
}

/// The kind of task that a user asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TaskHint {
    /// Each distinct value is a class: binary if there are two.
    Classification,
    /// Each value is a number or a bound.
    Regression,
}

impl FromStr for TaskHint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            "classification" | "binary" | "multiclass" | "multi-class" => Ok(Self::Classification),
            "regression" => Ok(Self::Regression),
            _ => Err(crate::suggestion(text, ["classification", "regression"])),
        }
    }
}
