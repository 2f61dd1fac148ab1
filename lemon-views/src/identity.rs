use lemon_core::graph::Graph;
use lemon_core::{Draw, Result, View};
use serde::{Deserialize, Serialize};

/// The graph as it is.
#[derive(Serialize, Deserialize)]
pub struct Identity;

#[typetag::serde]
impl View for Identity {
    fn apply(&self, graph: &Graph, _: &mut Draw) -> Result<Graph> {
        Ok(graph.clone())
    }
}
