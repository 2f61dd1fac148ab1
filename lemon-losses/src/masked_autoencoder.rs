use lemon_core::nn::{Context, Init, Messages, Normalisation, Rows, embed, gin_update};
use lemon_core::spec::{NonNegative, Whole};
use lemon_core::tensor::{Activation, Sparse, Tensor};
use lemon_core::{Batch, Encoding, Loss, Result, Term, slots};
use serde::{Deserialize, Serialize};

use crate::masked_labels::hidden_labels;

/// GraphMAE (Hou et al., 2022). The states pass a PReLU and a linear map, those of the masked nodes
/// are zeroed again, and one GIN layer decodes them. Over the masked nodes:
///
/// `mean (1 - cos(decoded, one-hot first label))^exponent`
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct MaskedAutoencoder {
    /// Its factor in the total loss.
    pub weight: NonNegative,
    /// Above 1, nodes that are nearly right count less. The paper's gamma.
    pub exponent: Whole<1, 16>,
    /// The view, by its position in the method's list.
    pub view: usize,
}

impl Default for MaskedAutoencoder {
    fn default() -> Self {
        Self { weight: NonNegative::new(1.0), exponent: Whole::new(1), view: 0 }
    }
}

#[typetag::serde]
impl Loss for MaskedAutoencoder {
    fn terms(&self, context: &mut Context<'_>, batch: &Batch, encodings: &[Encoding]) -> Result<Vec<Term>> {
        let ([view], [encoding]) = (slots(&batch.views, [self.view])?, slots(encodings, [self.view])?);
        let ((nodes, truth), states) = (hidden_labels(context, batch, view)?, encoding.states()?);
        let (graph, width) = (view.graph(), states.cols());
        let shown: Vec<_> =
            (0..states.len()).map(|node| (!graph.nodes().is_masked(node)).then_some(node as u32)).collect();
        let codes = Rows::from(states.select(&shown)?.map(|states| to_decoder(context, states))?.dense()?);
        let context = &mut context.scope("decoder");
        let attributes = embed(&mut context.scope("edge"), graph.links(), width)?;
        let messages = Messages::new(view, Normalisation::None)?;
        let decoded =
            gin_update(context, &messages, &codes, &attributes, truth.cols())?.select(&nodes)?.dense()?;
        let errors = decoded.unit_rows()?.row_dots(&truth)?.scale(-1.0)?.shift(1.0)?;
        let powers = (1..self.exponent.get()).try_fold(errors.clone(), |power, _| power.mul(&errors))?;
        Ok(vec![Term::new("reconstruction", self.weight.get(), powers.mean()?)])
    }
}

/// PReLU, then a linear map without bias. Zeros stay zeros, so it does not matter that masking comes first.
fn to_decoder(context: &mut Context<'_>, states: &Tensor) -> Result<Tensor> {
    let [rows, width] = states.shape();
    let slope = context.parameter("slope", [1, 1], Init::Constant(0.25))?;
    let weight =
        context.parameter("to_decoder", [width, width], Init::Uniform(1.0 / (width as f32).sqrt()))?;
    // `slope x + (1 - slope) relu(x)`, through the sparse product, which is threaded.
    let positive = Sparse::picking(0..rows).apply_layer(&[states], None, Activation::Relu)?;
    let parts = [states.scale_rows(&slope)?, positive.scale_rows(&slope.scale(-1.0)?.shift(1.0)?)?];
    let sum: Sparse = (0..rows).map(|row| [(row, 1.0), (rows + row, 1.0)]).collect();
    sum.apply(&[&parts[0], &parts[1]])?.dots(&weight)
}
