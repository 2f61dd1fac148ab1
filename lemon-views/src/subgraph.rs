use lemon_core::graph::Graph;
use lemon_core::random::{Rng, SliceRandom};
use lemon_core::spec::Ratio;
use lemon_core::{Draw, Result, View};
use serde::{Deserialize, Serialize};

/// A subgraph grown from a random node by random neighbours. It jumps to another component only when its own is used up.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct Subgraph {
    /// The share of nodes to keep, rounded down, but at least one.
    pub keep: Ratio,
}

impl Default for Subgraph {
    fn default() -> Self {
        Self { keep: Ratio::new(0.8) }
    }
}

#[typetag::serde]
impl View for Subgraph {
    fn apply(&self, graph: &Graph, draw: &mut Draw) -> Result<Graph> {
        let (nodes, neighbours) = (graph.node_count(), graph.neighbours());
        let mut starts: Vec<usize> = (0..nodes).collect();
        starts.shuffle(draw);
        let (mut reached, mut kept, mut frontier) = (vec![false; nodes], vec![false; nodes], Vec::new());
        for _ in 0..self.keep.of(nodes).max(1).min(nodes) {
            while frontier.is_empty() {
                frontier.extend(starts.pop().filter(|&start| !std::mem::replace(&mut reached[start], true)));
            }
            let node = frontier.swap_remove(draw.random_range(0..frontier.len()));
            kept[node] = true;
            frontier.extend(
                neighbours[node].iter().filter(|&&next| !std::mem::replace(&mut reached[next], true)),
            );
        }
        Ok(graph.keep_nodes(|node| kept[node]))
    }
}

#[test]
fn keeps_a_connected_part() {
    for view in crate::testing::draws("Subgraph(keep: 0.8)", &crate::testing::path(20)) {
        assert_eq!((view.node_count(), view.edge_count()), (16, 15));
    }
}

#[test]
fn jumps_between_components() {
    assert_eq!(crate::testing::draws("Subgraph", &Graph::from_edges(10, &[]).unwrap())[0].node_count(), 8);
}
