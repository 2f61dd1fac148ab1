use lemon_core::graph::Graph;
use lemon_core::spec::Ratio;
use lemon_core::{Draw, Result, View};
use serde::{Deserialize, Serialize};

/// Removes some edges and adds as many between pairs that were not adjacent.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct EdgePerturb {
    /// The share of edges to replace, rounded down.
    pub ratio: Ratio,
}

impl Default for EdgePerturb {
    fn default() -> Self {
        Self { ratio: Ratio::new(0.2) }
    }
}

#[typetag::serde]
impl View for EdgePerturb {
    fn apply(&self, graph: &Graph, draw: &mut Draw) -> Result<Graph> {
        let edges = graph.edge_count();
        let dropped = draw.choose(edges, self.ratio.of(edges));
        let denser = crate::EdgeAdd { ratio: self.ratio }.apply(graph, draw)?;
        Ok(denser.keep_edges(|edge| edge >= edges || !dropped[edge]))
    }
}

#[test]
fn replaces_its_share_of_edges() {
    for view in crate::testing::draws("EdgePerturb(ratio: 0.3)", &crate::testing::path(11)) {
        assert_eq!(view.edge_count(), 10);
        assert_eq!(view.edges().filter(|[u, v]| v - u > 1).count(), 3);
    }
}
