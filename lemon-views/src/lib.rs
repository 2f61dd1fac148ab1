//! View plugins, one per file.

mod adaptive_choice;
mod attribute_mask;
mod choice;
mod compose;
mod diffusion;
mod edge_add;
mod edge_drop;
mod edge_perturb;
mod feature_dropout;
mod hops;
mod identity;
mod learned_gates;
mod line_graph;
mod nested;
mod node_drop;
mod random_walk;
mod subgraph;

pub use adaptive_choice::AdaptiveChoice;
pub use attribute_mask::AttributeMask;
pub use choice::Choice;
pub use compose::Compose;
pub use diffusion::Diffusion;
pub use edge_add::EdgeAdd;
pub use edge_drop::EdgeDrop;
pub use edge_perturb::EdgePerturb;
pub use feature_dropout::FeatureDropout;
pub use hops::Hops;
pub use identity::Identity;
pub use learned_gates::LearnedGates;
pub use line_graph::LineGraphView;
pub use node_drop::NodeDrop;
pub use random_walk::RandomWalk;
pub use subgraph::Subgraph;

#[cfg(test)]
mod testing {
    use lemon_core::graph::Graph;
    use lemon_core::random::Seed;
    use lemon_core::spec::Node;
    use lemon_core::{Draw, View};

    pub fn path(nodes: u32) -> Graph {
        Graph::from_edges(nodes as usize, &(1..nodes).map(|node| [node - 1, node]).collect::<Vec<_>>())
            .unwrap()
    }

    /// The view that `ron` describes, drawn with 20 seeds.
    pub fn draws(ron: &str, graph: &Graph) -> Vec<Graph> {
        let view: Box<dyn View> = Node::parse("test", ron).unwrap().deserialize().unwrap();
        (0..20).map(|seed| view.apply(graph, &mut Draw::new(Seed::new(seed), 0)).unwrap()).collect()
    }
}
