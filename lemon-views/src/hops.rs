use lemon_core::graph::Graph;
use lemon_core::random::Rng;
use lemon_core::{Draw, Error, Result, View};
use serde::{Deserialize, Serialize};

/// The nodes within a range of distances from a random root, nearest first. All views of a graph
/// draw the same root, so two of these give a neighbourhood and its context.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct Hops {
    /// The least distance. With 0, the root is the view's first node.
    pub from: usize,
    /// The greatest distance.
    pub to: usize,
}

impl Default for Hops {
    fn default() -> Self {
        Self { from: 0, to: 5 }
    }
}

#[typetag::serde]
impl View for Hops {
    fn apply(&self, graph: &Graph, draw: &mut Draw) -> Result<Graph> {
        if self.from > self.to {
            return Err(Error::unsuitable("`from` must not be above `to`"));
        }
        if graph.node_count() == 0 {
            return Ok(graph.clone());
        }
        let (root, neighbours) = (draw.joint().random_range(0..graph.node_count()), graph.neighbours());
        let (mut reached, mut ring, mut kept) = (vec![false; graph.node_count()], vec![root], Vec::new());
        reached[root] = true;
        for distance in 0..=self.to.min(graph.node_count()) {
            kept.extend(ring.iter().filter(|_| distance >= self.from));
            let next = ring.iter().flat_map(|&node| &neighbours[node]).copied();
            ring = next.filter(|&node| !std::mem::replace(&mut reached[node], true)).collect();
        }
        Ok(graph.select_nodes(kept))
    }
}

#[test]
fn keeps_the_nodes_at_its_distances_from_one_root() {
    use lemon_core::graph::Origin;
    let path = crate::testing::path(12);
    let [balls, rings] = ["Hops(to: 2)", "Hops(from: 2, to: 3)"].map(|ron| crate::testing::draws(ron, &path));
    for (ball, ring) in balls.iter().zip(&rings) {
        let Origin::Node(root) = ball.node_origins()[0] else { panic!("the root is no node") };
        for (view, distances) in [(ball, 0..=2), (ring, 2..=3)] {
            let kept = |node: u32| view.node_origins().contains(&Origin::Node(node));
            assert!((0..12).all(|node| kept(node) == distances.contains(&root.abs_diff(node))));
        }
    }
}
