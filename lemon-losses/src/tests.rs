//! Each loss against a naive version written from its equation.

mod contrastive;
mod generative;

use lemon_core::data::{Label, Targets, Task, TaskKind};
use lemon_core::graph::{Graph, GraphBatch};
use lemon_core::nn::{Context, Weights};
use lemon_core::random::{Rng, Seed};
use lemon_core::spec::Node;
use lemon_core::tensor::{Device, Tensor};
use lemon_core::{Batch, Encoding, Loss};

const WIDTH: usize = 4;

fn sample(rows: usize, key: usize) -> Tensor {
    let mut stream = Seed::new(5).at(key).stream();
    Device::cpu()
        .tensor([rows, WIDTH], (0..rows * WIDTH).map(|_| stream.random_range(-1.0..1.0)).collect())
        .unwrap()
}

fn rows(tensor: &Tensor) -> Vec<Vec<f64>> {
    tensor.to_vec().chunks(tensor.cols()).map(|row| row.iter().map(|&value| value.into()).collect()).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn score(a: &[f64], b: &[f64], temperature: f64) -> f64 {
    (dot(a, b) / (dot(a, a) * dot(b, b)).sqrt() / temperature).exp()
}

/// Paths of these many nodes with their line graphs, and random encodings of both.
fn paths(sizes: &[u32]) -> (Batch, Vec<Encoding>) {
    encoded(sizes, Graph::line_graph)
}

/// Paths and a second view of each, with random encodings.
fn encoded(sizes: &[u32], view: impl Fn(&Graph) -> Graph) -> (Batch, Vec<Encoding>) {
    let path =
        |&nodes: &u32| Graph::from_edges(nodes as usize, &(1..nodes).map(|v| [v - 1, v]).collect::<Vec<_>>());
    let graphs: Vec<Graph> = sizes.iter().map(|size| path(size).unwrap()).collect();
    let others: Vec<Graph> = graphs.iter().map(view).collect();
    let views = vec![GraphBatch::new(&graphs).unwrap(), GraphBatch::of_views(&others, &graphs).unwrap()];
    let encode = |(slot, view): (usize, &GraphBatch)| Encoding {
        layers: vec![sample(view.graph().node_count(), slot).into()],
        readout: sample(sizes.len(), 2 + slot),
    };
    let encodings = views.iter().enumerate().map(encode).collect();
    (Batch { source: views[0].clone(), views, targets: None }, encodings)
}

fn terms(ron: &str, (batch, encodings): &(Batch, Vec<Encoding>)) -> (Vec<f64>, Weights) {
    let loss: Box<dyn Loss> = Node::parse("test", ron).unwrap().deserialize().unwrap();
    let mut weights = Weights::new(&Device::cpu(), 0);
    let terms = Context::evaluate(&mut weights, |context| loss.terms(context, batch, encodings)).unwrap();
    (terms.iter().map(|term| term.value.scalar().unwrap().into()).collect(), weights)
}

fn assert_close(ours: &[f64], expected: &[f64]) {
    assert_eq!(ours.len(), expected.len());
    assert!(ours.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4), "{ours:?} != {expected:?}");
}

/// The mean over anchors that have a negative, with `a` as the anchors.
fn naive(a: &[Vec<f64>], b: &[Vec<f64>], temperature: f64, negative: &dyn Fn(usize, usize) -> bool) -> f64 {
    let sum = |i: usize| {
        (0..b.len()).filter(|&j| negative(i, j)).map(|j| score(&a[i], &b[j], temperature)).sum::<f64>()
    };
    let anchors: Vec<usize> = (0..a.len()).filter(|&i| sum(i) > 0.0).collect();
    anchors.iter().map(|&i| -(score(&a[i], &b[i], temperature) / sum(i)).ln() / anchors.len() as f64).sum()
}

#[test]
fn nt_xent_follows_its_equation() {
    let input = paths(&[3, 2, 4, 1, 5]);
    let [a, b] = [0, 1].map(|slot| rows(&input.1[slot].readout));
    let [forward, backward] = [(&a, &b), (&b, &a)].map(|(a, b)| naive(a, b, 0.2, &|i, j| i != j));
    assert_close(&terms("NtXent(temperature: 0.2, heads: None, symmetric: false)", &input).0, &[forward]);
    assert_close(&terms("NtXent(temperature: 0.2, heads: None)", &input).0, &[(forward + backward) / 2.0]);
    assert_close(&terms("NtXent", &paths(&[3])).0, &[0.0]);
}

