use lemon_core::graph::Graph;
use lemon_core::random::Rng;
use lemon_core::spec::Rate;
use lemon_core::{Draw, Result, View};
use serde::{Deserialize, Serialize};

/// Drops each feature of each node on its own. A dropped one gets the value that it has in a masked
/// node, and the attributes that stay are scaled up to keep their mean.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct FeatureDropout {
    /// The chance of each to be dropped.
    pub rate: Rate,
}

impl Default for FeatureDropout {
    fn default() -> Self {
        Self { rate: Rate::new(0.2) }
    }
}

#[typetag::serde]
impl View for FeatureDropout {
    fn apply(&self, graph: &Graph, draw: &mut Draw) -> Result<Graph> {
        let (mut view, rate) = (graph.mask_nodes(|_| true), self.rate.get());
        let mut stays = || draw.random::<f32>() >= rate;
        for node in 0..graph.node_count() {
            let labels = view.nodes_mut().labels_mut(node).iter_mut().zip(graph.nodes().labels(node));
            labels.filter(|_| stays()).for_each(|(shown, label)| *shown = *label);
            let attributes =
                view.nodes_mut().attributes_mut(node).iter_mut().zip(graph.nodes().attributes(node));
            attributes.filter(|_| stays()).for_each(|(shown, value)| *shown = value / (1.0 - rate));
        }
        Ok(view)
    }
}

#[test]
fn drops_its_share_and_keeps_the_mean() {
    use lemon_core::graph::{Columns, Features};
    let nodes = Features::new(&Columns::new(&[3], 1), 2000, vec![1; 2000], vec![3.0; 2000]).unwrap();
    let graph = Graph::new(nodes, Features::empty(&Columns::new(&[], 0)), &[]).unwrap().into_source();
    let view = crate::testing::draws("FeatureDropout(rate: 0.25)", &graph).remove(0);
    assert!((430..570).contains(&(0..2000).filter(|&node| view.nodes().is_masked(node)).count()));
    assert!((view.nodes().all_attributes().iter().sum::<f32>() / 2000.0 - 3.0).abs() < 0.15);
}
