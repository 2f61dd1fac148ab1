use lemon_core::graph::Part;
use lemon_core::nn::{Context, Pool};
use lemon_core::spec::NonNegative;
use lemon_core::{Batch, Encoding, Loss, Result, Term, slots};
use serde::{Deserialize, Serialize};

use crate::contrast::against_next;

/// ContextPred (Hu et al., 2020). `h` is the state of a graph's first node in the first view, and
/// `c` the mean state in the second view of the nodes that both views have:
///
/// `mean softplus(-h . c_own) + mean softplus(h . c_next)`
///
/// A graph whose views share no node is left out.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct ContextPrediction {
    /// Its factor in the total loss.
    pub weight: NonNegative,
    /// The neighbourhood and its context, by their position in the method's list.
    pub views: [usize; 2],
}

impl Default for ContextPrediction {
    fn default() -> Self {
        Self { weight: NonNegative::new(1.0), views: [0, 1] }
    }
}

#[typetag::serde]
impl Loss for ContextPrediction {
    fn terms(&self, _: &mut Context<'_>, batch: &Batch, encodings: &[Encoding]) -> Result<Vec<Term>> {
        let ([inner, outer], [of_inner, of_outer]) =
            (slots(&batch.views, self.views)?, slots(encodings, self.views)?);
        let counterparts = inner.counterparts(Part::Nodes, outer)?;
        let (mut roots, mut shared, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
        for nodes in inner.segments(Part::Nodes).iter() {
            let own = counterparts[nodes.clone()].iter().filter(|node| node.is_some());
            if let size @ 1.. = own.clone().count() {
                roots.push(Some(nodes.start as u32));
                shared.extend(own);
                sizes.push(size);
            }
        }
        let contexts =
            Pool::Mean.apply(&of_outer.states()?.select(&shared)?, &sizes.into_iter().collect())?;
        let roots = of_inner.states()?.select(&roots)?.dense()?;
        let value = against_next(&roots, &contexts, (0..roots.rows()).map(|graph| [graph; 2]))?;
        Ok(vec![Term::new("context", self.weight.get(), value)])
    }
}
