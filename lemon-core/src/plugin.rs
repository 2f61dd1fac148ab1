//! The three plugin traits. A plugin is an immutable struct whose fields are its RON settings.

use std::sync::Arc;

use rand::RngCore;

use crate::data::{Targets, Task};
use crate::graph::{Graph, GraphBatch};
use crate::nn::{Context, Rows};
use crate::random::{Seed, Stream};
use crate::spec::Ratio;
use crate::tensor::Tensor;
use crate::{Error, Result};

/// Turns a graph into one view of it.
#[typetag::serde]
pub trait View: Send + Sync {
    /// The view of `graph`. All randomness must come from `draw`.
    fn apply(&self, graph: &Graph, draw: &mut Draw) -> Result<Graph>;

    /// For a view that adapts during pre-training: itself.
    fn learning(&self) -> Option<&dyn Learning> {
        None
    }
}

/// The two ways in which a view can adapt to the encoder. Equal views of a method share what they learn.
pub trait Learning {
    /// After an epoch, the numbers that replace `learned`, which is empty at first. The view reads
    /// them from [`Draw::learned`], and they are saved with the weights.
    fn after_epoch(&self, learned: &[f32], _trial: Trial<'_>) -> Result<Vec<f32>> {
        Ok(learned.to_vec())
    }

    /// Weighs the edges of a batch of this view with a network of its own.
    ///
    /// Before each step of the encoder, that network takes a step to *raise* the method's losses.
    fn gates(&self, _context: &mut Context<'_>, _view: &GraphBatch) -> Result<Option<Gates>> {
        Ok(None)
    }
}

/// The total loss that the present weights would have if a view had learned these numbers, estimated
/// on this share of the batches. All calls after one epoch see the same graphs.
pub type Trial<'a> = &'a dyn Fn(&[f32], Ratio) -> Result<f32>;

/// What a view's own network makes of a batch.
pub struct Gates {
    /// A column with a factor for the messages of each link.
    pub values: Tensor,
    /// What that network minimises, besides raising the method's losses.
    pub penalties: Vec<Term>,
}

/// Turns the views of a batch into node states and readouts.
#[typetag::serde]
pub trait Encoder: Send + Sync {
    /// One encoding for each of `views`.
    fn encode(&self, context: &mut Context<'_>, views: &[GraphBatch]) -> Result<Vec<Encoding>>;
}

/// Turns encodings into terms to minimise. It owns its heads.
#[typetag::serde]
pub trait Loss: Send + Sync {
    /// Its terms for one batch.
    fn terms(&self, context: &mut Context<'_>, batch: &Batch, encodings: &[Encoding]) -> Result<Vec<Term>>;

    /// For a loss that serves as a method's `head`: a row per graph, with [`outputs`] columns per task.
    ///
    /// [`outputs`]: crate::data::TaskKind::outputs
    fn predict(
        &self,
        _context: &mut Context<'_>,
        _tasks: &[Task],
        _encodings: &[Encoding],
    ) -> Result<Tensor> {
        Err(Error::unsuitable("this loss makes no predictions, so it cannot be a head"))
    }
}

/// A view's random stream, which depends on the run's seed, the epoch, the graph and the slot.
pub struct Draw {
    graph: Seed,
    slot: usize,
    stream: Stream,
    pub(crate) learned: Option<Arc<[f32]>>,
    pub(crate) choice: usize,
}

impl Draw {
    /// The stream for the view in position `slot`, from the seed of one graph in one epoch.
    pub fn new(graph: Seed, slot: usize) -> Self {
        Self { graph, slot, stream: graph.at(slot).stream(), learned: None, choice: 0 }
    }

    /// The position of the view in its method's list.
    pub fn slot(&self) -> usize {
        self.slot
    }

    /// A stream that is the same for all views of this graph, for choices that they make together.
    pub fn joint(&self) -> Stream {
        self.graph.named("joint").stream()
    }

    /// What [`Learning::after_epoch`] last returned. It is empty in the first epoch.
    pub fn learned(&self) -> &[f32] {
        self.learned.as_deref().unwrap_or_default()
    }

    /// Tells the losses which of its alternatives the view took: see [`GraphBatch::choices`].
    pub fn record_choice(&mut self, choice: usize) {
        self.choice = choice;
    }

    /// `total` flags, of which `chosen` uniformly drawn ones are set.
    pub fn choose(&mut self, total: usize, chosen: usize) -> Vec<bool> {
        crate::random::choose(&mut self.stream, total, chosen)
    }
}

impl RngCore for Draw {
    fn next_u32(&mut self) -> u32 {
        self.stream.next_u32()
    }

    fn next_u64(&mut self) -> u64 {
        self.stream.next_u64()
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        self.stream.fill_bytes(bytes);
    }
}

/// The graphs of one step.
#[derive(Clone)]
pub struct Batch {
    /// The graphs as the data set has them, which the views' origins point into.
    pub source: GraphBatch,
    /// One batch for each view of the method.
    pub views: Vec<GraphBatch>,
    /// The labels when fine-tuning, with regression targets standardised.
    pub targets: Option<Targets>,
}

/// What an encoder makes of one view of a batch.
#[derive(Clone, Debug)]
pub struct Encoding {
    /// The states after each layer, a row per node.
    pub layers: Vec<Rows>,
    /// A row per graph.
    pub readout: Tensor,
}

impl Encoding {
    /// The states after the last layer.
    pub fn states(&self) -> Result<&Rows> {
        self.layers.last().ok_or_else(|| Error::unsuitable("the encoder gives no node states"))
    }

    /// The readouts of `encodings` side by side: the embedding of each graph.
    pub fn embedding(encodings: &[Self]) -> Result<Tensor> {
        Tensor::join(&encodings.iter().map(|encoding| &encoding.readout).collect::<Vec<_>>())
    }
}

/// One named part of the total loss.
#[derive(Clone, Debug)]
pub struct Term {
    /// Its name in logs and errors.
    pub name: String,
    /// Its factor in the total. Logs show the value without it.
    pub weight: f32,
    /// A 1 x 1 tensor.
    pub value: Tensor,
}

impl Term {
    /// A term that counts `weight` times.
    pub fn new(name: impl Into<String>, weight: f32, value: Tensor) -> Self {
        Self { name: name.into(), weight, value }
    }
}

/// The items in these slots of a list with one item per view, or an error that says which is missing.
pub fn slots<T, const N: usize>(per_view: &[T], slots: [usize; N]) -> Result<[&T; N]> {
    match slots.iter().find(|&&slot| slot >= per_view.len()) {
        None => Ok(slots.map(|slot| &per_view[slot])),
        Some(slot) => {
            Err(Error::unsuitable(format!("it needs {} views, but there are {}", slot + 1, per_view.len())))
        }
    }
}
