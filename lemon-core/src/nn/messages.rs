use serde::{Deserialize, Serialize};

use super::{Mixture, Rows};
use crate::graph::Graph;
use crate::tensor::{Sparse, Tensor};
use crate::{Ragged, Result, Segments};

/// A link with more members than this is summed once for all of them, not pair by pair.
const SMALL_LINK: usize = 5;

/// How the terms of a neighbourhood are weighted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Normalisation {
    /// All alike, as in GIN.
    None,
    /// By one over the root of both degrees, self-loop included, as in GCN.
    Symmetric,
}

/// One round of message passing on a graph, made once and used by every layer:
///
/// `a_i = x_i + extra + sum over neighbours j of (x_j + attribute_ij)`
///
/// Its size is linear in the links' members, so a line graph costs no more than its source.
pub struct Messages {
    /// The sum of the members of each large link.
    large_links: Sparse,
    /// Reads the states, the attributes, `large_links` and the extra row, stacked in that order.
    sums: Sparse,
    counts: [usize; 2],
}

impl Messages {
    /// Prepares message passing on `graph`.
    pub fn new(graph: &Graph, normalisation: Normalisation) -> Self {
        let (members, nodes) = (graph.members(), graph.node_count());
        let links_at = members.transposed(nodes);
        let node_scale = |links: &[u32]| match normalisation {
            Normalisation::None => 1.0,
            Normalisation::Symmetric => {
                let degree: usize = links.iter().map(|&link| members[link as usize].len() - 1).sum();
                1.0 / (degree as f32 + 1.0).sqrt()
            }
        };
        let scale: Vec<f32> = links_at.iter().map(node_scale).collect();
        let scaled = |&node: &u32| (node, scale[node as usize]);
        let first_large = (nodes + members.len()) as u32;
        let mut large_links = Ragged::default();
        // For each large link, its row among the sources and the sum of its members' scales.
        let summarise = |link: &[u32]| {
            (link.len() > SMALL_LINK).then(|| {
                large_links.push(link.iter().map(scaled));
                (
                    first_large + large_links.len() as u32 - 1,
                    link.iter().map(|node| f64::from(scaled(node).1)).sum::<f64>(),
                )
            })
        };
        let summaries: Vec<_> = members.iter().map(summarise).collect();
        let extra = first_large + large_links.len() as u32;
        let (mut sums, mut terms) = (Ragged::default(), Vec::new());
        for (links, node) in links_at.iter().zip(0..) {
            let own = scale[node as usize];
            let mut own_weight = own;
            for &link in links.iter().filter(|&&link| members[link as usize].len() > 1) {
                let neighbours = if let Some((row, total)) = summaries[link as usize] {
                    terms.push((row, 1.0));
                    own_weight -= own;
                    (total - f64::from(own)) as f32
                } else {
                    let others = members[link as usize].iter().filter(|&&other| other != node).map(scaled);
                    others.inspect(|&term| terms.push(term)).map(|(_, scale)| scale).sum()
                };
                terms.push((nodes as u32 + link, neighbours));
            }
            terms.extend((own_weight != 0.0).then_some((node, own_weight)));
            sums.push(terms.drain(..).map(|(row, weight)| (row, own * weight)).chain([(extra, 1.0)]));
        }
        Self { large_links: large_links.into(), sums: sums.into(), counts: [nodes, members.len()] }
    }

    /// The sums for `states`, with a row of `attributes` per link and one `extra` row for all nodes.
    pub fn pass(&self, states: &Rows, attributes: &Rows, extra: &Tensor) -> Result<Mixture> {
        let found = [states.len(), attributes.len()];
        if found != self.counts {
            let detail = format!("{found:?} rows for {:?} nodes and links", self.counts);
            return Err(crate::Error::Shape { op: "message passing", detail });
        }
        let extra = Rows::vocabulary(extra.clone());
        if self.large_links.rows().is_empty() {
            return Mixture::new(&self.sums, &[states, attributes, &extra]);
        }
        let large_links = Mixture::new(&self.large_links, &[states])?.rows()?;
        Mixture::new(&self.sums, &[states, attributes, &large_links, &extra])
    }
}

/// How the rows of a graph become one. A graph with no rows gives zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pool {
    /// Their mean.
    #[default]
    Mean,
    /// Their sum.
    Sum,
}

impl Pool {
    /// A row for each of `groups`.
    pub fn apply(self, rows: &Rows, groups: &Segments) -> Result<Tensor> {
        let terms = groups.iter().map(|group| {
            let weight = if self == Self::Mean { 1.0 / group.len() as f32 } else { 1.0 };
            group.map(move |row| (row, weight))
        });
        Mixture::new(&terms.collect(), &[rows])?.rows()?.dense()
    }
}
