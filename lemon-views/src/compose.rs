use lemon_core::graph::Graph;
use lemon_core::{Draw, Result, View};
use serde::{Deserialize, Serialize};

/// Applies views one after another. Origins still point at the source graph.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Compose {
    /// The views, first to last.
    pub views: Vec<Box<dyn View>>,
}

#[typetag::serde]
impl View for Compose {
    fn apply(&self, graph: &Graph, draw: &mut Draw) -> Result<Graph> {
        self.views.iter().try_fold(graph.clone(), |graph, view| crate::nested::apply(&**view, &graph, draw))
    }
}

#[test]
fn origins_reach_through_every_stage() {
    use lemon_core::graph::Origin;
    let ron = "Compose(views: [EdgeDrop(ratio: 0.5), LineGraphView])";
    for view in crate::testing::draws(ron, &crate::testing::path(9)) {
        assert_eq!(view.node_count(), 4);
        for (node, origin) in view.node_origins().iter().enumerate() {
            assert!(matches!(origin, Origin::Edge(edge) if view.nodes().labels(node) == [edge % 2]));
        }
    }
}