#[test]
fn the_local_losses_follow_their_equations() {
    // The later batches have no inter-graph negatives, no intra-graph negatives and no edges.
    for sizes in [&[4, 1, 2, 6, 3][..], &[5, 1], &[2, 2], &[1, 1]] {
        let input = paths(sizes);
        let (ours, weights) = terms("LocalContrast", &input);
        let [h, e] = [0, 1].map(|slot| rows(&input.1[slot].layers[0].dense().unwrap()));
        let [lower, upper, bias] =
            ["lower", "upper", "bias"].map(|name| rows(weights.get(&format!("endpoints.{name}")).unwrap()));
        let project = |[u, v]: [usize; 2]| {
            (0..WIDTH).map(|k| dot(&lower[k], &h[u]) + dot(&upper[k], &h[v]) + bias[0][k]).collect()
        };
        let from_ends: Vec<Vec<f64>> = input.0.source.graph().edges().map(project).collect();
        let owner: Vec<usize> = input.0.source.segments(lemon_core::graph::Part::Links).owners().collect();
        let both = |negative: &dyn Fn(usize, usize) -> bool| {
            (naive(&from_ends, &e, 0.1, negative) + naive(&e, &from_ends, 0.1, negative)) / 2.0
        };
        assert_close(
            &ours,
            &[both(&|i, j| owner[i] != owner[j]), both(&|i, j| owner[i] == owner[j] && i != j)],
        );
    }
}

#[test]
fn sampling_edges_limits_only_large_graphs() {
    let input = paths(&[4, 6, 3]);
    let [all, five, one] =
        ["None", "5", "1"].map(|most| terms(&format!("LocalContrast(edges_per_graph: {most})"), &input).0);
    assert_close(&five, &all);
    assert!(one[0] != all[0] && one[1] == 0.0);
}

#[test]
fn the_supervised_loss_skips_missing_labels_and_respects_bounds() {
    use Label::{AtLeast, AtMost, Exact, Missing};
    let kinds = [
        TaskKind::Binary(Default::default()),
        TaskKind::MultiClass(vec![String::new(); 3]),
        TaskKind::Regression,
    ];
    let labels = vec![
        Exact(1.0),
        Missing,
        AtLeast(-9.0),
        Missing,
        Exact(2.0),
        AtMost(-9.0),
        Exact(0.0),
        Exact(0.0),
        Exact(0.5),
    ];
    let mut input = paths(&[2, 2, 2]);
    input.0.targets =
        Some(Targets::new(kinds.map(|kind| Task { name: String::new(), kind }).to_vec(), labels).unwrap());
    let (ours, weights) = terms("Supervised", &input);
    let (weight, bias) = (rows(weights.get("weight").unwrap()), rows(weights.get("bias").unwrap()));
    let embedding = rows(&Encoding::embedding(&input.1).unwrap());
    let out = |graph: usize, column: usize| dot(&weight[column], &embedding[graph]) + bias[0][column];
    let class = |graph, class: usize| {
        (1..4).map(|column| out(graph, column).exp()).sum::<f64>().ln() - out(graph, 1 + class)
    };
    let binary = (-out(0, 0)).exp().ln_1p() + out(2, 0).exp().ln_1p();
    let numbers = (out(1, 4) + 9.0).powi(2) + (out(2, 4) - 0.5).powi(2);
    assert_close(&ours, &[(binary + class(1, 2) + class(2, 0) + numbers) / 7.0]);
}

#[test]
fn the_head_drops_its_share_of_the_embedding_only_in_training() {
    let loss: Box<dyn Loss> =
        Node::parse("test", "Supervised(dropout: 0.25)").unwrap().deserialize().unwrap();
    let (device, tasks) = (Device::cpu(), [Task { name: String::new(), kind: TaskKind::Regression }]);
    let ones = [Encoding { layers: Vec::new(), readout: device.tensor([2000, 1], vec![1.0; 2000]).unwrap() }];
    let mut weights = Weights::new(&device, 0);
    weights.set("weight", device.column([3.0]).unwrap());
    weights.set("bias", device.column([0.0]).unwrap());
    let predict = |context: &mut Context<'_>| Ok(loss.predict(context, &tasks, &ones)?.to_vec());
    let trained = Context::train(&mut weights, Seed::new(0), 0.0, predict).unwrap().0;
    let [dropped, kept] =
        [0.0, 4.0].map(|value| trained.iter().filter(|&&own| (own - value).abs() < 1e-5).count());
    assert!(dropped + kept == 2000 && dropped.abs_diff(500) < 60, "{dropped} and {kept}");
    assert_eq!(Context::evaluate(&mut weights, predict).unwrap(), [3.0; 2000]);
}

type Table = Vec<Vec<f64>>;

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.into_iter().collect();
    values.iter().sum::<f64>() / values.len() as f64
}

fn softplus(x: f64) -> f64 {
    x.exp().ln_1p()
}

fn relu(x: Vec<f64>) -> Vec<f64> {
    x.into_iter().map(|x| x.max(0.0)).collect()
}

/// The linear layer whose weights have this prefix.
fn linear(weights: &Weights, prefix: &str, x: &[f64]) -> Vec<f64> {
    let [weight, bias] =
        ["weight", "bias"].map(|name| rows(weights.get(&format!("{prefix}{name}")).unwrap()));
    weight.iter().zip(&bias[0]).map(|(row, bias)| dot(row, x) + bias).collect()
}
