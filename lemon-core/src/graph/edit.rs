//! Edits that keep track of origins, so that a view's author need not.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Features, Graph, Origin};
use crate::{Ragged, Result};

impl Graph {
    /// The subgraph induced by the nodes that `keep` accepts, in their old order.
    #[must_use]
    pub fn keep_nodes(&self, mut keep: impl FnMut(usize) -> bool) -> Self {
        self.select_nodes((0..self.node_count()).filter(|&node| keep(node)))
    }

    /// The subgraph induced by these nodes, in this order.
    #[must_use]
    pub fn select_nodes(&self, nodes: impl IntoIterator<Item = usize>) -> Self {
        let kept = nodes.into_iter().collect_vec();
        let mut renumbered = vec![None; self.node_count()];
        for (&old, new) in kept.iter().zip(0..) {
            renumbered[old] = Some(new);
        }
        let (mut members, mut links, mut left) = (Ragged::default(), Vec::new(), Vec::new());
        for (link, nodes) in self.members.iter().enumerate() {
            left.clear();
            left.extend(nodes.iter().filter_map(|&node| renumbered[node as usize]));
            if left.len() >= 2 {
                left.sort_unstable();
                members.push(left.iter().copied());
                links.push(link);
            }
        }
        Self {
            node_origins: kept.iter().map(|&node| self.node_origins[node]).collect(),
            link_origins: links.iter().map(|&link| self.link_origins[link]).collect(),
            nodes: self.nodes.select(kept),
            links: self.links.select(links),
            members,
        }
    }

    /// The graph with one node for each value of `group`. A node that stands for several is new and
    /// masked. Edges inside a group go, and of several between two groups the first stays.
    pub fn merge_nodes(&self, group: impl FnMut(usize) -> usize) -> Result<Self> {
        let (mut groups, mut merged) = (IndexMap::new(), Vec::new());
        for (node, group) in (0..self.node_count()).map(group).enumerate() {
            let entry = groups.entry(group);
            merged.push(entry.index() as u32);
            entry.or_insert_with(Vec::new).push(node);
        }
        let mut nodes = self.nodes.select(groups.values().map(|members| members[0]));
        let mut origins = groups.values().map(|members| self.node_origins[members[0]]).collect_vec();
        for node in groups.values().positions(|members| members.len() > 1) {
            nodes.mask(node);
            origins[node] = Origin::New;
        }
        let graph = self.plain().into_owned();
        let ends = graph.edges().map(|pair| pair.map(|end| merged[end])).collect_vec();
        Self::with_origins(nodes, graph.links, &ends, origins, graph.link_origins)
    }

    /// All nodes, with the edges that `keep` accepts by their index in [`edges`](Self::edges).
    #[must_use]
    pub fn keep_edges(&self, mut keep: impl FnMut(usize) -> bool) -> Self {
        let mut graph = self.plain().into_owned();
        let kept = (0..graph.links.len()).filter(|&edge| keep(edge)).collect_vec();
        graph.members = kept.iter().map(|&edge| graph.members[edge].iter().copied()).collect();
        graph.link_origins = kept.iter().map(|&edge| graph.link_origins[edge]).collect();
        graph.links = graph.links.select(kept);
        graph
    }

    /// The graph with new edges, each with a row of `features`. Pairs that are already adjacent are skipped.
    pub fn add_edges(&self, ends: &[[usize; 2]], features: &Features) -> Result<Self> {
        let mut graph = self.plain().into_owned();
        let narrow = |node: usize| u32::try_from(node).unwrap_or(u32::MAX);
        let all = graph.edges().chain(ends.iter().copied()).map(|pair| pair.map(narrow)).collect_vec();
        graph.links.append(features)?;
        graph.link_origins.resize(all.len(), Origin::New);
        Self::with_origins(graph.nodes, graph.links, &all, graph.node_origins, graph.link_origins)
    }

    /// The graph with the features of the `chosen` nodes hidden.
    #[must_use]
    pub fn mask_nodes(&self, mut chosen: impl FnMut(usize) -> bool) -> Self {
        let mut graph = self.clone();
        (0..self.node_count()).filter(|&node| chosen(node)).for_each(|node| graph.nodes.mask(node));
        graph
    }

    /// The graph with the features of the `chosen` edges hidden.
    #[must_use]
    pub fn mask_edges(&self, mut chosen: impl FnMut(usize) -> bool) -> Self {
        let mut graph = self.plain().into_owned();
        (0..graph.links.len()).filter(|&edge| chosen(edge)).for_each(|edge| graph.links.mask(edge));
        graph
    }
}
