use std::collections::HashSet;
use std::ops::Range;

use lemon_core::Ragged;
use lemon_core::graph::Part;
use lemon_core::nn::Context;
use lemon_core::random::{Rng, SliceRandom, Stream};
use lemon_core::spec::{NonNegative, Whole};
use lemon_core::{Batch, Encoding, Loss, Result, Term, slots};
use serde::{Deserialize, Serialize};

use crate::contrast::discrimination;

/// Tells the edges of a view from pairs of nodes of the same graph that are not adjacent:
///
/// `mean_edges softplus(-h_u . h_v) + mean_others softplus(h_u . h_v)`
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct EdgePrediction {
    /// Its factor in the total loss.
    pub weight: NonNegative,
    /// How many of the other pairs to draw for each edge. A graph with fewer gives all that it has.
    pub negatives: Whole<1, 1000>,
    /// The view, by its position in the method's list.
    pub view: usize,
}

impl Default for EdgePrediction {
    fn default() -> Self {
        Self { weight: NonNegative::new(1.0), negatives: Whole::new(1), view: 0 }
    }
}

#[typetag::serde]
impl Loss for EdgePrediction {
    fn terms(&self, context: &mut Context<'_>, batch: &Batch, encodings: &[Encoding]) -> Result<Vec<Term>> {
        let ([view], [encoding]) = (slots(&batch.views, [self.view])?, slots(encodings, [self.view])?);
        let (neighbours, states) = (view.graph().neighbours(), encoding.states()?.dense()?);
        let edges: Vec<[usize; 2]> = view.graph().edges().collect();
        let graphs = view.segments(Part::Nodes).iter();
        let others: Vec<_> =
            graphs.flat_map(|nodes| self.non_edges(nodes, &neighbours, context.stream())).collect();
        let value =
            discrimination(&states.pair_dots(&states, &edges)?, &states.pair_dots(&states, &others)?)?;
        Ok(vec![Term::new("edges", self.weight.get(), value)])
    }
}

impl EdgePrediction {
    /// Distinct pairs of `nodes` that are not adjacent, drawn uniformly.
    fn non_edges(
        &self,
        nodes: Range<usize>,
        neighbours: &Ragged<usize>,
        stream: &mut Stream,
    ) -> Vec<[usize; 2]> {
        let edges =
            nodes.clone().flat_map(|u| neighbours[u].iter().filter(move |&&v| u < v).map(move |&v| [u, v]));
        let mut taken: HashSet<[usize; 2]> = edges.collect();
        let (wanted, all) =
            (self.negatives.get() * taken.len(), nodes.len() * nodes.len().saturating_sub(1) / 2);
        // Drawing at random is quick only while most pairs are free.
        if 2 * (wanted + taken.len()) >= all {
            let pairs = nodes.clone().flat_map(|u| (u + 1..nodes.end).map(move |v| [u, v]));
            let mut free: Vec<_> = pairs.filter(|pair| !taken.contains(pair)).collect();
            return free.partial_shuffle(stream, wanted).0.to_vec();
        }
        let draws = std::iter::repeat_with(|| [(); 2].map(|()| stream.random_range(nodes.clone())));
        draws.filter(|&[u, v]| u < v && taken.insert([u, v])).take(wanted).collect()
    }
}

#[test]
fn draws_distinct_pairs_that_are_not_edges() {
    for nodes in [5, 40] {
        let ends: Vec<[u32; 2]> = (1..nodes).map(|node| [node - 1, node]).collect();
        let neighbours = lemon_core::graph::Graph::from_edges(nodes as usize, &ends).unwrap().neighbours();
        let stream = &mut lemon_core::random::Seed::new(0).stream();
        let drawn = EdgePrediction::default().non_edges(0..nodes as usize, &neighbours, stream);
        assert_eq!(drawn.iter().filter(|[u, v]| u + 1 < *v).collect::<HashSet<_>>().len(), ends.len());
    }
}
