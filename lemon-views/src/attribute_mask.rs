use lemon_core::graph::Graph;
use lemon_core::spec::{Ratio, Whole};
use lemon_core::{Draw, Result, View};
use serde::{Deserialize, Serialize};

/// Hides the features of uniformly chosen nodes, and perhaps edges, behind the mask label.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct AttributeMask {
    /// The share of nodes to mask, rounded down.
    pub ratio: Ratio,
    /// How many nodes to mask on top of that. With 1, even the smallest graph has a masked node.
    pub extra: Whole<0, 1_000_000>,
    /// The share of edges to mask, rounded down.
    pub edges: Ratio,
}

impl Default for AttributeMask {
    fn default() -> Self {
        Self { ratio: Ratio::new(0.2), extra: Whole::new(0), edges: Ratio::new(0.0) }
    }
}

#[typetag::serde]
impl View for AttributeMask {
    fn apply(&self, graph: &Graph, draw: &mut Draw) -> Result<Graph> {
        let nodes = draw.choose(graph.node_count(), self.ratio.of(graph.node_count()) + self.extra.get());
        let masked = graph.mask_nodes(|node| nodes[node]);
        if self.edges.get() == 0.0 {
            return Ok(masked);
        }
        let edges = draw.choose(graph.edge_count(), self.edges.of(graph.edge_count()));
        Ok(masked.mask_edges(|edge| edges[edge]))
    }
}

#[test]
fn masks_its_shares_and_keeps_the_structure() {
    for view in crate::testing::draws("AttributeMask(ratio: 0.3, edges: 0.5)", &crate::testing::path(11)) {
        assert_eq!((0..11).filter(|&node| view.nodes().labels(node) == [4]).count(), 3);
        assert_eq!((0..10).filter(|&edge| view.links().labels(edge) == [2]).count(), 5);
        assert!(view.edges().eq(crate::testing::path(11).edges()));
    }
}
