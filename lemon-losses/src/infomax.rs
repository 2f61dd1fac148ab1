use lemon_core::graph::Part;
use lemon_core::nn::{Context, Init, Pool};
use lemon_core::spec::NonNegative;
use lemon_core::{Batch, Encoding, Loss, Result, Term, slots};
use serde::{Deserialize, Serialize};

use crate::contrast::against_next;

/// Deep Graph Infomax, as Hu et al. (2020) apply it to many graphs. With `s = sigmoid(mean_v h_v)`,
/// a node tells its own graph's summary from that of the batch's next graph:
///
/// `mean_v softplus(-h_v W s_own) + mean_v softplus(h_v W s_next)`
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct Infomax {
    /// Its factor in the total loss.
    pub weight: NonNegative,
    /// The view, by its position in the method's list.
    pub view: usize,
}

impl Default for Infomax {
    fn default() -> Self {
        Self { weight: NonNegative::new(1.0), view: 0 }
    }
}

#[typetag::serde]
impl Loss for Infomax {
    fn terms(&self, context: &mut Context<'_>, batch: &Batch, encodings: &[Encoding]) -> Result<Vec<Term>> {
        let ([view], [encoding]) = (slots(&batch.views, [self.view])?, slots(encodings, [self.view])?);
        let (states, graphs) = (encoding.states()?, view.segments(Part::Nodes));
        let init = Init::Uniform(1.0 / (states.cols() as f32).sqrt());
        let bilinear = context.parameter("weight", [states.cols(); 2], init)?;
        let summaries = Pool::Mean.apply(states, graphs)?.sigmoid()?.dots(&bilinear)?;
        let value = against_next(&states.dense()?, &summaries, graphs.owners().enumerate().map(Into::into))?;
        Ok(vec![Term::new("infomax", self.weight.get(), value)])
    }
}
