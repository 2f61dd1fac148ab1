//! The arguments that say which data to read and how, shared by all commands.

use clap::Args;
use lemon_bench::catalog;
use lemon_core::data::{FeatureScheme, MoleculeFeatures, ReadOptions, Source, TaskHint};
use lemon_core::model::Model;
use lemon_core::{Error, Result};

#[derive(Args)]
pub struct DataArgs {
    /// A file of molecules (CSV, TSV, xlsx, .smi or SDF; gzipped or not), a TUDataset folder or zip,
    /// `-` for standard input, or a name such as BBBP, MUTAG, ZINC or synthetic
    #[arg(value_name = "DATA")]
    pub data: String,
    /// What the network sees of atoms and bonds [default: a model's own, else rich]
    #[arg(long, value_name = "rich|paper", help_heading = "Data options")]
    pub features: Option<MoleculeFeatures>,
    /// The column that holds the SMILES [default: found by name or contents]
    #[arg(long, value_name = "COLUMN", help_heading = "Data options")]
    pub smiles_column: Option<String>,
    /// Keep only the main fragment of each molecule
    #[arg(long, help_heading = "Data options")]
    pub strip_salts: bool,
    /// Read a TUDataset's labels but not its continuous attributes
    #[arg(long, help_heading = "Data options")]
    pub no_attributes: bool,
    /// Stop at the first row that cannot be read
    #[arg(long, help_heading = "Data options")]
    pub strict: bool,
}

impl DataArgs {
    /// Finds the data, downloading a named set if need be.
    pub fn source(&self) -> Result<Source> {
        catalog::locate(&self.data)
    }

    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            features: self.features.unwrap_or_default(),
            smiles_column: self.smiles_column.clone(),
            strip_salts: self.strip_salts,
            attributes: !self.no_attributes,
            strict: self.strict,
            ..ReadOptions::default()
        }
    }

    /// How to read the data for `model`.
    pub fn options_for(&self, model: &Model) -> Result<ReadOptions> {
        let scheme = &model.scheme_for(self.strip_salts);
        if let FeatureScheme::Molecules { features, strip_salts } = *scheme
            && (self.features.is_some_and(|asked| asked != features) || (self.strip_salts && !strip_salts))
        {
            let advice = "leave out --features and --strip-salts, or use another model";
            return Err(Error::unsuitable(format!("the model was trained on {scheme}; {advice}")));
        }
        Ok(self.options().with_scheme(scheme))
    }
}

#[derive(Args)]
pub struct TargetArgs {
    /// A column to predict; repeat it for several [default: a named set's own, or the only candidate]
    #[arg(long = "target", value_name = "COLUMN")]
    pub targets: Vec<String>,
    /// The kind of the targets [default: inferred from their values]
    #[arg(long, value_name = "classification|regression")]
    pub task: Option<TaskHint>,
    /// The positive one of a target's two classes; repeat it for several targets [default: known for
    /// common words such as active, hit or yes]
    #[arg(long, value_name = "WORD", allow_negative_numbers = true)]
    pub positive: Vec<String>,
}

impl TargetArgs {
    /// Whether any of these options was given.
    pub fn are_given(&self) -> bool {
        !self.targets.is_empty() || self.task.is_some() || !self.positive.is_empty()
    }

    /// `options` with these targets.
    pub fn added_to(&self, options: ReadOptions) -> ReadOptions {
        ReadOptions {
            targets: self.targets.clone(),
            task: self.task,
            positive: self.positive.clone(),
            ..options
        }
    }
}
