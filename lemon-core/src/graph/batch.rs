use super::{Graph, Origin};
use crate::tensor::Tensor;
use crate::{Error, Result, Segments};

/// The nodes or the links of a graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// Its nodes.
    Nodes,
    /// Its links, which are its edges unless it is a line graph.
    Links,
}

/// Graphs side by side as one graph, whose origins point into the batch of their sources.
#[derive(Clone, Debug)]
pub struct GraphBatch {
    graph: Graph,
    nodes: Segments,
    links: Segments,
    pub(crate) choices: Vec<usize>,
    gates: Option<Tensor>,
}

impl GraphBatch {
    /// A batch of source graphs.
    pub fn new(sources: &[Graph]) -> Result<Self> {
        Self::of_views(sources, sources)
    }

    /// A batch of one view of each of `sources`.
    pub fn of_views(views: &[Graph], sources: &[Graph]) -> Result<Self> {
        let first = views.first().ok_or_else(|| Error::unsuitable("a batch needs at least one graph"))?;
        let mut all = Graph::empty(&first.schema());
        let (mut first_node, mut first_edge) = (0, 0);
        for (view, source) in views.iter().zip(sources) {
            let shift = all.node_count() as u32;
            view.members.iter().for_each(|link| all.members.push(link.iter().map(|node| node + shift)));
            all.nodes.append(&view.nodes)?;
            all.links.append(&view.links)?;
            let shifted = |origin: &Origin| match *origin {
                Origin::Node(node) => Origin::Node(node + first_node),
                Origin::Edge(edge) => Origin::Edge(edge + first_edge),
                Origin::New => Origin::New,
            };
            all.node_origins.extend(view.node_origins.iter().map(shifted));
            all.link_origins.extend(view.link_origins.iter().map(shifted));
            first_node += source.nodes.len() as u32;
            first_edge += source.links.len() as u32;
        }
        Ok(Self {
            graph: all,
            nodes: views.iter().map(|view| view.nodes.len()).collect(),
            links: views.iter().map(|view| view.links.len()).collect(),
            choices: vec![0; views.len()],
            gates: None,
        })
    }

    /// All the graphs as one.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The number of graphs.
    pub fn graph_count(&self) -> usize {
        self.nodes.len()
    }

    /// For each graph, the alternative that its view [recorded](crate::Draw::record_choice), or else 0.
    pub fn choices(&self) -> &[usize] {
        &self.choices
    }

    /// The batch with a column of factors for its links' messages, through which gradients flow.
    pub fn with_gates(self, gates: Tensor) -> Result<Self> {
        if gates.shape() != [self.links.rows(), 1] {
            let detail = format!("{gates:?} is not a column for {} links", self.links.rows());
            return Err(Error::Shape { op: "gates", detail });
        }
        Ok(Self { gates: Some(gates), ..self })
    }

    /// The column that [`with_gates`](Self::with_gates) was given.
    pub fn gates(&self) -> Option<&Tensor> {
        self.gates.as_ref()
    }

    /// Which nodes, or which links, belong to each graph.
    pub fn segments(&self, part: Part) -> &Segments {
        match part {
            Part::Nodes => &self.nodes,
            Part::Links => &self.links,
        }
    }

    /// For each of this view's `part`, the node of `other` with the same origin, if it has one.
    ///
    /// It is an error if the two views cannot correspond: one is made of the source's nodes and
    /// the other of its edges.
    pub fn counterparts(&self, part: Part, other: &Self) -> Result<Vec<Option<u32>>> {
        let (origins, noun) = match part {
            Part::Nodes => (&self.graph.node_origins, "nodes"),
            Part::Links => (&self.graph.link_origins, "edges"),
        };
        let key = |origin: &Origin| match *origin {
            Origin::Node(node) => Some(2 * node as usize),
            Origin::Edge(edge) => Some(2 * edge as usize + 1),
            Origin::New => None,
        };
        let kinds =
            |origins: &[Origin]| origins.iter().filter_map(key).fold(0, |set, key| set | 1 << (key % 2));
        let theirs = &other.graph.node_origins;
        if kinds(origins) != 0 && !theirs.is_empty() && kinds(origins) & kinds(theirs) == 0 {
            return Err(Error::unsuitable(format!(
                "the views have no correspondence: the {noun} of one must be the nodes of the other, \
                 as with a graph and its line graph"
            )));
        }
        let mut node_of = vec![None; theirs.iter().filter_map(key).max().map_or(0, |last| last + 1)];
        for (origin, node) in theirs.iter().zip(0..) {
            key(origin).inspect(|&key| node_of[key] = Some(node));
        }
        Ok(origins.iter().map(|origin| *node_of.get(key(origin)?)?).collect())
    }
}
