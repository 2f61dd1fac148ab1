use lemon_core::graph::{GraphBatch, Part};
use lemon_core::nn::Context;
use lemon_core::{Encoder, Encoding, Error, Result};
use serde::{Deserialize, Serialize};

use crate::Gin;
use crate::tower::{Climb, Tower};

const STRANDS: [&str; 2] = ["graph", "line"];

/// LEMON's encoder: two towers with separate weights, on a graph and on its line graph.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct DualHelix {
    /// The design of both towers.
    pub tower: Box<dyn Tower>,
    /// Edge attribute fusion: after the first layer, the attribute of an edge is the state that
    /// the other tower has for it. An edge that the other view lacks gets zeros.
    pub fusion: bool,
}

impl Default for DualHelix {
    fn default() -> Self {
        Self { tower: Box::new(Gin::default()), fusion: true }
    }
}

#[typetag::serde]
impl Encoder for DualHelix {
    fn encode(&self, context: &mut Context<'_>, views: &[GraphBatch]) -> Result<Vec<Encoding>> {
        let [graph, line] = views else {
            return Err(Error::unsuitable(format!("it reads two views, not {}", views.len())));
        };
        let counterparts = match self.fusion {
            true => Some([graph.counterparts(Part::Links, line)?, line.counterparts(Part::Links, graph)?]),
            false => None,
        };
        let start = |(view, strand)| Climb::start(&*self.tower, &mut context.scope(strand), view);
        let mut climbs: Vec<Climb<'_>> = views.iter().zip(STRANDS).map(start).collect::<Result<_>>()?;
        for layer in 0..self.tower.depth() {
            let picks = counterparts.as_ref().filter(|_| layer > 0);
            let fused = [0, 1].map(|own| picks.map(|picks| climbs[1 - own].states().select(&picks[own])));
            for ((climb, strand), attributes) in climbs.iter_mut().zip(STRANDS).zip(fused) {
                climb.advance(&mut context.scope(strand), attributes.transpose()?)?;
            }
        }
        climbs
            .into_iter()
            .zip(STRANDS)
            .map(|(climb, strand)| climb.finish(&mut context.scope(strand)))
            .collect()
    }
}
