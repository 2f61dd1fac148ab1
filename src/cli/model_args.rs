//! The arguments that say which network to start from, shared by the commands that run one.

use std::path::{Path, PathBuf};

use clap::Args;
use lemon_core::data::{FeatureScheme, ReadOptions, Source};
use lemon_core::model::Model;
use lemon_core::spec::{Method, Node, Setting};
use lemon_core::tensor::{Device, DeviceChoice};
use lemon_core::train::Run;
use lemon_core::{Error, Result, files};

use super::data_args::DataArgs;
use crate::METHODS;

#[derive(Args)]
pub struct ModelArgs {
    /// A model file to start from, or `none` for untrained weights [default: none]
    #[arg(long, value_name = "MODEL")]
    pub model: Option<PathBuf>,
    /// A built-in method or a RON file [default: the model's own, else lemon]
    #[arg(long, value_name = "NAME|FILE.ron")]
    pub method: Option<String>,
    /// Change a setting of the method, as in `Gin.width=64` or `pretrain.batch=128`
    #[arg(long = "set", value_name = "PATH=VALUE")]
    pub settings: Vec<String>,
    /// Seeds new weights and everything random in training
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Where to compute: cpu, cuda, cuda:N or auto
    #[arg(long, default_value_t)]
    pub device: DeviceChoice,
}

/// A checked method and perhaps its weights: all that can be settled before the data is read.
pub struct Start {
    method: Method,
    loaded: Option<Model>,
    device: Device,
    seed: u64,
}

impl ModelArgs {
    /// Opens the device and the model. `shortcuts` are a command's own flags, as `path=value`.
    pub fn start(&self, shortcuts: impl IntoIterator<Item = String>) -> Result<Start> {
        let device = self.device.open()?;
        let loaded = self.model_file().map(|path| Model::load(path, &device)).transpose()?;
        let settings = self.settings.iter().cloned().chain(shortcuts).map(|text| text.parse());
        let settings: Vec<Setting> = settings.collect::<Result<_>>()?;
        let method = match (&self.method, &loaded) {
            (None, Some(model)) if settings.is_empty() => model.method().clone(),
            (None, Some(model)) => Method::from_node(Node::from_value(model.method())?, &settings)?,
            (name, _) => METHODS.method(name.as_deref().unwrap_or("lemon"), &settings)?,
        };
        Ok(Start { method, loaded, device, seed: self.seed })
    }

    /// Fails now if `output` cannot be written, or is one of the command's inputs.
    pub fn check_output(&self, output: &Path, source: &Source) -> Result<()> {
        let inputs = [source.path(), self.model_file(), self.method.as_deref().map(Path::new)];
        files::check_output(output, inputs.into_iter().flatten())
    }

    /// Runs `train` with progress saved beside `output`, so that the same command resumes, then
    /// writes the model.
    pub fn train<T>(
        &self,
        label: &str,
        output: &Path,
        train: impl FnOnce(&Run<'_>) -> Result<(Model, T)>,
    ) -> Result<(Model, T)> {
        let checkpoint = output.with_added_extension("checkpoint");
        let trained = train(&Run { checkpoint: Some(checkpoint.clone()), ..Run::new(label, self.seed) })?;
        trained.0.save(output)?;
        if checkpoint.exists() {
            std::fs::remove_file(&checkpoint).map_err(Error::io(&checkpoint))?;
        }
        Ok(trained)
    }

    pub fn model_file(&self) -> Option<&Path> {
        self.model.as_deref().filter(|path| *path != Path::new("none"))
    }
}

impl Start {
    /// How to read the data: as the model was trained, if there is one.
    pub fn options(&self, data: &DataArgs) -> Result<ReadOptions> {
        self.loaded.as_ref().map_or_else(|| Ok(data.options()), |model| data.options_for(model.scheme()))
    }

    /// Whether it starts from a model's weights.
    pub fn has_weights(&self) -> bool {
        self.loaded.is_some()
    }

    /// The model, for data in `scheme`.
    pub fn model(self, scheme: &FeatureScheme) -> Result<Model> {
        self.seeded(scheme, self.seed)
    }

    /// Like [`model`](Self::model), with any new weights drawn from `seed`.
    pub fn seeded(&self, scheme: &FeatureScheme, seed: u64) -> Result<Model> {
        match &self.loaded {
            Some(model) => Ok(model.clone().with_method(self.method.clone())),
            None => Model::new(self.method.clone(), scheme.clone(), &self.device, seed),
        }
    }
}
