//! The smallest useful encoder.

use lemon::prelude::*;

/// One round of message passing and one linear layer.
#[derive(Serialize, Deserialize)]
pub struct OneHop {
    width: Width,
}

#[typetag::serde]
impl Encoder for OneHop {
    fn encode(&self, context: &mut Context<'_>, views: &[GraphBatch]) -> Result<Vec<Encoding>> {
        let width = self.width.get();
        let encode = |view: &GraphBatch| {
            let nodes = embed(&mut context.scope("nodes"), view.graph().nodes(), width)?;
            let edges = embed(&mut context.scope("edges"), view.graph().links(), width)?;
            let own = context.parameter("own", [1, width], Init::Constant(0.0))?;
            let sums = Messages::new(view, Normalisation::None)?.pass(&nodes, &edges, &own)?;
            let states = Linear::new(context, width, width)?.apply_to_sums(sums, Activation::Relu)?;
            let readout = Pool::Mean.apply(&states, view.segments(Part::Nodes))?;
            Ok(Encoding { readout, layers: vec![states] })
        };
        views.iter().map(encode).collect()
    }
}
