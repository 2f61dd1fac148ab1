use lemon_core::graph::Graph;
use lemon_core::random::IndexedRandom;
use lemon_core::{Draw, Error, Result, View};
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
        let view =
            self.views.choose(draw).ok_or_else(|| Error::unsuitable("it has no `views` to choose from"))?;
        view.apply(graph, draw)
    }
}

#[test]
fn every_view_gets_chosen() {
    let views =
        crate::testing::draws("Choice(views: [Identity, NodeDrop(ratio: 0.5)])", &crate::testing::path(8));
    let sizes: std::collections::BTreeSet<usize> = views.iter().map(Graph::node_count).collect();
    assert_eq!(sizes, [4, 8].into());
}
