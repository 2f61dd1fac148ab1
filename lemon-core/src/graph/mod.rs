//! Undirected labelled graphs whose nodes and edges remember where they came from.

mod batch;
mod edit;
mod features;
mod interop;
mod set;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use itertools::Itertools;
use rustc_hash::FxHashSet;

pub use self::batch::{GraphBatch, Part};
pub use self::features::{Columns, Features, Schema};
pub use self::interop::{Element, PetGraph};
pub use self::set::GraphSet;
pub use petgraph;

use crate::{Error, Ragged, Result};

/// What a node or an edge of a view stands for in the source graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// The source's node of this index.
    Node(u32),
    /// The source's edge of this index.
    Edge(u32),
    /// Nothing: the view made it.
    New,
}

/// A simple undirected graph with labels and attributes on its nodes and edges.
///
/// Edges are stored as *links*: sets of mutually adjacent nodes that share one row of features.
/// An ordinary edge is a link of two. Only a line graph has others, which keeps it as small as
/// its source. [`edges`](Self::edges) and the editing methods present plain pairs either way.
#[derive(Clone, Debug, PartialEq)]
pub struct Graph {
    nodes: Features,
    links: Features,
    /// The nodes of each link, in rising order.
    members: Ragged<u32>,
    node_origins: Vec<Origin>,
    link_origins: Vec<Origin>,
}

impl Graph {
    /// A graph with one edge per row of `edges`, in which everything is [`Origin::New`].
    ///
    /// Self-loops and repeats of an earlier edge are dropped.
    pub fn new(nodes: Features, edges: Features, ends: &[[u32; 2]]) -> Result<Self> {
        let origins = (vec![Origin::New; nodes.len()], vec![Origin::New; edges.len()]);
        Self::with_origins(nodes, edges, ends, origins.0, origins.1)
    }

    /// Like [`new`](Self::new), with the origin of each node and of each edge.
    pub fn with_origins(
        nodes: Features,
        edges: Features,
        ends: &[[u32; 2]],
        node_origins: Vec<Origin>,
        edge_origins: Vec<Origin>,
    ) -> Result<Self> {
        if node_origins.len() != nodes.len() || [edges.len(), edge_origins.len()] != [ends.len(); 2] {
            return Err(Error::Graph(
                "each node and each edge needs one row of features and one origin".into(),
            ));
        }
        if let Some([u, v]) = ends.iter().find(|pair| pair.iter().any(|&end| end as usize >= nodes.len())) {
            return Err(Error::Graph(format!("the edge {u}-{v} leaves a graph of {} nodes", nodes.len())));
        }
        let sorted = |edge: usize| [ends[edge][0].min(ends[edge][1]), ends[edge][0].max(ends[edge][1])];
        let mut seen = FxHashSet::with_capacity_and_hasher(ends.len(), Default::default());
        let kept =
            (0..ends.len()).filter(|&e| ends[e][0] != ends[e][1] && seen.insert(sorted(e))).collect_vec();
        Ok(Self {
            nodes,
            members: kept.iter().map(|&edge| sorted(edge)).collect(),
            node_origins,
            link_origins: kept.iter().map(|&edge| edge_origins[edge]).collect(),
            links: if kept.len() == ends.len() { edges } else { edges.select(kept) },
        })
    }

    /// A graph with no nodes.
    pub fn empty(schema: &Schema) -> Self {
        Self {
            nodes: Features::empty(&schema.nodes),
            links: Features::empty(&schema.edges),
            members: Ragged::default(),
            node_origins: Vec::new(),
            link_origins: Vec::new(),
        }
    }

    /// A source graph for tests and examples. Node `i` has the label `i % 4`, and edge `i` has `i % 2`.
    pub fn from_edges(nodes: usize, ends: &[[u32; 2]]) -> Result<Self> {
        let table = |rows: usize, kinds: u32| {
            let labels = (0..rows as u32).map(|row| row % kinds).collect();
            Features::new(&Columns::new(&[kinds + 1], 0), rows, labels, Vec::new())
        };
        Ok(Self::new(table(nodes, 4)?, table(ends.len(), 2)?, ends)?.into_source())
    }

