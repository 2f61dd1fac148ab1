//! The arguments that say which network to start from, shared by the commands that run one.

use std::path::{Path, PathBuf};

use clap::Args;
use lemon_bench::experiment::BUILT_IN;
use lemon_core::data::{FeatureScheme, ReadOptions, Source};
use lemon_core::model::{Ensemble, Model};
use lemon_core::progress::note;
use lemon_core::spec::{Method, Node, Setting};
use lemon_core::tensor::{Device, DeviceChoice};
use lemon_core::train::Run;
use lemon_core::{Error, Result, files};

use super::data_args::DataArgs;
use crate::{METHODS, presets};

#[derive(Args)]
pub struct ModelArgs {
    /// A model file to start from, `built-in` for LEMON pre-trained on ZINC, or `none` for untrained
    /// weights [default: none for pretrain, else built-in where it fits the data and the method]
    #[arg(long, value_name = "MODEL")]
    model: Option<PathBuf>,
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

/// What a command starts from without `--model`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DefaultModel {
    BuiltIn,
    Untrained,
}

/// A checked method and perhaps its weights: all that can be settled before the data is read.
pub struct Start {
    method: Method,
    loaded: Option<Model>,
    /// The built-in model, when nobody asked for it: it serves only if it fits.
    offered: Option<Model>,
    device: Device,
    seed: u64,
}

impl ModelArgs {
    /// Opens the device and the model. `shortcuts` are a command's own flags, as `path=value`.
    pub fn start(
        &self,
        unless_given: DefaultModel,
        shortcuts: impl IntoIterator<Item = String>,
    ) -> Result<Start> {
        let device = self.device.open()?;
        let named = self.model.as_deref().filter(|path| *path != Path::new("none"));
        let loaded = named.map(|path| presets::all().model(path, &device)).transpose()?;
        let offers = self.model.is_none() && unless_given == DefaultModel::BuiltIn;
        let offered = offers.then(|| presets::built_in_model(&device)).transpose()?;
        let settings = self.settings.iter().cloned().chain(shortcuts).map(|text| text.parse());
        let settings: Vec<Setting> = settings.collect::<Result<_>>()?;
        let method = match (&self.method, loaded.as_ref().or(offered.as_ref())) {
            (None, Some(model)) if settings.is_empty() => model.method().clone(),
            (None, Some(model)) => Method::from_node(Node::from_value(model.method())?, &settings)?,
            (name, _) => METHODS.method(name.as_deref().unwrap_or("lemon"), &settings)?,
        };
        Ok(Start { method, loaded, offered, device, seed: self.seed })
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
        self.model.as_deref().filter(|path| !["none", BUILT_IN].map(Path::new).contains(path))
    }
}

impl Start {
    /// How to read the data: as the model was trained, if there is one.
    pub fn options(&self, data: &DataArgs) -> Result<ReadOptions> {
        self.loaded.as_ref().map_or_else(|| Ok(data.options()), |model| data.options_for(model))
    }

    /// Takes the built-in model if it is on offer and fits data in `scheme`, and else says why not.
    #[must_use]
    pub fn for_data(mut self, scheme: &FeatureScheme) -> Self {
        let Some(offered) = self.offered.take() else { return self };
        self.loaded = offered.fitted_to(&self.method, scheme).ok();
        note(
            match (self.loaded.is_some(), scheme.molecule_features() == offered.scheme().molecule_features())
            {
                (true, _) => {
                    "using the built-in model, pre-trained on ZINC; `--model none` has untrained weights"
                }
                (_, true) => "the weights are untrained: the built-in model has another encoder",
                _ => {
                    "the weights are untrained: the built-in model reads only molecules, with the rich features"
                }
            },
        );
        self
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
            Some(model) => model.fitted_to(&self.method, scheme),
            None => Model::new(self.method.clone(), scheme.clone(), &self.device, seed),
        }
    }
}

/// Opens the model of a command that predicts.
pub fn fine_tuned(path: &Path, device: &Device) -> Result<Ensemble> {
    if path == Path::new(BUILT_IN) {
        return Err(Error::unsuitable(
            "the built-in model has no targets; make a model with `lemon finetune`",
        ));
    }
    Ensemble::load(path, device)
}
