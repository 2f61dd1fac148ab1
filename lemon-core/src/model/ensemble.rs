//! What a model file holds: one network or several, and what tells how far to trust them.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::archive::{self, Lists, Storage};
use super::{Contributions, Model, Outputs, Training};
use crate::chem::Bits;
use crate::data::FeatureScheme;
use crate::graph::Graph;
use crate::nn::Weights;
use crate::spec::{Method, Node};
use crate::tensor::Device;
use crate::{Error, Matrix, Result, files};

const FINGERPRINTS: &str = "training.fingerprints";
const LEARNT: &str = "training.identities";

/// Networks of one method whose predictions are averaged.
#[derive(Clone)]
pub struct Ensemble {
    /// Never empty.
    networks: Vec<Model>,
    /// For each task, half the width of its 90% interval, if it has one.
    pub margins: Vec<Option<f32>>,
    /// The fingerprints of the molecules that it was last fine-tuned on.
    pub fingerprints: Vec<Bits>,
    /// The [identities](crate::chem::Molecule::identity) of all molecules whose labels have shaped its weights.
    pub learnt: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    spec: String,
    features: FeatureScheme,
    networks: Vec<Network>,
    margins: Vec<Option<f32>>,
}

#[derive(Serialize, Deserialize)]
struct Network {
    outputs: Option<Outputs>,
    trained_on: Vec<Training>,
}

impl From<Model> for Ensemble {
    fn from(model: Model) -> Self {
        Self { networks: vec![model], margins: Vec::new(), fingerprints: Vec::new(), learnt: Vec::new() }
    }
}

impl Ensemble {
    /// One or more networks with the same method, features and tasks.
    pub fn new(networks: Vec<Model>) -> Result<Self> {
        let first = networks.first().ok_or_else(|| Error::unsuitable("an ensemble needs a network"))?;
        let spec = first.method.to_ron()?;
        for other in &networks[1..] {
            if other.scheme != first.scheme
                || other.tasks() != first.tasks()
                || other.method.to_ron()? != spec
            {
                return Err(Error::unsuitable(
                    "an ensemble's networks must share a method, features and tasks",
                ));
            }
        }
        let alone = Self::from(first.clone());
        Ok(Self { networks, ..alone })
    }

    /// Reads a model file.
    pub fn load(path: &Path, device: &Device) -> Result<Self> {
        Self::from_bytes(&std::fs::read(path).map_err(Error::io(path))?, path, device)
    }

    /// Reads the contents of a model file, which errors call `path`.
    pub fn from_bytes(bytes: &[u8], path: &Path, device: &Device) -> Result<Self> {
        let refuse = |message: String| Error::Model { path: path.to_owned(), message };
        let (header, tensors, mut lists) = archive::unpack::<Header>(bytes, path, device)?;
        let method: Method = Node::parse("its spec", &header.spec).and_then(|spec| spec.deserialize()).map_err(|error| {
            refuse(format!("it needs a plugin or a setting that this program lacks ({error}); use the program that wrote it"))
        })?;
        let network = |(index, Network { outputs, trained_on })| {
            let (mut stored, mut weights) = (Weights::new(device, 0), Weights::new(device, 0));
            let prefix = format!("{index}.");
            let own = tensors.iter().filter_map(|(name, tensor)| Some((name.strip_prefix(&prefix)?, tensor)));
            own.for_each(|(name, tensor)| stored.set(name, tensor.clone()));
            weights.adopt(&stored, "")?;
            Ok(Model {
                method: method.clone(),
                scheme: header.features.clone(),
                weights,
                outputs,
                trained_on,
            })
        };
        let networks = header.networks.into_iter().enumerate().map(network).collect::<Result<_>>()?;
        Ok(Self {
            margins: header.margins,
            fingerprints: lists.remove(FINGERPRINTS).unwrap_or_default().as_chunks().0.to_vec(),
            learnt: lists.remove(LEARNT).unwrap_or_default(),
            ..Self::new(networks).map_err(|error| refuse(error.to_string()))?
        })
    }

    /// Writes the model file, whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        files::write(path, self.to_bytes()?)
    }

    /// The contents of the model file. The names of a network's tensors start with its number.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.pack(Storage::Exact)
    }

    /// The contents of a file of about half the size: the weights are rounded to float16, and
    /// the heads of pre-training, which nothing reads again, are left out.
    pub fn to_compact_bytes(&self) -> Result<Vec<u8>> {
        let mut compact = self.clone();
        for model in &mut compact.networks {
            model.weights.retain(|name| !name.starts_with("losses."));
        }
        compact.pack(Storage::Half)
    }

    fn pack(&self, storage: Storage) -> Result<Vec<u8>> {
        let network =
            |model: &Model| Network { outputs: model.outputs.clone(), trained_on: model.trained_on.clone() };
        let header = Header {
            spec: self.first().method.to_ron()?,
            features: self.first().scheme.clone(),
            networks: self.networks.iter().map(network).collect(),
            margins: self.margins.clone(),
        };
        let tensors = self.networks.iter().enumerate().flat_map(|(index, model)| {
            model.weights.iter().map(move |(name, tensor)| (format!("{index}.{name}"), tensor))
        });
        let lists = Lists::from([
            (FINGERPRINTS.into(), self.fingerprints.concat()),
            (LEARNT.into(), self.learnt.clone()),
        ]);
        archive::pack(&header, tensors, &lists, storage)
    }

    /// Its networks.
    pub fn networks(&self) -> &[Model] {
        &self.networks
    }

    /// The network that speaks for all on the method, features and tasks, and that embeds.
    pub fn first(&self) -> &Model {
        &self.networks[0]
    }

    /// The mean of the networks' [predictions](Model::predict).
    pub fn predict(&self, graphs: impl Iterator<Item = Graph> + Clone) -> Result<Matrix> {
        let each: Vec<_> =
            self.networks.iter().map(|model| model.predict(graphs.clone())).collect::<Result<_>>()?;
        Ok(Matrix::new(each[0].rows(), each[0].cols(), mean(&each, Matrix::values)))
    }

    /// The mean of the networks' [contributions](Model::explain).
    pub fn explain(&self, graph: &Graph, column: usize) -> Result<Contributions> {
        let each: Vec<_> =
            self.networks.iter().map(|model| model.explain(graph, column)).collect::<Result<_>>()?;
        Ok(Contributions { nodes: mean(&each, |own| &own.nodes), edges: mean(&each, |own| &own.edges) })
    }
}

fn mean<T>(each: &[T], values: impl Fn(&T) -> &[f32]) -> Vec<f32> {
    let at =
        |index: usize| each.iter().map(|own| f64::from(values(own)[index])).sum::<f64>() / each.len() as f64;
    (0..values(&each[0]).len()).map(|index| at(index) as f32).collect()
}
