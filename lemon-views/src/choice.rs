use lemon_core::graph::Graph;
use lemon_core::random::Rng;
use lemon_core::{Draw, Result, View};
use serde::{Deserialize, Serialize};

/// Applies one of several views, drawn uniformly for each graph and epoch.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Choice {
    /// The views to choose from. List one twice to double its chance.
    pub views: Vec<Box<dyn View>>,
}

#[typetag::serde]
impl View for Choice {
    fn apply(&self, graph: &Graph, draw: &mut Draw) -> Result<Graph> {
        let chosen = draw.random_range(0..self.views.len().max(1));
        crate::nested::apply_chosen(&self.views, chosen, graph, draw)
    }
}

#[test]
fn every_view_gets_chosen() {
    let views =
        crate::testing::draws("Choice(views: [Identity, NodeDrop(ratio: 0.5)])", &crate::testing::path(8));
    let sizes: std::collections::BTreeSet<usize> = views.iter().map(Graph::node_count).collect();
    assert_eq!(sizes, [4, 8].into());
}
