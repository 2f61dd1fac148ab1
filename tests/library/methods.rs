//! The built-in baselines, on tiny networks.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use lemon::data::Dataset;
use lemon::graph::{Graph, GraphBatch};
use lemon::model::Model;
use lemon::nn::{Context, Messages, Normalisation, Rows, Weights};
use lemon::random::Seed;
use lemon::spec::Method;
use lemon::tensor::Device;
use lemon::train::{self, History, Objective, Run};
use lemon::{Error, METHODS};

use crate::devices;
use crate::training::{assert_close, dense_graphs, small, synthetic, untrained};

/// Methods other than LEMON and GraphCL, which have tests of their own.
fn baselines() -> impl Iterator<Item = &'static str> {
    METHODS.0.iter().map(|(name, _)| *name).filter(|name| !name.starts_with("lemon") && *name != "graphcl")
}

fn few() -> Dataset {
    let mut data = synthetic();
    (data.graphs, data.targets) = (data.graphs.select(0..128), None);
    data
}

fn pretrained(method: Method, data: &Dataset, device: &Device) -> (Model, History) {
    train::pretrain(untrained(method, data, device), data, &Run::new("", 0)).unwrap()
}

fn curve(history: &History, term: &str) -> Vec<f32> {
    history.epochs.iter().map(|epoch| epoch.losses[term] as f32).collect()
}

#[test]
fn every_baseline_lowers_its_loss() {
    let data = few();
    for name in baselines() {
        let method = small(name, &["*.epochs=6", "*.batch=32", "*.learning_rate=0.01"]);
        let losses = curve(&pretrained(method, &data, &Device::cpu()).1, "total");
        assert!(losses[5] < losses[0] - 0.15, "{name}: {losses:?}");
    }
}

#[test]
fn every_baseline_trains_alike_on_both_forms_with_either_backbone() {
    let data = few();
    let backbones = ["Gin.readout=(pool: Max, layers: All)", "Gin=ResGcn(width: 8, depth: 2)"];
    for (name, backbone) in itertools::iproduct!(baselines(), backbones) {
        let method = small(name, &[backbone, "pretrain.steps=3", "*.batch=16"]);
        let [fused, portable] =
            devices().map(|device| curve(&pretrained(method.clone(), &data, &device).1, "total"));
        assert!(
            (fused[0] - portable[0]).abs() < 0.01 * fused[0].abs().max(1.0),
            "{name}: {fused:?}, {portable:?}"
        );
    }
}

#[test]
fn every_baseline_copes_with_graphs_that_have_nothing_to_learn_from() {
    let [empty, lone] = [0, 1].map(|nodes| Graph::from_edges(nodes, &[]).unwrap());
    for (name, graphs) in
        itertools::iproduct!(baselines(), [vec![empty.clone()], vec![lone.clone(), empty, lone]])
    {
        let [results, _] = devices()
            .map(|device| crate::training::losses_and_gradients(&small(name, &[]), &graphs, &device));
        assert!(results.iter().flatten().all(|value| value.is_finite()), "{name}");
    }
}

#[test]
fn joao_moves_its_chances_to_the_harder_pairs_and_v2_has_a_head_for_each_view() {
    let views = "AdaptiveChoice.views=[Identity, NodeDrop(ratio: 0.6)]";
    let (model, _) =
        pretrained(small("joaov2", &[views, "*.epochs=4", "*.learning_rate=0.01"]), &few(), &Device::cpu());
    let chances = model.weights().get("views.0.learned").unwrap().to_vec();
    assert_close(&[chances.iter().sum()], &[1.0], 1e-5);
    assert!(chances.len() == 4 && chances[0] < 0.05, "two intact copies are the easiest pair: {chances:?}");
    let has_head =
        |choice| model.weights().get(&format!("losses.NtXent.0.head.{choice}.output.bias")).is_some();
    assert_eq!([0, 1, 2].map(has_head), [true, true, false]);
}

