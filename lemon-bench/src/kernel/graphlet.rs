//! Exact counts of four-node graphlets.
//!
//! Only triangles, four-cycles and four-cliques are searched for, from low degree to high (Chiba and
//! Nishizeki, 1985). Every other shape follows from degrees, first as a subgraph that may have more
//! edges among its nodes, and then as an induced one by subtracting the denser shapes that hold it.

use itertools::Itertools;
use lemon_core::Ragged;
use lemon_core::graph::Graph;

/// Row `i`, column `j`: the copies of graphlet `i` among the edges of graphlet `j`.
#[rustfmt::skip]
const COPIES: [[i128; 11]; 11] = [
    [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1],  // no edge
    [0, 1, 2, 2, 3, 3, 3, 4, 4, 5, 6],  // one edge
    [0, 0, 1, 0, 0, 0, 1, 1, 2, 2, 3],  // two edges apart
    [0, 0, 0, 1, 3, 3, 2, 5, 4, 8, 12], // two edges that meet
    [0, 0, 0, 0, 1, 0, 0, 1, 0, 2, 4],  // a triangle and a node
    [0, 0, 0, 0, 0, 1, 0, 1, 0, 2, 4],  // star
    [0, 0, 0, 0, 0, 0, 1, 2, 4, 6, 12], // path
    [0, 0, 0, 0, 0, 0, 0, 1, 0, 4, 12], // a triangle with a tail
    [0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 3],  // cycle
    [0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 6],  // diamond
    [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1],  // clique
];

/// How many sets of four nodes induce each graphlet, in the order of [`COPIES`].
pub(super) fn counts(graph: &Graph) -> [i128; 11] {
    let (edges, degrees) = ranked_by_degree(graph);
    let (n, m) = (degrees.len() as i128, edges.len() as i128);
    let higher = Ragged::grouped(degrees.len(), edges.iter().copied());
    let lower = Ragged::grouped(degrees.len(), edges.iter().map(|&(u, v)| (v, u)));
    let (triangles_on_edge, cliques) = triangles_and_cliques(&higher);
    let on_edges = |term: &dyn Fn(i128, i128, i128) -> i128| -> i128 {
        edges.iter().zip(&triangles_on_edge).map(|(&(u, v), &t)| term(degrees[u], degrees[v], t)).sum()
    };
    let triangles = on_edges(&|_, _, triangles| triangles) / 3;
    let wedges: i128 = degrees.iter().map(|&degree| choose(degree, 2)).sum();
    let mut counts = [
        choose(n, 4),
        m * choose(n - 2, 2),
        choose(m, 2) - wedges,
        wedges * (n - 3),
        triangles * (n - 3),
        degrees.iter().map(|&degree| choose(degree, 3)).sum(),
        on_edges(&|u, v, triangles| (u - 1) * (v - 1) - triangles),
        on_edges(&|u, v, triangles| triangles * (u + v - 4)) / 2,
        four_cycles(&lower, &higher),
        on_edges(&|_, _, triangles| choose(triangles, 2)),
        cliques,
    ];
    for shape in (0..counts.len()).rev() {
        counts[shape] -=
            (shape + 1..counts.len()).map(|denser| COPIES[shape][denser] * counts[denser]).sum::<i128>();
    }
    counts
}

fn choose(n: i128, k: i128) -> i128 {
    (0..k).fold(1, |ways, taken| ways * (n - taken) / (taken + 1))
}

/// The sorted edges, lower end first, and the degrees, with nodes renumbered by rising degree.
fn ranked_by_degree(graph: &Graph) -> (Vec<(usize, usize)>, Vec<i128>) {
    let mut degrees = vec![0; graph.node_count()];
    graph.edges().flatten().for_each(|node| degrees[node] += 1);
    let mut ranks = vec![0; degrees.len()];
    (0..degrees.len())
        .sorted_by_key(|&node| degrees[node])
        .enumerate()
        .for_each(|(rank, node)| ranks[node] = rank);
    let edges = graph.edges().map(|[u, v]| (ranks[u].min(ranks[v]), ranks[u].max(ranks[v])));
    degrees.sort_unstable();
    (edges.sorted_unstable().collect(), degrees)
}

/// The triangles on each edge, and the number of four-cliques.
fn triangles_and_cliques(higher: &Ragged<usize>) -> (Vec<i128>, i128) {
    let ends = higher.items();
    let (mut triangles, mut cliques) = (vec![0; ends.len()], 0);
    let mut edge_from_u = vec![None; higher.len()];
    // For each node, the last edge with which it closed a triangle.
    let mut closes = vec![usize::MAX; higher.len()];
    for u in 0..higher.len() {
        higher.span(u).for_each(|uw| edge_from_u[ends[uw]] = Some(uw));
        for uv in higher.span(u) {
            // From the top down, so that all of a node's higher neighbours have been marked before it.
            for vw in higher.span(ends[uv]).rev() {
                let Some(uw) = edge_from_u[ends[vw]] else { continue };
                [uv, uw, vw].into_iter().for_each(|edge| triangles[edge] += 1);
                closes[ends[vw]] = uv;
                cliques += higher[ends[vw]].iter().filter(|&&x| closes[x] == uv).count() as i128;
            }
        }
        higher[u].iter().for_each(|&w| edge_from_u[w] = None);
    }
    (triangles, cliques)
}

/// Counts each cycle at its highest node, as two paths of two edges to the opposite one.
fn four_cycles(lower: &Ragged<usize>, higher: &Ragged<usize>) -> i128 {
    let mut paths = vec![(0, 0); lower.len()];
    let mut cycles = 0;
    for top in 0..lower.len() {
        for &side in &lower[top] {
            for &opposite in lower[side].iter().chain(&higher[side]).take_while(|&&node| node < top) {
                let (from, count) = paths[opposite];
                let earlier = if from == top { count } else { 0 };
                cycles += earlier;
                paths[opposite] = (top, earlier + 1);
            }
        }
    }
    cycles
}
