//! A view that uses petgraph.

use lemon::prelude::*;

/// Contracts each ring system to a single node, which leaves a tree of rings and chains.
#[derive(Serialize, Deserialize)]
pub struct RingContraction;

#[typetag::serde]
impl View for RingContraction {
    fn apply(&self, graph: &Graph, _: &mut Draw) -> Result<Graph> {
        // An edge is in a ring unless it is a bridge.
        let mut in_ring = vec![true; graph.edge_count()];
        for bridge in petgraph::algo::bridges(&graph.to_petgraph()) {
            in_ring[petgraph::visit::EdgeRef::id(&bridge).index()] = false;
        }
        let mut systems = petgraph::unionfind::UnionFind::new(graph.node_count());
        for ([u, v], _) in graph.edges().zip(in_ring).filter(|(_, in_ring)| *in_ring) {
            systems.union(u, v);
        }
        graph.merge_nodes(|node| systems.find(node))
    }
}

#[test]
fn two_rings_with_a_linker_become_a_path() -> Result<()> {
    let graph = Graph::from_edges(7, &[[0, 1], [1, 2], [2, 0], [2, 3], [3, 4], [4, 5], [5, 6], [6, 4]])?;
    let view = RingContraction.apply(&graph, &mut Draw::new(lemon::random::Seed::new(0), 0))?;
    assert_eq!(view.node_origins(), [Origin::New, Origin::Node(3), Origin::New]);
    assert_eq!(view.edges().collect::<Vec<_>>(), [[0, 1], [1, 2]]);
    check_view(&RingContraction)
}
