use serde::{Deserialize, Serialize};

use super::{Mixture, Rows};
use crate::graph::GraphBatch;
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

/// One round of message passing on a view, made once and used by every layer:
///
/// `a_i = x_i + extra + sum over neighbours j of gate_ij weight_ij (x_j + attribute_ij)`
///
/// Its size is linear in the links' members, so a line graph costs no more than its source.
pub struct Messages {
    /// The sum of the members of each large link.
    large_links: Sparse,
    /// With gates: what each link brings to each of its members, read as `sums` reads, and its gate.
    gated: Option<(Sparse, Tensor)>,
    /// Reads the states, the attributes, `large_links`, the extra row and `gated`, stacked in that order.
    sums: Sparse,
    counts: [usize; 2],
}

impl Messages {
    /// Prepares message passing on `view`. Degrees count the weights of edges, but not their gates.
    pub fn new(view: &GraphBatch, normalisation: Normalisation) -> Result<Self> {
        let (graph, members, nodes) = (view.graph(), view.graph().members(), view.graph().node_count());
        let (links_at, weight) = (members.transposed(nodes), |link: u32| graph.links().weight(link as usize));
        let node_scale = |links: &[u32]| match normalisation {
            Normalisation::None => 1.0,
            Normalisation::Symmetric => {
                let degree = |&link: &u32| weight(link) * (members[link as usize].len() - 1) as f32;
                1.0 / (links.iter().map(degree).sum::<f32>() + 1.0).sqrt()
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
        let (mut deliveries, mut delivering) = (Ragged::default(), Vec::new());
        for (links, node) in links_at.iter().zip(0..) {
            let own = scale[node as usize];
            for &link in links.iter().filter(|&&link| members[link as usize].len() > 1) {
                let first = terms.len();
                let neighbours = if let Some((row, total)) = summaries[link as usize] {
                    terms.extend([(row, 1.0), (node, -own)]);
                    (total - f64::from(own)) as f32
                } else {
                    let others = members[link as usize].iter().filter(|&&other| other != node).map(scaled);
                    others.inspect(|&term| terms.push(term)).map(|(_, scale)| scale).sum()
                };
                terms.push((nodes as u32 + link, neighbours));
                terms[first..].iter_mut().for_each(|term| term.1 *= weight(link));
                if view.gates().is_some() {
                    deliveries.push(terms.drain(first..));
                    delivering.push(link as usize);
                    terms.push((extra + deliveries.len() as u32, 1.0));
                }
            }
            let own_weight =
                own + terms.extract_if(.., |term| term.0 == node).map(|term| term.1).sum::<f32>();
            terms.extend((own_weight != 0.0).then_some((node, own_weight)));
            sums.push(terms.drain(..).map(|(row, weight)| (row, own * weight)).chain([(extra, 1.0)]));
        }
        let gates = view.gates().map(|gates| gates.gather(delivering)).transpose()?;
        Ok(Self {
            large_links: large_links.into(),
            gated: gates.map(|gates| (deliveries.into(), gates)),
            sums: sums.into(),
            counts: [nodes, members.len()],
        })
    }

    /// The sums for `states`, with a row of `attributes` per link and one `extra` row for all nodes.
    pub fn pass(&self, states: &Rows, attributes: &Rows, extra: &Tensor) -> Result<Mixture> {
        let found = [states.len(), attributes.len()];
        if found != self.counts {
            let detail = format!("{found:?} rows for {:?} nodes and links", self.counts);
            return Err(crate::Error::Shape { op: "message passing", detail });
        }
        let mut sources = vec![states.clone(), attributes.clone()];
        let mix = |sums, sources: &[Rows]| Mixture::new(sums, &sources.iter().collect::<Vec<_>>());
        if !self.large_links.rows().is_empty() {
            sources.push(mix(&self.large_links, &sources[..1])?.rows()?);
        }
        sources.push(Rows::vocabulary(extra.clone()));
        if let Some((deliveries, gates)) = &self.gated {
            sources.push(mix(deliveries, &sources)?.rows()?.dense()?.scale_rows(gates)?.into());
        }
        mix(&self.sums, &sources)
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
    /// Their sum over the root of their number, which tells the size and grows gently with it.
    Root,
    /// The largest value of each column.
    Max,
}

impl Pool {
    /// What each of `count` rows is multiplied by before they are added up.
    pub(crate) fn weight(self, count: usize) -> f32 {
        match self {
            Self::Mean => 1.0 / count as f32,
            Self::Root => 1.0 / (count as f32).sqrt(),
            Self::Sum | Self::Max => 1.0,
        }
    }

    /// A row for each of `groups`.
    pub fn apply(self, rows: &Rows, groups: &Segments) -> Result<Tensor> {
        if self == Self::Max {
            return rows.dense()?.group_maxima(groups);
        }
        let terms = groups.iter().map(|group| {
            let weight = self.weight(group.len());
            group.map(move |row| (row, weight))
        });
        Mixture::new(&terms.collect(), &[rows])?.rows()?.dense()
    }
}
