//! The fields of an experiment, and the plain ones as typed values.

use itertools::Itertools;
use lemon_core::model::Stage;
use lemon_core::spec::{Field, Node, Whole};
use lemon_core::tensor::DeviceChoice;
use lemon_core::{Result, suggestion};
use serde::Deserialize;

use super::slurm::Slurm;
use crate::protocol::Protocol;

/// The fields that say how a spec is put together from others.
pub(super) const LAYERING: [&str; 3] = ["extends", "set", "variants"];
/// The fields that are read from their trees, since they hold positions, paths or methods.
pub(super) const TREES: [&str; 7] = ["datasets", "corpus", "read", "seeds", "methods", "axes", "best_of"];
/// The fields of [`Conditions`].
pub(super) const PLAIN: [&str; 7] =
    ["protocol", "pretrain_each_seed", "embed_after", "device", "threads", "checkpoint_seconds", "slurm"];

/// What all methods at one point of a grid share.
#[derive(Deserialize)]
pub(super) struct Conditions {
    pub protocol: Protocol,
    /// Whether pre-training on a corpus is repeated for each seed. The papers do it once.
    #[serde(default)]
    pub pretrain_each_seed: bool,
    /// After which stage the first seed keeps embeddings for the report to draw.
    pub embed_after: Option<Stage>,
    #[serde(default)]
    pub device: DeviceChoice,
    /// Threads for each job, if its size is not to decide.
    pub threads: Option<Whole<1, 4096>>,
    pub checkpoint_seconds: Option<u64>,
    #[serde(default)]
    pub slurm: Slurm,
}

impl Conditions {
    pub fn of(tree: &Node) -> Result<Self> {
        let conditions: Self = without(tree, &TREES).deserialize()?;
        let draws = match conditions.protocol {
            Protocol::Transfer(_) => true,
            Protocol::Pretrain => conditions.embed_after.is_none(),
            _ => conditions.embed_after != Some(Stage::Finetuning),
        };
        match tree.get("embed_after").filter(|_| !draws) {
            Some(node) => Err(node.error("this protocol has no embeddings to draw after that stage")),
            None => Ok(conditions),
        }
    }
}

/// A copy of `node` less these fields.
pub(super) fn without(node: &Node, keys: &[&str]) -> Node {
    let mut node = node.clone();
    keys.iter().for_each(|key| drop(node.remove(key)));
    node
}

/// The entries of a map, which `example` shows in the error for anything else.
pub(super) fn entries<'a>(node: &'a Node, example: &str) -> Result<&'a [Field]> {
    node.fields().filter(|_| node.name().is_none()).ok_or_else(|| node.error(format!("expected {example}")))
}

/// Refuses a field that is not among `known`.
pub(super) fn check_fields(fields: &[Field], known: &[&str]) -> Result<()> {
    match fields.iter().find(|field| !known.contains(&field.key.as_str())) {
        Some(field) => {
            Err(field.error(format!("unknown field `{}`; {}", field.key, suggestion(&field.key, known))))
        }
        None => Ok(()),
    }
}

/// The items of a list, or else the node as its only item.
pub(super) fn one_or_more(node: &Node) -> &[Node] {
    node.items().unwrap_or(std::slice::from_ref(node))
}

/// A list of seeds, or a number of them from 0. The default is the seed 0.
pub(super) fn seeds(node: Option<&Node>) -> Result<Vec<u64>> {
    let Some(node) = node else { return Ok(vec![0]) };
    if node.items().is_none() {
        return Ok((0..node.deserialize::<Whole<1, 10_000>>()?.get() as u64).collect());
    }
    let seeds: Vec<u64> = node.deserialize()?;
    let usable = !seeds.is_empty() && seeds.iter().all_unique();
    usable.then_some(seeds).ok_or_else(|| node.error("list one or more different seeds"))
}
