//! The methods of an experiment: networks, model files and baselines.

use std::sync::Arc;

use itertools::chain;
use lemon_core::data::FeatureScheme;
use lemon_core::model::Model;
use lemon_core::spec::{Field, Method, Node, Setting};
use lemon_core::tensor::Device;
use lemon_core::{Error, Result, files, train};
use serde::{Deserialize, Serialize};

use super::layers::{Change, Experiment};
use super::spec::{check_fields, without};
use super::{BUILT_IN, in_place};
use crate::protocol::Baseline;

/// A method as the spec lists it, before any settings.
pub(super) struct Entry {
    pub name: String,
    node: Node,
    /// The part of `node` that the user wrote in the experiment.
    in_place: Option<Node>,
    pub own: Vec<Change>,
    pub model: Option<ModelFile>,
}

/// A method under the settings for one data set and one point of the grid.
pub(super) struct Resolved {
    pub contender: Arc<Contender>,
    /// The axes that find no place in it.
    pub idle_axes: Vec<String>,
    /// What was written in place and has been overridden.
    pub notes: Vec<String>,
}

/// What becomes of a value written in place when a setting gives another.
#[derive(Clone, Copy)]
enum Conflict {
    Keep,
    Refuse,
    Override,
}

/// Weights to start from, in place of pre-training.
#[derive(Clone)]
pub(super) struct ModelFile {
    pub name: String,
    pub fingerprint: String,
    pub model: Model,
}

/// A method with all its settings applied.
pub(super) struct Contender {
    pub kind: Kind,
    pub model: Option<ModelFile>,
    /// With every default written out, so that equal methods have equal text.
    pub resolved: Node,
    /// As written, for the positions of errors.
    pub written: Node,
}

pub(super) enum Kind {
    Network(Box<Method>),
    Baseline(Arc<dyn Baseline>),
}

#[derive(Serialize, Deserialize)]
struct BaselineSpec {
    baseline: Arc<dyn Baseline>,
}

impl Entry {
    pub fn read(field: &Field, experiment: &Experiment) -> Result<Self> {
        let (name, own) = (field.key.clone(), Change::all(field.node.get("set"))?);
        let Some(file) = field.node.get("model") else {
            let is_users = !experiment.built_in_methods.contains(&name);
            return Ok(Self {
                name,
                in_place: in_place::written(&field.node).filter(|_| is_users),
                node: experiment.presets.methods.expand(without(&field.node, &["set"]))?,
                own,
                model: None,
            });
        };
        check_fields(field.node.fields().unwrap_or_default(), &["model", "set"])?;
        let written: String = file.deserialize()?;
        let path = if written == BUILT_IN { written.into() } else { file.resolve(written) };
        let model = experiment.presets.model(&path, &Device::cpu()).map_err(|error| file.error(error))?;
        let (fingerprint, node) = (files::fingerprint(&model.to_bytes()?), Node::from_value(model.method())?);
        let model = Some(ModelFile { name: path.display().to_string(), fingerprint, model });
        Ok(Self { name, node, in_place: None, own, model })
    }

    /// The method under the settings of `experiment`, its own, and those of one data set.
    pub fn resolve(&self, experiment: &Experiment, of_data: &[Change]) -> Result<Resolved> {
        let changes = chain!(
            experiment.shared.iter().map(|change| (change, Conflict::Keep)),
            chain!(&self.own, of_data).map(|change| (change, Conflict::Refuse)),
            experiment.overrides.iter().map(|change| (change, Conflict::Override)),
        );
        let (mut node, prefix) = (self.node.clone(), format!("methods.{}.", self.name));
        let (mut idle_axes, mut notes) = (Vec::new(), Vec::new());
        for (change, conflict) in changes {
            let Setting { path, value } = &change.setting;
            let (inner, conflict) = match path.strip_prefix(&prefix) {
                Some(inner) => (Some(inner), Conflict::Override),
                None => ((!path.starts_with("methods.")).then_some(path.as_str()), conflict),
            };
            let setting = inner.map(|path| Setting { path: path.to_owned(), value: value.clone() });
            let before = self.in_place.as_ref().map(|written| (node.clone(), written));
            if !setting.is_some_and(|setting| Contender::set(&mut node, &setting)) {
                idle_axes.extend(change.axis.clone());
                continue;
            }
            change.unmatched.set(false);
            let Some((before, written)) = before else { continue };
            let mut restored = node.clone();
            let contradicted = in_place::restore(&mut restored, &before, written);
            match (conflict, contradicted.first()) {
                (Conflict::Keep, _) => node = restored,
                (Conflict::Refuse, Some(part)) => {
                    let other =
                        value.error(format!("`{path}` is set to `{value}` here; remove one of the two"));
                    return Err(part.error(format!("`{}` has `{part}` here, but\n{other}", self.name)));
                }
                _ => notes.extend(contradicted.iter().map(|part| {
                    part.error(format!("`{part}` in `{}` is overridden by `{path}`", self.name)).to_string()
                })),
            }
        }
        Ok(Resolved { contender: Arc::new(Contender::new(node, self.model.clone())?), idle_axes, notes })
    }
}

impl Contender {
    pub fn new(written: Node, model: Option<ModelFile>) -> Result<Self> {
        let (resolved, kind) = if written.get("baseline").is_some() {
            let spec: BaselineSpec = written.deserialize()?;
            (Node::from_value(&spec)?, Kind::Baseline(spec.baseline))
        } else {
            let method: Method = written.deserialize()?;
            (Node::from_value(&method)?, Kind::Network(Box::new(method)))
        };
        Ok(Self { kind, model, resolved, written })
    }

    /// Applies a setting. The fields of networks find no place in a baseline, nor the other way round.
    pub fn set(node: &mut Node, setting: &Setting) -> bool {
        let is_baseline = node.get("baseline").is_some();
        let names_field = setting.path.starts_with(char::is_lowercase);
        if names_field && setting.path.starts_with("baseline") != is_baseline {
            return false;
        }
        if !is_baseline {
            return Method::set(node, setting);
        }
        if let Ok(resolved) = node.deserialize::<BaselineSpec>().and_then(|spec| Node::from_value(&spec)) {
            node.fill(&resolved);
        }
        node.set(setting)
    }

    pub fn dry_run(&self) -> Result<()> {
        let Some(method) = self.network() else { return Ok(()) };
        train::dry_run(method).map_err(|error| self.written.locate(error))?;
        let Some(ModelFile { name, model, .. }) = &self.model else { return Ok(()) };
        model.fitted_to(method, model.scheme()).map(drop).map_err(|error| Error::data(name, error))
    }

    pub fn network(&self) -> Option<&Method> {
        if let Kind::Network(method) = &self.kind { Some(method) } else { None }
    }

    /// Whether there is any pre-training to do.
    pub fn pretrains(&self) -> bool {
        let learns = |method: &Method| !method.losses.is_empty() && method.pretrain.epochs.get() > 0;
        self.model.is_none() && self.network().is_some_and(learns)
    }

    /// The number of weights in its encoder, on the paper's molecule features.
    pub fn size(&self) -> Result<usize> {
        let Some(method) = self.network() else { return Ok(0) };
        let features = lemon_core::data::MoleculeFeatures::Paper;
        let scheme = FeatureScheme::Molecules { features, strip_salts: false };
        Model::new(method.clone(), scheme, &Device::cpu(), 0)?.parameters()
    }
}
