use lemon_core::graph::Graph;
use lemon_core::random::Rng;
use lemon_core::spec::Ratio;
use lemon_core::{Draw, Result, View};
use serde::{Deserialize, Serialize};

/// Joins uniformly chosen pairs that are not adjacent. A new edge copies the features of a random old one.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct EdgeAdd {
    /// How many edges to add, as a share of those there are, rounded down.
    pub ratio: Ratio,
}

impl Default for EdgeAdd {
    fn default() -> Self {
        Self { ratio: Ratio::new(0.2) }
    }
}

#[typetag::serde]
impl View for EdgeAdd {
    fn apply(&self, graph: &Graph, draw: &mut Draw) -> Result<Graph> {
        let (graph, nodes) = (graph.plain(), graph.node_count());
        let mut taken: std::collections::HashSet<[usize; 2]> = graph.edges().collect();
        let edges = taken.len();
        let wanted = self.ratio.of(edges).min(nodes * nodes.saturating_sub(1) / 2 - edges);
        let mut added = Vec::with_capacity(wanted);
        while added.len() < wanted {
            let [u, v] = [(); 2].map(|()| draw.random_range(0..nodes));
            if u != v && taken.insert([u.min(v), u.max(v)]) {
                added.push([u, v]);
            }
        }
        graph.add_edges(&added, &graph.links().select((0..wanted).map(|_| draw.random_range(0..edges))))
    }
}

#[test]
fn adds_new_edges_inside_each_graph() {
    use lemon_core::graph::{GraphBatch, Origin};
    let sources = [crate::testing::path(6), crate::testing::path(6)];
    for views in crate::testing::draws("EdgeAdd(ratio: 0.4)", &sources[0]).chunks(2) {
        let batch = GraphBatch::of_views(views, &sources).unwrap();
        let new =
            batch.graph().edges().zip(batch.graph().link_origins()).filter(|edge| *edge.1 == Origin::New);
        assert_eq!(
            new.map(|([u, v], _)| [u / 6, v / 6]).collect::<Vec<_>>(),
            [[0, 0], [0, 0], [1, 1], [1, 1]]
        );
        assert_eq!(batch.graph().edges().collect::<std::collections::HashSet<_>>().len(), 14);
    }
}

#[test]
fn stops_at_a_complete_graph() {
    assert_eq!(crate::testing::draws("EdgeAdd(ratio: 1)", &crate::testing::path(3))[0].edge_count(), 3);
}
