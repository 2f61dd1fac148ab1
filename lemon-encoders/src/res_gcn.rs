use lemon_core::graph::GraphBatch;
use lemon_core::nn::{Context, Init, Linear, Messages, Normalisation, Pool, Rows, batch_norm};
use lemon_core::spec::{Depth, Width};
use lemon_core::tensor::{Activation, Tensor};
use lemon_core::{Encoder, Encoding, Result};
use serde::{Deserialize, Serialize};

use crate::tower::{Layers, Readout, Tower, encode_each};

/// The graph convolutional network of GraphCL's semi-supervised protocol, with edge features:
///
/// `x_i <- batch_norm(relu(linear(sum_j (x_j + attribute_ij) / sqrt(d_i d_j))))`
///
/// The sum includes `i` itself, and the last layer has no batch norm. The pooled states then pass
/// batch norm, a linear layer with relu, and batch norm. Despite its name, the published setting has
/// no residual connections.
///
/// The published network also normalises its input, which includes degrees. Here all nodes may start
/// alike, as in the line graph of unlabelled edges, and normalising by a variance of zero would
/// magnify the lag of the running mean until predictions are noise.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct ResGcn {
    /// The width of the states.
    pub width: Width,
    /// The number of convolutions. The papers count the input and the output layer too, and say 5.
    pub depth: Depth,
    /// Whether a layer's input is added to its output.
    pub residual: bool,
    /// How states become a graph's vector.
    pub readout: Readout,
}

impl Default for ResGcn {
    fn default() -> Self {
        let readout = Readout { pool: Pool::Sum, layers: Layers::Last };
        Self { width: Width::new(128), depth: Depth::new(3), residual: false, readout }
    }
}

#[typetag::serde]
impl Encoder for ResGcn {
    fn encode(&self, context: &mut Context<'_>, views: &[GraphBatch]) -> Result<Vec<Encoding>> {
        encode_each(self, context, views)
    }
}

#[typetag::serde]
impl Tower for ResGcn {
    fn depth(&self) -> usize {
        self.depth.get()
    }

    fn width(&self) -> usize {
        self.width.get()
    }

    fn normalisation(&self) -> Normalisation {
        Normalisation::Symmetric
    }

    fn layer(
        &self,
        context: &mut Context<'_>,
        messages: &Messages,
        states: &Rows,
        attributes: &Rows,
        last: bool,
    ) -> Result<Rows> {
        let width = self.width.get();
        let linear = Linear {
            weight: context.parameter("weight", [width, width], Init::Xavier)?,
            bias: context.parameter("bias", [1, width], Init::Constant(0.0))?,
        };
        let sums = messages.pass(states, attributes, &context.device().zeros([1, width])?)?;
        let output = linear.apply_to_sums(sums, Activation::Relu)?;
        let output = if self.residual { output.dense()?.add(&states.dense()?)?.into() } else { output };
        let output =
            if last { output } else { batch_norm(&mut context.scope("norm"), &output, Activation::None)? };
        context.dropout(output)
    }

    fn readout(&self, context: &mut Context<'_>, view: &GraphBatch, layers: &[Rows]) -> Result<Tensor> {
        let context = &mut context.scope("readout");
        let pooled = self.readout.apply(view, layers)?.into();
        let pooled = batch_norm(&mut context.scope("norm_in"), &pooled, Activation::None)?.dense()?;
        let hidden =
            Linear::new(context, pooled.cols(), self.width.get())?.apply(&pooled, Activation::Relu)?;
        batch_norm(&mut context.scope("norm_out"), &hidden.into(), Activation::None)?.dense()
    }
}
