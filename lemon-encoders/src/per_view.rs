use lemon_core::graph::GraphBatch;
use lemon_core::nn::Context;
use lemon_core::{Encoder, Encoding, Error, Result};
use serde::{Deserialize, Serialize};

/// An encoder with its own weights for each view. With fewer views, the last encoders rest.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PerView {
    /// The encoders, in the order of the views.
    pub encoders: Vec<Box<dyn Encoder>>,
}

#[typetag::serde]
impl Encoder for PerView {
    fn encode(&self, context: &mut Context<'_>, views: &[GraphBatch]) -> Result<Vec<Encoding>> {
        if views.len() > self.encoders.len() {
            return Err(Error::unsuitable(format!(
                "it has {} `encoders` for {} views",
                self.encoders.len(),
                views.len()
            )));
        }
        let mut encodings = Vec::new();
        for (slot, (encoder, view)) in self.encoders.iter().zip(views.chunks(1)).enumerate() {
            encodings.extend(encoder.encode(&mut context.scope(slot), view)?);
        }
        Ok(encodings)
    }
}
