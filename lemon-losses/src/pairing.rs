//! Choosing what to contrast, apart from how it is scored.

use lemon_core::graph::{GraphBatch, Part};
use lemon_core::nn::Context;
use lemon_core::tensor::Tensor;
use lemon_core::{Batch, Encoding, Result, Segments, slots};
use serde::{Deserialize, Serialize};

use crate::Heads;

/// What is contrasted with what.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Level {
    /// A graph's readout with its readout in the other view. The negatives are the other graphs.
    Graphs,
    /// A node with the node of the same origin in the other view. The negatives are all other such nodes of the batch.
    Nodes,
    /// A node with its graph's readout in the other view. The negatives are the other graphs.
    NodesToGraphs,
}

/// The positive and negative pairs of a contrastive loss.
///
/// A node's vector is its state in as many of the last layers as make up the width of the readout.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Pairing {
    /// What is contrasted with what.
    pub level: Level,
    /// The projection heads. Nodes and graphs never share one.
    pub heads: Heads,
    /// Whether each view in turn gives the anchors, or only the first.
    pub symmetric: bool,
    /// The two views, by their position in the method's list.
    pub views: [usize; 2],
}

impl Default for Pairing {
    fn default() -> Self {
        Self { level: Level::Graphs, heads: Heads::Shared, symmetric: true, views: [0, 1] }
    }
}

/// Projected anchors and samples. One sample is an anchor's positive, and all others are its negatives.
pub struct Pairs {
    /// A row per anchor.
    pub anchors: Tensor,
    /// A row per sample.
    pub samples: Tensor,
    /// For each sample, the anchors whose positive it is.
    pub groups: Segments,
}

impl Pairs {
    /// The same with rows of length one.
    pub fn normalised(self) -> Result<Self> {
        Ok(Self { anchors: self.anchors.unit_rows()?, samples: self.samples.unit_rows()?, ..self })
    }

    /// The positive of each anchor.
    pub fn positives(&self) -> Result<Tensor> {
        self.samples.gather(self.groups.owners())
    }

    /// The dot product of each anchor with its positive, as a column.
    pub fn positive_dots(&self) -> Result<Tensor> {
        let pairs: Vec<[usize; 2]> = self.groups.owners().enumerate().map(Into::into).collect();
        self.anchors.pair_dots(&self.samples, &pairs)
    }

    /// The number of negative pairs.
    pub fn negative_count(&self) -> usize {
        self.anchors.rows() * self.samples.rows().saturating_sub(1)
    }
}

impl Pairing {
    /// The mean of `score` over the directions. One without a negative pair counts as zero.
    pub fn mean(
        &self,
        context: &mut Context<'_>,
        batch: &Batch,
        encodings: &[Encoding],
        score: impl Fn(Pairs) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let directions = self.directions(context, batch, encodings)?;
        let share = 1.0 / directions.len() as f32;
        let mut scored = directions.into_iter().filter(|pairs| pairs.negative_count() > 0);
        scored.try_fold(context.device().zeros([1, 1])?, |sum, pairs| sum.add(&score(pairs)?.scale(share)?))
    }

    /// The pairs with anchors from the first view and, if symmetric, those with anchors from the second.
    pub fn directions(
        &self,
        context: &mut Context<'_>,
        batch: &Batch,
        encodings: &[Encoding],
    ) -> Result<Vec<Pairs>> {
        let (views, encodings) = (slots(&batch.views, self.views)?, slots(encodings, self.views)?);
        let sides =
            [0, 1].map(|slot| Side { slot, heads: self.heads, view: views[slot], encoding: encodings[slot] });
        let orders = [[0, 1], [1, 0]].into_iter().take(1 + usize::from(self.symmetric));
        let aligned = match self.level {
            Level::Graphs => [sides[0].graphs(context)?, sides[1].graphs(context)?],
            Level::Nodes => {
                let counterparts = views[0].counterparts(Part::Nodes, views[1])?.into_iter().enumerate();
                let (ours, theirs): (Vec<_>, Vec<_>) =
                    counterparts.filter_map(|(node, other)| Some((node, other? as usize))).unzip();
                [sides[0].nodes(context)?.gather(ours)?, sides[1].nodes(context)?.gather(theirs)?]
            }
            Level::NodesToGraphs => {
                let pairs = |[local, global]: [usize; 2]| {
                    let (anchors, samples) = (sides[local].nodes(context)?, sides[global].graphs(context)?);
                    Ok(Pairs { anchors, samples, groups: views[local].segments(Part::Nodes).clone() })
                };
                return orders.map(pairs).collect();
            }
        };
        let pairs = |order: [usize; 2]| {
            let [anchors, samples] = order.map(|side| aligned[side].clone());
            Pairs { groups: Segments::singles(anchors.rows()), anchors, samples }
        };
        Ok(orders.map(pairs).collect())
    }
}

struct Side<'a> {
    slot: usize,
    heads: Heads,
    view: &'a GraphBatch,
    encoding: &'a Encoding,
}

impl Side<'_> {
    fn graphs(&self, context: &mut Context<'_>) -> Result<Tensor> {
        let readout = &self.encoding.readout;
        self.heads.project(context, self.slot, readout, self.view.choices(), readout.cols())
    }

    fn nodes(&self, context: &mut Context<'_>) -> Result<Tensor> {
        let Encoding { layers, readout } = self.encoding;
        let count = (readout.cols() / self.encoding.states()?.cols().max(1)).clamp(1, layers.len());
        let states =
            layers[layers.len() - count..].iter().map(|states| states.dense()).collect::<Result<Vec<_>>>()?;
        let choices: Vec<usize> =
            self.view.segments(Part::Nodes).owners().map(|graph| self.view.choices()[graph]).collect();
        let vectors = Tensor::join(&states.iter().collect::<Vec<_>>())?;
        self.heads.project(&mut context.scope("nodes"), self.slot, &vectors, &choices, readout.cols())
    }
}
