use lemon_core::graph::{GraphBatch, Part};
use lemon_core::nn::{Context, Messages, Normalisation, Pool, Rows, embed};
use lemon_core::tensor::Tensor;
use lemon_core::{Encoding, Result};
use serde::{Deserialize, Serialize};

/// A stack of message-passing layers that can take its edge attributes from outside, which is
/// what lets [`DualHelix`](crate::DualHelix) twist two of them together.
#[typetag::serde]
pub trait Tower: Send + Sync {
    /// The number of layers.
    fn depth(&self) -> usize;

    /// The width of its states and edge attributes.
    fn width(&self) -> usize;

    /// How it weighs a neighbourhood.
    fn normalisation(&self) -> Normalisation;

    /// The states before the first layer.
    fn input(&self, context: &mut Context<'_>, view: &GraphBatch) -> Result<Rows> {
        embed(&mut context.scope("input"), view.graph().nodes(), self.width())
    }

    /// The states after one more layer, given a row of `attributes` per link.
    fn layer(
        &self,
        context: &mut Context<'_>,
        messages: &Messages,
        states: &Rows,
        attributes: &Rows,
        last: bool,
    ) -> Result<Rows>;

    /// A row per graph, from the states after each layer.
    fn readout(&self, context: &mut Context<'_>, view: &GraphBatch, layers: &[Rows]) -> Result<Tensor>;
}

/// Which layers a readout pools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Layers {
    /// The last.
    #[default]
    Last,
    /// Each, side by side.
    All,
}

/// How node states become a graph's vector.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Readout {
    /// How the nodes are pooled.
    pub pool: Pool,
    /// Which layers are pooled.
    pub layers: Layers,
}

impl Readout {
    /// A row per graph.
    pub fn apply(self, view: &GraphBatch, layers: &[Rows]) -> Result<Tensor> {
        let first = if self.layers == Layers::Last { layers.len().saturating_sub(1) } else { 0 };
        let pooled = layers[first..].iter().map(|states| self.pool.apply(states, view.segments(Part::Nodes)));
        Tensor::join(&pooled.collect::<Result<Vec<_>>>()?.iter().collect::<Vec<_>>())
    }
}

/// A tower partway through one view.
pub(crate) struct Climb<'a> {
    tower: &'a dyn Tower,
    view: &'a GraphBatch,
    messages: Messages,
    /// The input, then the states after each layer so far.
    states: Vec<Rows>,
}

impl<'a> Climb<'a> {
    pub fn start(tower: &'a dyn Tower, context: &mut Context<'_>, view: &'a GraphBatch) -> Result<Self> {
        let messages = Messages::new(view, tower.normalisation())?;
        Ok(Self { tower, view, messages, states: vec![tower.input(context, view)?] })
    }

    pub fn states(&self) -> &Rows {
        &self.states[self.states.len() - 1]
    }

    /// Runs the next layer, with these edge attributes or else its own embedding of the edges' features.
    pub fn advance(&mut self, context: &mut Context<'_>, attributes: Option<Rows>) -> Result<()> {
        let index = self.states.len() - 1;
        let context = &mut context.scope(format_args!("layers.{index}"));
        let attributes = match attributes {
            Some(attributes) => attributes,
            None => embed(&mut context.scope("edge"), self.view.graph().links(), self.tower.width())?,
        };
        let last = index + 1 == self.tower.depth();
        self.states.push(self.tower.layer(context, &self.messages, self.states(), &attributes, last)?);
        Ok(())
    }

    pub fn finish(mut self, context: &mut Context<'_>) -> Result<Encoding> {
        let layers = self.states.split_off(1);
        Ok(Encoding { readout: self.tower.readout(context, self.view, &layers)?, layers })
    }
}

/// Runs one tower, with the same weights, on each view in turn.
pub(crate) fn encode_each(
    tower: &dyn Tower,
    context: &mut Context<'_>,
    views: &[GraphBatch],
) -> Result<Vec<Encoding>> {
    let encode = |view| {
        let mut climb = Climb::start(tower, context, view)?;
        (0..tower.depth()).try_for_each(|_| climb.advance(context, None))?;
        climb.finish(context)
    };
    views.iter().map(encode).collect()
}
