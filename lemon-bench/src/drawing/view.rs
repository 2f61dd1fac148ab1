//! Laying a view over the drawing of its source.

use itertools::Itertools;
use lemon_core::graph::{Graph, Origin};

use super::{Drawing, Edge, Node};

const EDGE_LENGTH: f64 = 1.8;
/// The most pairs of nodes that placing the new ones may look at.
const PLACING_WORK: usize = 20_000_000;

impl Drawing {
    /// The drawing of `view`, where this is the drawing of its `source`.
    ///
    /// A node that stands for an edge is a dot at its middle. What the view made is orange (an edge
    /// by its weight), and what it relabelled is blue.
    #[must_use]
    pub fn of_view(&self, source: &Graph, view: &Graph) -> Self {
        let view = view.plain();
        let shade = |origin: Origin, labels: &[u32], weight: f32| match origin {
            Origin::Node(node) => -0.6 * f32::from(source.nodes().labels(node as usize) != labels),
            Origin::Edge(edge) => -0.6 * f32::from(source.links().labels(edge as usize) != labels),
            Origin::New => 0.8 * weight.sqrt(),
        };
        let node = |(node, &origin): (usize, &Origin)| {
            let label = match origin {
                Origin::Node(_) if view.nodes().is_masked(node) => "?",
                Origin::Node(atom) => &self.nodes[atom as usize].label,
                Origin::Edge(_) | Origin::New => "●",
            };
            let position = self.position(origin).unwrap_or_default();
            Node { position, label: label.into(), shade: shade(origin, view.nodes().labels(node), 1.0) }
        };
        let edge = |(edge, (ends, &origin)): (usize, ([usize; 2], &Origin))| {
            let weight = view.links().weight(edge);
            let lines = match origin {
                Origin::Edge(bond) => self.edges[bond as usize].lines,
                _ => u8::from(weight >= 1.0),
            };
            Edge { ends, lines, shade: shade(origin, view.links().labels(edge), weight) }
        };
        let mut drawing = Self {
            caption: String::new(),
            nodes: view.node_origins().iter().enumerate().map(node).collect(),
            edges: view.edges().zip(view.link_origins()).enumerate().map(edge).collect(),
        };
        self.place_new_nodes(&mut drawing, &view);
        // A bare corner cannot be seen without an edge.
        for (node, neighbours) in drawing.nodes.iter_mut().zip(view.neighbours().iter()) {
            if node.label.is_empty() && neighbours.is_empty() {
                node.label = "C".into();
            }
        }
        drawing
    }

    fn position(&self, origin: Origin) -> Option<[f64; 2]> {
        match origin {
            Origin::Node(node) => Some(self.nodes[node as usize].position),
            Origin::Edge(edge) => centre(self.edges[edge as usize].ends.map(|end| self.nodes[end].position)),
            Origin::New => None,
        }
    }

    /// A new node starts among the origins of its edges. Its edges then pull it, and near nodes push it.
    fn place_new_nodes(&self, drawing: &mut Self, view: &Graph) {
        let new = view.node_origins().iter().positions(|&origin| origin == Origin::New).collect_vec();
        let (edges_at, neighbours) = (view.members().transposed(view.node_count()), view.neighbours());
        for &node in &new {
            let origins =
                edges_at[node].iter().filter_map(|&edge| self.position(view.link_origins()[edge as usize]));
            let [x, y] = centre(origins).unwrap_or_default();
            // Nodes on the very same spot could not push each other apart.
            drawing.nodes[node].position = [x + 0.1 * (node as f64).cos(), y + 0.1 * (node as f64).sin()];
        }
        let rounds = (PLACING_WORK / (new.len() * view.node_count()).max(1)).min(200);
        for (_, &node) in itertools::iproduct!(0..rounds, &new) {
            let here = drawing.nodes[node].position;
            // Where the node would be at `distance` from `other`, and how far it is now.
            let at = |other: usize, distance: f64| {
                let there = drawing.nodes[other].position;
                let now = (here[0] - there[0]).hypot(here[1] - there[1]).max(1e-9);
                ([0, 1].map(|axis| there[axis] + (here[axis] - there[axis]) * distance / now), now)
            };
            let pulls = neighbours[node].iter().map(|&other| at(other, EDGE_LENGTH).0);
            let others =
                (0..view.node_count()).filter(|&other| other != node).map(|other| at(other, EDGE_LENGTH));
            let pushes = others.filter(|&(_, now)| now < EDGE_LENGTH).map(|(wish, _)| wish);
            drawing.nodes[node].position = centre(pulls.chain(pushes).chain([here])).unwrap_or(here);
        }
    }
}

fn centre(points: impl IntoIterator<Item = [f64; 2]>) -> Option<[f64; 2]> {
    let (sum, count) = points
        .into_iter()
        .fold(([0.0; 2], 0.0), |([x, y], count), point| ([x + point[0], y + point[1]], count + 1.0));
    (count > 0.0).then(|| sum.map(|sum| sum / count))
}

#[test]
fn nodes_stand_where_their_origins_do_and_new_ones_beside_their_neighbours() {
    let source = Graph::from_edges(4, &[[0, 1], [1, 2], [2, 3]]).unwrap();
    let path = Drawing {
        caption: String::new(),
        nodes: (0..4).map(|x| Node { position: [2.0 * f64::from(x), 0.0], ..Node::default() }).collect(),
        edges: source.edges().map(|ends| Edge { ends, lines: 1, shade: 0.0 }).collect(),
    };
    let across =
        |view| path.of_view(&source, &view).nodes.iter().map(|node| node.position[0].round()).collect_vec();
    assert_eq!(across(source.line_graph()), [1.0, 3.0, 5.0]);
    assert_eq!(across(source.merge_nodes(|node| [0, 1, 1, 3][node]).unwrap()), [0.0, 3.0, 6.0]);
}
