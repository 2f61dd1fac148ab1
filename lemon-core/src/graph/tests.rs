use std::collections::BTreeSet;

use itertools::Itertools;
use petgraph::visit::EdgeRef;

use super::*;
use crate::random::{Rng, Seed};

fn random_graph(case: usize) -> Graph {
    let mut stream = Seed::new(1).at(case).stream();
    let nodes = stream.random_range(0..12);
    let edges = stream.random_range(0..=3 * nodes);
    let ends = (0..edges).map(|_| [(); 2].map(|()| stream.random_range(0..nodes))).collect_vec();
    Graph::from_edges(nodes as usize, &ends).unwrap()
}

/// The line graph by its definition: try every pair of edges.
fn explicit_line_graph(graph: &PetGraph) -> PetGraph {
    let mut line = PetGraph::default();
    let nodes = graph.edge_weights().map(|edge| line.add_node(edge.clone())).collect_vec();
    for (a, b) in graph.edge_references().tuple_combinations() {
        for shared in
            [a.source(), a.target()].into_iter().filter(|&end| end == b.source() || end == b.target())
        {
            line.add_edge(nodes[a.id().index()], nodes[b.id().index()], graph[shared].clone());
        }
    }
    line
}

fn assert_same(ours: &PetGraph, theirs: &PetGraph) {
    let edges = |graph: &PetGraph| -> BTreeSet<_> {
        graph.edge_references().map(|e| (e.source(), e.target(), format!("{:?}", e.weight()))).collect()
    };
    assert_eq!(ours.node_weights().collect_vec(), theirs.node_weights().collect_vec());
    assert_eq!((ours.edge_count(), edges(ours)), (theirs.edge_count(), edges(theirs)));
}

#[test]
fn the_line_graph_equals_an_explicit_construction() {
    for case in 0..200 {
        let graph = random_graph(case);
        let line = graph.line_graph();
        assert_same(&line.to_petgraph(), &explicit_line_graph(&graph.to_petgraph()));
        assert_eq!(line.edge_count(), line.edges().count());
        if line.edge_count() < 40 {
            assert_same(&line.line_graph().to_petgraph(), &explicit_line_graph(&line.to_petgraph()));
        }
    }
}

#[test]
fn dropping_nodes_of_a_line_graph_agrees_with_petgraph() {
    for case in 0..100 {
        let line = random_graph(case).line_graph();
        let expected = line.to_petgraph().filter_map(
            |node, weight| (node.index() % 3 != 0).then(|| weight.clone()),
            |_, weight| Some(weight.clone()),
        );
        assert_same(&line.keep_nodes(|node| node % 3 != 0).to_petgraph(), &expected);
    }
}

#[test]
fn loops_and_repeats_are_dropped() {
    let graph = Graph::from_edges(3, &[[0, 0], [0, 1], [1, 2], [1, 0]]).unwrap();
    assert_eq!(graph.edges().collect_vec(), [[0, 1], [1, 2]]);
    assert_eq!((graph.line_graph().node_count(), graph.line_graph().edge_count()), (2, 1));
}

#[test]
fn line_graphs_in_a_batch_stay_apart() {
    let isobutane = Graph::from_edges(4, &[[0, 1], [1, 2], [1, 3]]).unwrap();
    let sources = [isobutane, Graph::from_edges(3, &[[0, 1], [1, 2]]).unwrap()];
    let lines = GraphBatch::of_views(&sources.each_ref().map(Graph::line_graph), &sources).unwrap();
    assert_eq!(lines.segments(Part::Nodes).owners().collect_vec(), [0, 0, 0, 1, 1]);
    assert_eq!(lines.graph().edges().collect_vec(), [[0, 1], [0, 2], [1, 2], [3, 4]]);
    let graphs = GraphBatch::new(&sources).unwrap();
    assert_eq!(graphs.counterparts(Part::Links, &lines).unwrap(), (0..5).map(Some).collect_vec());
    assert!(graphs.counterparts(Part::Links, &graphs).is_err());
}

#[test]
fn edits_keep_origins() {
    let path = Graph::from_edges(4, &[[0, 1], [1, 2], [2, 3]]).unwrap();
    let tail = path.keep_nodes(|node| node > 0).keep_edges(|edge| edge == 1);
    let closed = tail.add_edges(&[[2, 0], [1, 2]], &path.links().select([0, 0])).unwrap();
    assert_eq!(closed.node_origins(), [Origin::Node(1), Origin::Node(2), Origin::Node(3)]);
    assert_eq!(closed.link_origins(), [Origin::Edge(2), Origin::New]);
    assert_eq!(closed.edges().collect_vec(), [[1, 2], [0, 2]]);
    assert!(path.add_edges(&[[0, 9]], &path.links().select([0])).is_err());
}

#[test]
fn graphs_survive_packing_and_petgraph() {
    let graphs = (0..50).map(random_graph).collect_vec();
    let set = GraphSet::from_graphs(&graphs).unwrap();
    assert_eq!(set.iter().collect_vec(), graphs);
    for graph in &graphs {
        assert_eq!(&Graph::from_petgraph(&graph.to_petgraph(), set.schema()).unwrap(), graph);
    }
    let mut bytes = Vec::new();
    set.write(&mut bytes).unwrap();
    assert_eq!(GraphSet::read(set.schema().clone(), &bytes[..]).unwrap(), set);
    bytes[40] ^= 1;
    assert!(GraphSet::read(set.schema().clone(), &bytes[..]).is_err());
}

#[test]
fn selecting_and_merging_nodes_keep_origins() {
    let graph = Graph::from_edges(4, &[[0, 1], [1, 2], [2, 0], [2, 3]]).unwrap();
    let reversed = graph.select_nodes([3, 2, 0]);
    assert_eq!(reversed.edges().collect::<Vec<_>>(), [[1, 2], [0, 1]]);
    assert_eq!(reversed.node_origins(), [3, 2, 0].map(Origin::Node));
    let merged = graph.merge_nodes(|node| node.max(1)).unwrap();
    assert_eq!(merged.node_origins(), [Origin::New, Origin::Node(2), Origin::Node(3)]);
    assert_eq!(merged.link_origins(), [1, 3].map(Origin::Edge));
    assert!(merged.nodes().is_masked(0) && !merged.nodes().is_masked(1));
}

#[test]
fn weights_follow_their_edges() {
    let plain = Graph::from_edges(4, &[[0, 1], [1, 2], [2, 3]]).unwrap();
    let mut weighted = plain.clone();
    weighted.links_mut().set_weight(1, 0.5);
    let edited =
        Graph::from_petgraph(&weighted.keep_nodes(|node| node > 0).to_petgraph(), &plain.schema()).unwrap();
    let batch = GraphBatch::of_views(&[plain.clone(), edited, plain.clone()], &vec![plain; 3]).unwrap();
    let weights: Vec<f32> = (0..8).map(|link| batch.graph().links().weight(link)).collect();
    assert_eq!(weights, [1.0, 1.0, 1.0, 0.5, 1.0, 1.0, 1.0, 1.0]);
}