    /// Makes each node and edge its own origin, as in a graph that a view receives.
    #[must_use]
    pub fn into_source(mut self) -> Self {
        if !self.is_plain() {
            self = self.plain().into_owned();
        }
        self.node_origins = (0..self.nodes.len() as u32).map(Origin::Node).collect();
        self.link_origins = (0..self.links.len() as u32).map(Origin::Edge).collect();
        self
    }

    /// The columns of the nodes and edges.
    pub fn schema(&self) -> Schema {
        Schema { nodes: self.nodes.columns().clone(), edges: self.links.columns().clone() }
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// The number of adjacent pairs.
    pub fn edge_count(&self) -> usize {
        self.members.iter().map(|link| link.len() * link.len().saturating_sub(1) / 2).sum()
    }

    /// Each adjacent pair, lower node first.
    pub fn edges(&self) -> impl Iterator<Item = [usize; 2]> + Clone {
        self.pairs().map(|(_, pair)| pair.map(|node| node as usize))
    }

    /// The neighbours of each node.
    pub fn neighbours(&self) -> Ragged<usize> {
        Ragged::grouped(self.node_count(), self.edges().flat_map(|[u, v]| [(u, v), (v, u)]))
    }

    /// The features of the nodes.
    pub fn nodes(&self) -> &Features {
        &self.nodes
    }

    /// The features of the nodes, to change.
    pub fn nodes_mut(&mut self) -> &mut Features {
        &mut self.nodes
    }

    /// The features of the links. In a [`plain`](Self::plain) graph, link `i` is edge `i`.
    pub fn links(&self) -> &Features {
        &self.links
    }

    /// The features of the links, to change.
    pub fn links_mut(&mut self) -> &mut Features {
        &mut self.links
    }

    /// The nodes of each link, in rising order.
    pub fn members(&self) -> &Ragged<u32> {
        &self.members
    }

    /// Where each node came from.
    pub fn node_origins(&self) -> &[Origin] {
        &self.node_origins
    }

    /// Where each link came from.
    pub fn link_origins(&self) -> &[Origin] {
        &self.link_origins
    }

    /// The line graph: a node per edge, adjacent where two edges share a node.
    ///
    /// Its nodes carry the edges' features and its edges those of the shared node. This is the
    /// transposed incidence matrix, so it takes time and space linear in the edges.
    #[must_use]
    pub fn line_graph(&self) -> Self {
        let Self { nodes, links, members, node_origins, link_origins } = self.plain().into_owned();
        Self {
            members: members.transposed(nodes.len()),
            nodes: links,
            links: nodes,
            node_origins: link_origins,
            link_origins: node_origins,
        }
    }

    /// The same graph with one link per edge, in the order of [`edges`](Self::edges).
    pub fn plain(&self) -> Cow<'_, Self> {
        if self.is_plain() {
            return Cow::Borrowed(self);
        }
        Cow::Owned(Self {
            nodes: self.nodes.clone(),
            links: self.links.select(self.pairs().map(|(link, _)| link)),
            members: self.pairs().map(|(_, pair)| pair).collect(),
            node_origins: self.node_origins.clone(),
            link_origins: self.pairs().map(|(link, _)| self.link_origins[link]).collect(),
        })
    }

    /// Checks what a view can still get wrong: features out of range, and origins that `source` lacks.
    pub fn check_view_of(&self, source: &Self) -> Result<()> {
        if self.nodes.len() != self.node_origins.len() || self.links.len() != self.link_origins.len() {
            return Err(Error::Graph("a feature table was replaced by one of another length".into()));
        }
        self.nodes.check()?;
        self.links.check()?;
        let outside = self.node_origins.iter().chain(&self.link_origins).find(|origin| match **origin {
            Origin::Node(node) => node as usize >= source.nodes.len(),
            Origin::Edge(edge) => edge as usize >= source.links.len(),
            Origin::New => false,
        });
        outside.map_or(Ok(()), |origin| Err(Error::Graph(format!("the source has no {origin:?}"))))
    }

    fn is_plain(&self) -> bool {
        self.members.iter().all(|link| link.len() == 2)
    }

    /// Each adjacent pair with the link that joins it.
    fn pairs(&self) -> impl Iterator<Item = (usize, [u32; 2])> + Clone {
        let links = self.members.iter().enumerate();
        links.flat_map(|(link, nodes)| nodes.iter().tuple_combinations().map(move |(&u, &v)| (link, [u, v])))
    }
}
