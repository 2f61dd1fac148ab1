use lemon_core::graph::Graph;
use lemon_core::{Draw, Result, View};
use serde::{Deserialize, Serialize};

/// The line graph: a node for each edge, adjacent where two edges share a node. It loses nothing and draws nothing.
#[derive(Serialize, Deserialize)]
pub struct LineGraphView;

#[typetag::serde]
impl View for LineGraphView {
    fn apply(&self, graph: &Graph, _: &mut Draw) -> Result<Graph> {
        Ok(graph.line_graph())
    }
}
