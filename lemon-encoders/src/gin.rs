use lemon_core::graph::GraphBatch;
use lemon_core::nn::{Context, Messages, Normalisation, Rows, batch_norm, gin_update};
use lemon_core::spec::{Depth, Width};
use lemon_core::tensor::{Activation, Tensor};
use lemon_core::{Encoder, Encoding, Result};
use serde::{Deserialize, Serialize};

use crate::tower::{Readout, Tower, encode_each};

/// The graph isomorphism network with edge features, as Hu et al. (2020) pre-train it:
///
/// `x_i <- dropout(relu(batch_norm(mlp(x_i + loop + sum_j (x_j + attribute_ij)))))`
///
/// The last layer has no outer relu. All views go through the same weights.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct Gin {
    /// The width of the states.
    pub width: Width,
    /// The number of layers.
    pub depth: Depth,
    /// How states become a graph's vector.
    pub readout: Readout,
}

impl Default for Gin {
    fn default() -> Self {
        Self { width: Width::new(300), depth: Depth::new(5), readout: Readout::default() }
    }
}

#[typetag::serde]
impl Encoder for Gin {
    fn encode(&self, context: &mut Context<'_>, views: &[GraphBatch]) -> Result<Vec<Encoding>> {
        encode_each(self, context, views)
    }
}

#[typetag::serde]
impl Tower for Gin {
    fn depth(&self) -> usize {
        self.depth.get()
    }

    fn width(&self) -> usize {
        self.width.get()
    }

    fn normalisation(&self) -> Normalisation {
        Normalisation::None
    }

    fn layer(
        &self,
        context: &mut Context<'_>,
        messages: &Messages,
        states: &Rows,
        attributes: &Rows,
        last: bool,
    ) -> Result<Rows> {
        let updated = gin_update(context, messages, states, attributes, self.width.get())?;
        let activation = if last { Activation::None } else { Activation::Relu };
        let normalised = batch_norm(&mut context.scope("norm"), &updated, activation)?;
        context.dropout(normalised)
    }

    fn readout(&self, _: &mut Context<'_>, view: &GraphBatch, layers: &[Rows]) -> Result<Tensor> {
        self.readout.apply(view, layers)
    }
}
