use lemon_core::graph::Graph;
use lemon_core::random::{IndexedRandom, Rng};
use lemon_core::spec::Whole;
use lemon_core::{Draw, Result, View};
use serde::{Deserialize, Serialize};

/// The subgraph induced by the nodes that random walks visit, each from a uniformly drawn start.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct RandomWalk {
    /// The number of walks.
    pub walks: Whole<1, 10_000>,
    /// The steps of each.
    pub length: Whole<0, 10_000>,
}

impl Default for RandomWalk {
    fn default() -> Self {
        Self { walks: Whole::new(4), length: Whole::new(10) }
    }
}

#[typetag::serde]
impl View for RandomWalk {
    fn apply(&self, graph: &Graph, draw: &mut Draw) -> Result<Graph> {
        let (neighbours, mut visited) = (graph.neighbours(), vec![false; graph.node_count()]);
        for _ in (0..self.walks.get()).filter(|_| graph.node_count() > 0) {
            let start = draw.random_range(0..graph.node_count());
            let walk = std::iter::successors(Some(start), |&node| neighbours[node].choose(draw).copied());
            walk.take(1 + self.length.get()).for_each(|node| visited[node] = true);
        }
        Ok(graph.keep_nodes(|node| visited[node]))
    }
}

#[test]
fn one_walk_keeps_a_connected_part_no_longer_than_itself() {
    let views = crate::testing::draws("RandomWalk(walks: 1, length: 3)", &crate::testing::path(20));
    assert!(views.iter().all(|view| view.edge_count() + 1 == view.node_count()));
    let sizes: std::collections::BTreeSet<usize> = views.iter().map(Graph::node_count).collect();
    assert_eq!(sizes, [2, 3, 4].into());
}