#[test]
fn the_view_of_ad_gcl_trains_against_the_encoder_and_pays_its_penalty() {
    let data = few();
    let settings = |penalty| [penalty, "*.epochs=8", "*.batch=32", "*.learning_rate=0.01"];
    let [(free, unpaid), (_, paid)] = ["*.penalty=0", "*.penalty=50"]
        .map(|penalty| pretrained(small("ad-gcl", &settings(penalty)), &data, &Device::cpu()));
    let [unpaid, paid] = [unpaid, paid].map(|history| curve(&history, "dropped"));
    assert!(paid[7] < 0.1 && unpaid[7] > 0.5, "{paid:?}, {unpaid:?}");
    // The same encoder does worse against the trained view than against an untrained one.
    let (objective, graphs) = (Objective::pretraining(free.method()), data.graphs.iter().collect::<Vec<_>>());
    let batch = objective.batch(&graphs, &vec![Seed::new(0); graphs.len()], None).unwrap();
    let mut naive = Weights::new(&Device::cpu(), 0);
    let others = free.weights().iter().filter(|(name, _)| !name.starts_with("views."));
    others.for_each(|(name, tensor)| naive.set(name, tensor.clone()));
    let [trained, naive] = [free.weights().clone(), naive].map(|mut weights| {
        let terms = Context::evaluate(&mut weights, |context| objective.terms(context, &batch, false));
        terms.unwrap()[0].value.scalar().unwrap()
    });
    assert!(trained > naive + 0.1, "{trained}, {naive}");
}

#[test]
fn the_noisy_copy_of_simgrace_differs_and_leaves_the_weights_alone() {
    let graphs: Vec<Graph> = few().graphs.iter().take(8).collect();
    let [(same, kept), (noisy, also_kept)] = ["*.noise=0", "*.noise=1"].map(|noise| {
        let (method, mut weights) = (small("simgrace", &[noise]), Weights::new(&Device::cpu(), 0));
        let views = [(); 2].map(|()| GraphBatch::new(&graphs).unwrap());
        let (encodings, _) =
            Context::train(&mut weights, Seed::new(0), 0.0, |c| method.encoder.encode(c, &views)).unwrap();
        let values: Vec<_> = weights.iter().map(|(_, tensor)| tensor.to_vec()).collect();
        (encodings[0].readout.to_vec() == encodings[1].readout.to_vec(), values)
    });
    assert!(same && !noisy && kept == also_kept);
}

#[test]
fn views_that_learn_resume_to_the_same_bytes() {
    let (data, folder) = (few(), tempfile::tempdir().unwrap());
    for name in ["joaov2", "ad-gcl"] {
        let (method, steps) = (small(name, &["*.epochs=3"]), AtomicUsize::new(0));
        let stop = || Err(Error::unsuitable(steps.fetch_add(1, Ordering::Relaxed)));
        let broken = Run {
            checkpoint: Some(folder.path().join(name)),
            checkpoint_interval: Duration::ZERO,
            after_step: Some(&stop),
            ..Run::new("", 0)
        };
        let attempt =
            |_| train::pretrain(untrained(method.clone(), &data, &Device::cpu()), &data, &broken).ok();
        let (resumed, _) = (0..10).find_map(attempt).unwrap();
        assert_eq!(steps.load(Ordering::Relaxed), 6);
        assert!(
            resumed.to_bytes().unwrap() == pretrained(method, &data, &Device::cpu()).0.to_bytes().unwrap()
        );
    }
}

#[test]
fn weights_and_gates_scale_messages_as_the_equation_says() {
    let source = dense_graphs().remove(0);
    for (mut graph, device) in itertools::iproduct!([source.clone(), source.line_graph()], devices()) {
        let (nodes, links, wave) =
            (graph.node_count(), graph.links().len(), |at: usize| 1.0 + (at as f32).sin());
        (0..links).for_each(|link| graph.links_mut().set_weight(link, wave(3 * link)));
        let column = |count: usize, step: usize| device.column((0..count).map(|at| wave(step * at))).unwrap();
        let view = GraphBatch::of_views(&[graph.clone()], std::slice::from_ref(&source)).unwrap();
        let messages =
            Messages::new(&view.with_gates(column(links, 5)).unwrap(), Normalisation::None).unwrap();
        let [states, attributes] = [column(nodes, 1), column(links, 2)].map(Rows::from);
        let ours =
            messages.pass(&states, &attributes, &column(1, 0)).unwrap().rows().unwrap().dense().unwrap();
        let mut naive: Vec<f32> = (0..nodes).map(|node| wave(node) + 1.0).collect();
        for (link, members) in graph.members().iter().enumerate() {
            for (&to, &from) in itertools::iproduct!(members, members).filter(|(to, from)| to != from) {
                naive[to as usize] +=
                    wave(5 * link) * wave(3 * link) * (wave(from as usize) + wave(2 * link));
            }
        }
        assert_close(&ours.to_vec(), &naive, 1e-5);
    }
}
