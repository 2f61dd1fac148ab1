//! To and from petgraph, for views that want its algorithms.

use petgraph::graph::{NodeIndex, UnGraph};

use super::{Features, Graph, Origin, Schema};
use crate::Result;

/// A node or an edge of a [`PetGraph`].
#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    /// What it stands for in the source graph.
    pub origin: Origin,
    /// One label per label column.
    pub labels: Vec<u32>,
    /// One value per continuous column.
    pub attributes: Vec<f32>,
    /// For an edge, the factor of its messages, usually 1.
    pub weight: f32,
}

/// A petgraph graph whose weights carry features and origins through any edit.
pub type PetGraph = UnGraph<Element, Element>;

impl Graph {
    /// The graph in petgraph's form, with the same node and edge indices.
    pub fn to_petgraph(&self) -> PetGraph {
        let element = |table: &Features, origins: &[Origin], row: usize| Element {
            origin: origins[row],
            labels: table.labels(row).to_vec(),
            attributes: table.attributes(row).to_vec(),
            weight: table.weight(row),
        };
        let mut graph = PetGraph::with_capacity(self.node_count(), self.edge_count());
        for node in 0..self.node_count() {
            graph.add_node(element(&self.nodes, &self.node_origins, node));
        }
        for (link, pair) in self.pairs() {
            let [u, v] = pair.map(NodeIndex::from);
            graph.add_edge(u, v, element(&self.links, &self.link_origins, link));
        }
        graph
    }

    /// A graph from petgraph's form. Self-loops and repeated edges are dropped.
    pub fn from_petgraph(graph: &PetGraph, schema: &Schema) -> Result<Self> {
        let split = |columns, elements: Vec<&Element>| -> Result<(Features, Vec<Origin>)> {
            let labels = elements.iter().flat_map(|element| &element.labels).copied().collect();
            let attributes = elements.iter().flat_map(|element| &element.attributes).copied().collect();
            let origins = elements.iter().map(|element| element.origin).collect();
            let mut table = Features::new(columns, elements.len(), labels, attributes)?;
            elements.iter().enumerate().for_each(|(row, element)| table.set_weight(row, element.weight));
            Ok((table, origins))
        };
        let (nodes, node_origins) = split(&schema.nodes, graph.node_weights().collect())?;
        let (edges, edge_origins) = split(&schema.edges, graph.edge_weights().collect())?;
        let ends = graph.raw_edges().iter().map(|e| [e.source(), e.target()].map(|end| end.index() as u32));
        Self::with_origins(nodes, edges, &ends.collect::<Vec<_>>(), node_origins, edge_origins)
    }
}
