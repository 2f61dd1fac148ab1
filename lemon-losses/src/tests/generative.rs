//! The losses that predict parts of a graph.

use lemon_core::graph::Part;

use super::*;

fn states(input: &(Batch, Vec<Encoding>), slot: usize) -> Table {
    rows(&input.1[slot].layers[0].dense().unwrap())
}

fn mean_row(table: &[Vec<f64>]) -> Vec<f64> {
    (0..WIDTH).map(|k| mean(table.iter().map(|row| row[k]))).collect()
}

#[test]
fn infomax_follows_its_equation() {
    let input = paths(&[3, 2, 4]);
    let ((ours, weights), h, graphs) =
        (terms("Infomax", &input), states(&input, 0), input.0.source.segments(Part::Nodes));
    let logit = |node: usize, graph: usize| {
        let summary: Vec<f64> =
            mean_row(&h[graphs.range(graph % 3)]).iter().map(|x| 1.0 / (1.0 + (-x).exp())).collect();
        rows(weights.get("weight").unwrap())
            .iter()
            .zip(&h[node])
            .map(|(row, h)| h * dot(row, &summary))
            .sum::<f64>()
    };
    let costs = graphs
        .owners()
        .enumerate()
        .map(|(v, graph)| softplus(-logit(v, graph)) + softplus(logit(v, graph + 1)));
    assert_close(&ours, &[mean(costs)]);
}

#[test]
fn edge_prediction_follows_its_equation() {
    let input = paths(&[4, 1, 5]);
    let (h, owners) = (states(&input, 0), input.0.source.segments(Part::Nodes).owners().collect::<Vec<_>>());
    let pairs = (0..10).flat_map(|v| (0..v).map(move |u| (u, v))).filter(|&(u, v)| owners[u] == owners[v]);
    let edges = pairs.clone().filter(|(u, v)| v - u == 1).map(|(u, v)| softplus(-dot(&h[u], &h[v])));
    let others = pairs.filter(|(u, v)| v - u > 1).map(|(u, v)| softplus(dot(&h[u], &h[v])));
    assert_close(&terms("EdgePrediction(negatives: 16)", &input).0, &[mean(edges) + mean(others)]);
}

#[test]
fn context_prediction_follows_its_equation() {
    // The second graph has no context. The others have the nodes 0..2, 2..3 and 3..6 of the second view.
    let input = encoded(&[4, 2, 3, 5], |graph| graph.keep_nodes(|node| node >= 2));
    let [h, c] = [0, 1].map(|slot| states(&input, slot));
    let (roots, contexts) = ([0, 6, 9], [0..2, 2..3, 3..6].map(|nodes| mean_row(&c[nodes])));
    let cost = |g: usize| {
        softplus(-dot(&h[roots[g]], &contexts[g])) + softplus(dot(&h[roots[g]], &contexts[(g + 1) % 3]))
    };
    assert_close(&terms("ContextPrediction", &input).0, &[mean((0..3).map(cost))]);
}

/// Two paths, whose masked nodes are [`MASKED`].
fn masked() -> (Batch, Vec<Encoding>) {
    encoded(&[4, 3], |graph| graph.mask_nodes(|node| node == 1 || node == 2))
}

/// Each masked node with its label.
const MASKED: [(usize, usize); 4] = [(1, 1), (2, 2), (5, 1), (6, 2)];

#[test]
fn masked_labels_follows_its_equation() {
    let ((ours, weights), h) = (terms("MaskedLabels(view: 1)", &masked()), states(&masked(), 1));
    let cost = |(node, label): (usize, usize)| {
        let logits = linear(&weights, "", &h[node]);
        logits.iter().map(|logit| logit.exp()).sum::<f64>().ln() - logits[label]
    };
    assert_close(&ours, &[mean(MASKED.map(cost))]);
}

#[test]
fn the_masked_autoencoder_follows_its_equation() {
    let input = masked();
    let ((ours, weights), h) = (terms("MaskedAutoencoder(view: 1, exponent: 2)", &input), states(&input, 1));
    let (graph, table) = (input.0.views[1].graph(), |name: &str| rows(weights.get(name).unwrap()));
    let code = |node: usize, k: usize| {
        let activated: Vec<f64> = h[node].iter().map(|&x| x.max(0.25 * x)).collect();
        if MASKED.iter().any(|masked| masked.0 == node) {
            0.0
        } else {
            dot(&table("to_decoder")[k], &activated)
        }
    };
    let cost = |(node, label): (usize, usize)| {
        let sum = |k: usize| {
            let message = |(edge, [u, v]): (usize, [usize; 2])| {
                code(u + v - node, k)
                    + table("decoder.edge.labels.0")[graph.links().labels(edge)[0] as usize][k]
            };
            let edges = graph.edges().enumerate().filter(|(_, ends)| ends.contains(&node));
            table("decoder.self_loop")[0][k] + edges.map(message).sum::<f64>()
        };
        let hidden = relu(linear(&weights, "decoder.hidden.", &(0..WIDTH).map(sum).collect::<Vec<_>>()));
        let decoded = linear(&weights, "decoder.output.", &hidden);
        (1.0 - decoded[label] / dot(&decoded, &decoded).sqrt()).powi(2)
    };
    assert_close(&ours, &[mean(MASKED.map(cost))]);
}
