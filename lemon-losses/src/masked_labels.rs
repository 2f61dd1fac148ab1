use lemon_core::graph::{GraphBatch, Origin};
use lemon_core::nn::{Context, Linear};
use lemon_core::spec::NonNegative;
use lemon_core::tensor::{Activation, Tensor};
use lemon_core::{Batch, Encoding, Error, Loss, Result, Term, slots};
use serde::{Deserialize, Serialize};

/// AttrMasking (Hu et al., 2020): a linear layer recovers the first label, such as the element, of
/// each masked node. The loss is the mean cross-entropy.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct MaskedLabels {
    /// Its factor in the total loss.
    pub weight: NonNegative,
    /// The view, by its position in the method's list.
    pub view: usize,
}

impl Default for MaskedLabels {
    fn default() -> Self {
        Self { weight: NonNegative::new(1.0), view: 0 }
    }
}

#[typetag::serde]
impl Loss for MaskedLabels {
    fn terms(&self, context: &mut Context<'_>, batch: &Batch, encodings: &[Encoding]) -> Result<Vec<Term>> {
        let ([view], [encoding]) = (slots(&batch.views, [self.view])?, slots(encodings, [self.view])?);
        let (nodes, truth) = hidden_labels(context, batch, view)?;
        let states = encoding.states()?.select(&nodes)?.dense()?;
        let logits = Linear::new(context, states.cols(), truth.cols())?.apply(&states, Activation::None)?;
        let value = logits.log_softmax()?.row_dots(&truth)?.mean()?.scale(-1.0)?;
        Ok(vec![Term::new("masked", self.weight.get(), value)])
    }
}

/// The masked nodes of `view`, and for each the first label of its origin, one-hot.
pub(crate) fn hidden_labels(
    context: &Context<'_>,
    batch: &Batch,
    view: &GraphBatch,
) -> Result<(Vec<Option<u32>>, Tensor)> {
    let (source, shown) = (batch.source.graph(), view.graph().nodes());
    let classes = shown.columns().vocabulary.first().map_or(0, |size| size.saturating_sub(1));
    if classes == 0 {
        return Err(Error::unsuitable("the nodes have no label to recover"));
    }
    let (mut nodes, mut truth) = (Vec::new(), Vec::new());
    for node in (0..shown.len()).filter(|&node| shown.is_masked(node)) {
        let labels = match view.graph().node_origins()[node] {
            Origin::Node(node) => source.nodes().labels(node as usize),
            Origin::Edge(edge) => source.links().labels(edge as usize),
            Origin::New => continue,
        };
        nodes.push(Some(node as u32));
        truth.extend((0..classes).map(|class| f32::from(labels.first() == Some(&class))));
    }
    let truth = context.device().tensor([nodes.len(), classes as usize], truth)?;
    Ok((nodes, truth))
}
