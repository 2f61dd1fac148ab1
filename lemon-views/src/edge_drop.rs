use lemon_core::graph::Graph;
use lemon_core::spec::Ratio;
use lemon_core::{Draw, Result, View};
use serde::{Deserialize, Serialize};

/// Removes uniformly chosen edges.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct EdgeDrop {
    /// The share of edges to remove, rounded down.
    pub ratio: Ratio,
}

impl Default for EdgeDrop {
    fn default() -> Self {
        Self { ratio: Ratio::new(0.2) }
    }
}

#[typetag::serde]
impl View for EdgeDrop {
    fn apply(&self, graph: &Graph, draw: &mut Draw) -> Result<Graph> {
        let dropped = draw.choose(graph.edge_count(), self.ratio.of(graph.edge_count()));
        Ok(graph.keep_edges(|edge| !dropped[edge]))
    }
}

#[test]
fn removes_its_share_of_edges_and_no_node() {
    for view in crate::testing::draws("EdgeDrop(ratio: 0.3)", &crate::testing::path(11)) {
        assert_eq!((view.node_count(), view.edge_count()), (11, 7));
    }
}
