use itertools::Itertools;
use lemon_core::Ragged;
use lemon_core::graph::GraphSet;
use rustc_hash::FxHashMap;

/// For each graph, `(colour, nodes of that colour)` over all rounds, in rising order of colour.
pub(super) fn colour_counts(graphs: &GraphSet, iterations: usize) -> Ragged<(u32, f64)> {
    let mut palette = Palette::default();
    let mut counts = Ragged::default();
    let mut signature = Vec::new();
    for graph in graphs.iter() {
        let (nodes, neighbours) = (0..graph.node_count(), graph.neighbours());
        let labels = nodes.clone().map(|node| palette.colour(Round::First, graph.nodes().labels(node)));
        let mut colours = labels.collect_vec();
        for round in 0..iterations {
            let last = round * nodes.len();
            for node in nodes.clone() {
                signature.clear();
                signature.extend(neighbours[node].iter().map(|&neighbour| colours[last + neighbour]));
                signature.sort_unstable();
                signature.push(colours[last + node]);
                colours.push(palette.colour(Round::Later, &signature));
            }
        }
        colours.sort_unstable();
        counts.push(colours.into_iter().dedup_with_count().map(|(count, colour)| (colour, count as f64)));
    }
    counts
}

/// Labels may spell the same numbers as a later signature, so the two are kept apart. Later
/// rounds need no such care, as each is spelt in the colours of the round before.
enum Round {
    First,
    Later,
}

#[derive(Default)]
struct Palette([FxHashMap<Box<[u32]>, u32>; 2]);

impl Palette {
    fn colour(&mut self, round: Round, signature: &[u32]) -> u32 {
        let fresh = (self.0[0].len() + self.0[1].len()) as u32;
        let known = &mut self.0[round as usize];
        known.get(signature).copied().unwrap_or_else(|| *known.entry(signature.into()).or_insert(fresh))
    }
}
