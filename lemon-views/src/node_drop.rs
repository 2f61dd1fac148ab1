use lemon_core::graph::Graph;
use lemon_core::spec::Ratio;
use lemon_core::{Draw, Result, View};
use serde::{Deserialize, Serialize};

/// Removes uniformly chosen nodes, with their edges.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct NodeDrop {
    /// The share of nodes to remove, rounded down.
    pub ratio: Ratio,
}

impl Default for NodeDrop {
    fn default() -> Self {
        Self { ratio: Ratio::new(0.2) }
    }
}

#[typetag::serde]
impl View for NodeDrop {
    fn apply(&self, graph: &Graph, draw: &mut Draw) -> Result<Graph> {
        let dropped = draw.choose(graph.node_count(), self.ratio.of(graph.node_count()));
        Ok(graph.keep_nodes(|node| !dropped[node]))
    }
}

#[test]
fn removes_its_share_of_nodes() {
    let views = crate::testing::draws("NodeDrop(ratio: 0.25)", &crate::testing::path(11));
    assert!(views.iter().all(|view| view.node_count() == 9));
    assert!(views.iter().any(|view| view != &views[0]));
}
