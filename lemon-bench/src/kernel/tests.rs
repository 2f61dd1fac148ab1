use std::collections::HashMap;

use itertools::Itertools;
use lemon_core::graph::Graph;
use lemon_core::random::{Rng, Seed};

use super::*;

/// Graphs of 0 to 11 nodes, from sparse to nearly complete.
fn random_graphs() -> Vec<Graph> {
    let mut stream = Seed::new(1).stream();
    let graphs = (0..12).cartesian_product([0.15, 0.5, 0.85]).map(|(nodes, density)| {
        let edges = (0..nodes).tuple_combinations().filter(|_| stream.random_bool(density));
        Graph::from_edges(nodes as usize, &edges.map(|(u, v)| [u, v]).collect_vec()).unwrap()
    });
    graphs.collect()
}

fn assert_is_cosine_of(kernel: &Matrix, features: &[HashMap<String, usize>]) {
    let dot = |a: usize, b: usize| -> f64 {
        features[a].iter().map(|(key, count)| (count * features[b].get(key).unwrap_or(&0)) as f64).sum()
    };
    for (a, b) in (0..features.len()).cartesian_product(0..features.len()) {
        let expected = dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(1.0);
        assert!((f64::from(kernel.row(a)[b]) - expected).abs() < 1e-6, "graphs {a} and {b}");
    }
}

#[test]
fn weisfeiler_lehman_matches_spelt_out_subtrees() {
    fn subtree(graph: &Graph, node: usize, depth: usize) -> String {
        let Some(depth) = depth.checked_sub(1) else { return format!("{:?}", graph.nodes().labels(node)) };
        let children =
            graph.neighbours()[node].iter().map(|&child| subtree(graph, child, depth)).sorted().join(",");
        format!("({}:{children})", subtree(graph, node, depth))
    }
    let graphs = random_graphs();
    let subtrees = |graph: &Graph| {
        (0..graph.node_count())
            .cartesian_product(0..=2)
            .map(|(node, depth)| subtree(graph, node, depth))
            .counts()
    };
    let kernel = weisfeiler_lehman(&GraphSet::from_graphs(&graphs).unwrap(), 2).unwrap();
    assert_is_cosine_of(&kernel, &graphs.iter().map(subtrees).collect_vec());
}

#[test]
fn graphlets_match_a_visit_to_every_four_nodes() {
    // On four nodes the sorted degrees identify the graph.
    let shapes = ["0000", "0011", "1111", "0112", "0222", "1113", "1122", "1223", "2222", "2233", "3333"];
    let graphs = random_graphs();
    let visit = |graph: &Graph| {
        let neighbours = graph.neighbours();
        let shape = |nodes: Vec<usize>| {
            nodes
                .iter()
                .map(|&u| neighbours[u].iter().filter(|v| nodes.contains(v)).count())
                .sorted()
                .join("")
        };
        (0..graph.node_count()).combinations(4).map(shape).counts()
    };
    let visited = graphs.iter().map(visit).collect_vec();
    for (graph, found) in graphs.iter().zip(&visited) {
        assert_eq!(graphlet::counts(graph), shapes.map(|shape| *found.get(shape).unwrap_or(&0) as i128));
    }
    let set = GraphSet::from_graphs(&graphs).unwrap();
    assert_is_cosine_of(&graphlet(&set).unwrap(), &visited);
}

#[test]
fn a_hub_with_more_graphlets_than_could_be_visited_is_counted() {
    let star = Graph::from_edges(100_001, &(1..=100_000).map(|leaf| [0, leaf]).collect_vec()).unwrap();
    assert_eq!(graphlet::counts(&star)[5..], [100_000 * 99_999 * 99_998 / 6, 0, 0, 0, 0, 0]);
}
