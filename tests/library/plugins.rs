//! Plugins that keep the rules, and plugins that break them.

use std::sync::atomic::{AtomicUsize, Ordering};

use lemon::prelude::*;
use lemon::spec::{Node, registered};

#[derive(Serialize, Deserialize)]
enum Fault {
    Panics,
    BadLabel,
    BadOrigin,
    OwnRandomness,
    NeedsAnEdge,
    LosesASetting,
}

#[derive(Serialize, Deserialize)]
struct Faulty {
    fault: Fault,
    #[serde(default, skip_serializing)]
    masks: bool,
}

#[typetag::serde]
impl View for Faulty {
    fn apply(&self, graph: &Graph, _: &mut Draw) -> Result<Graph> {
        static CALLS: AtomicUsize = AtomicUsize::new(0);
        let mut view = graph.clone();
        match self.fault {
            Fault::Panics => panic!("out of ideas"),
            Fault::BadLabel => {
                (0..view.node_count()).for_each(|node| view.nodes_mut().labels_mut(node)[0] = 999)
            }
            Fault::BadOrigin => view = Graph::from_edges(99, &[])?,
            Fault::OwnRandomness => {
                view = graph.mask_nodes(|_| CALLS.fetch_add(1, Ordering::Relaxed) % 2 == 1)
            }
            Fault::NeedsAnEdge => view = graph.select_nodes(graph.edges().collect::<Vec<_>>()[0]),
            Fault::LosesASetting => view = graph.mask_nodes(|_| self.masks),
        }
        Ok(view)
    }
}

fn check(ron: &str) -> Result<()> {
    check_view(&*Node::parse("test", ron)?.deserialize::<Box<dyn View>>()?)
}

fn refusal(setting: &str) -> String {
    lemon::METHODS.method("graphcl", &[setting.parse().unwrap()]).err().unwrap().to_string()
}

#[test]
fn every_built_in_view_conforms() {
    for name in registered::<Box<dyn View>>().iter().filter(|name| **name != "Faulty") {
        let settings = match *name {
            "Choice" | "AdaptiveChoice" | "Compose" => "(views: [EdgePerturb, Diffusion, Subgraph])",
            "LearnedGates" => "(encoder: Gin)",
            _ => "",
        };
        check(&format!("{name}{settings}")).unwrap();
    }
}

#[test]
fn the_conformance_check_names_the_view_the_graph_and_the_fault() {
    for (fault, expected) in [
        ("BadLabel", "a single node: invalid graph: the label 999"),
        ("BadOrigin", "the empty graph: invalid graph: the source has no Node(0)"),
        ("OwnRandomness", "a single node: one seed gave two views"),
        ("NeedsAnEdge", "the empty graph: it panicked: index out of bounds"),
        ("LosesASetting, masks: true", "a single node: it draws another view after a round trip"),
    ] {
        let error = check(&format!("Faulty(fault: {fault})")).unwrap_err().to_string();
        assert!(error.starts_with(&format!("Faulty fails on {expected}")), "{error}");
    }
}

#[test]
fn a_method_names_the_view_that_panics_or_breaks_a_graph() {
    assert!(refusal("views.1=Faulty(fault: Panics)").ends_with("Faulty: it panicked: out of ideas"));
    assert!(refusal("views.1=Faulty(fault: BadLabel)").contains("Faulty: invalid graph"));
}

#[test]
fn a_view_that_learns_is_refused_where_it_could_not() {
    assert!(refusal("views.1=Compose(views: [LearnedGates(encoder: Gin)])").contains("LearnedGates learns"));
    assert!(refusal("inputs.0=AdaptiveChoice(views: [Identity])").contains("one of the `views`"));
}
