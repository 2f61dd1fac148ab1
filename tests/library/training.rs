use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use lemon::bench::{catalog, fit, split::SplitKind};
use lemon::data::{Dataset, ReadOptions};
use lemon::graph::Graph;
use lemon::model::Model;
use lemon::nn::{Context, Weights};
use lemon::random::{Rng, Seed};
use lemon::spec::Method;
use lemon::tensor::{self, Device};
use lemon::train::{self, Objective, Run};
use lemon::{Encoding, Error};

use crate::{devices, method};

pub fn small(name: &str, settings: &[&str]) -> Method {
    let common = ["*.width=16", "*.depth=3", "*.epochs=2", "*.batch=64"];
    method(name, &[&common, settings].concat())
}

pub fn synthetic() -> Dataset {
    Dataset::labelled(&catalog::locate("synthetic").unwrap(), &ReadOptions::default()).unwrap()
}

pub fn untrained(method: Method, data: &Dataset, device: &Device) -> Model {
    Model::new(method, data.scheme.clone(), device, 0).unwrap()
}

pub fn assert_close(ours: &[f32], expected: &[f32], tolerance: f32) {
    let largest = expected.iter().fold(1.0f32, |largest, value| largest.max(value.abs()));
    assert_eq!(ours.len(), expected.len());
    for (a, b) in ours.iter().zip(expected) {
        assert!((a - b).abs() <= tolerance * largest, "{a} != {b}");
    }
}

/// The losses of one training pass, then their gradients.
pub fn losses_and_gradients(method: &Method, graphs: &[Graph], device: &Device) -> Vec<Vec<f32>> {
    let (objective, mut weights, mut found) =
        (Objective::pretraining(method), Weights::new(device, 0), Vec::new());
    let seeds: Vec<Seed> = (0..graphs.len()).map(|graph| Seed::new(0).at(graph)).collect();
    let batch = objective.batch(graphs, &seeds, None).unwrap();
    let gradients = tensor::gradients(|| {
        let (terms, used) =
            Context::train(&mut weights, Seed::new(0), 0.0, |c| objective.terms(c, &batch, false))?;
        found.extend(terms.iter().map(|term| term.value.to_vec()));
        let total = terms.iter().try_fold(device.zeros([1, 1])?, |total, term| total.add(&term.value))?;
        Ok((total, used.iter().map(|name| weights.get(name).unwrap().clone()).collect()))
    });
    found.into_iter().chain(gradients.unwrap().iter().map(tensor::Tensor::to_vec)).collect()
}

/// Dense enough that their line graphs have large links.
pub fn dense_graphs() -> Vec<Graph> {
    let mut stream = Seed::new(2).stream();
    let mut ends = |nodes: u32| {
        (0..5 * nodes).map(|_| [(); 2].map(|()| stream.random_range(0..nodes))).collect::<Vec<_>>()
    };
    [12, 3, 20].map(|nodes| Graph::from_edges(nodes as usize, &ends(nodes)).unwrap()).into()
}

#[test]
fn sharing_equal_rows_changes_no_loss_or_gradient() {
    // Only the fused form shares rows.
    let molecules: Vec<Graph> = synthetic().graphs.iter().take(48).collect();
    let methods = [
        small("lemon", &["*.width=64"]),
        small("graphcl", &["*.width=64"]),
        small("lemon", &["Gin=ResGcn(width: 16)"]),
    ];
    for (method, graphs) in itertools::iproduct!(&methods, [&molecules, &dense_graphs()]) {
        let [fused, portable] = devices().map(|device| losses_and_gradients(method, graphs, &device));
        fused.iter().zip(&portable).for_each(|(fused, portable)| assert_close(fused, portable, 1e-3));
    }
}

#[test]
fn links_encode_as_the_edges_they_stand_for() {
    let lines: Vec<Graph> = dense_graphs().iter().map(Graph::line_graph).collect();
    let listed: Vec<Graph> = lines.iter().map(|line| line.plain().into_owned()).collect();
    for encoder in ["encoder=Gin(width: 8)", "encoder=ResGcn(width: 8)"] {
        let method = method("graphcl", &[encoder]);
        let [compact, listed] = [&lines, &listed].map(|views| {
            let views = [lemon::graph::GraphBatch::of_views(views, &dense_graphs()).unwrap()];
            let encode =
                |context: &mut Context<'_>| Encoding::embedding(&method.encoder.encode(context, &views)?);
            Context::evaluate(&mut Weights::new(&Device::cpu(), 0), encode).unwrap().to_vec()
        });
        assert_close(&compact, &listed, 1e-4);
    }
}

#[test]
fn a_star_is_encoded_without_listing_its_line_graph() {
    // Its line graph has five billion edges.
    let star = Graph::from_edges(100_001, &(1..=100_000).map(|leaf| [0, leaf]).collect::<Vec<_>>()).unwrap();
    let method = small("lemon", &[]);
    let objective = Objective::finetuning(&method);
    let batch = objective.batch(&[star], &[Seed::new(0)], None).unwrap();
    let encodings =
        Context::evaluate(&mut Weights::new(&Device::cpu(), 0), |c| objective.encode(c, &batch)).unwrap();
    assert_eq!(encodings[1].states().unwrap().len(), 100_000);
    assert!(Encoding::embedding(&encodings).unwrap().to_vec().iter().all(|value| value.is_finite()));
}

#[test]
fn pretraining_lowers_the_loss_alike_on_both_forms() {
    let mut data = synthetic();
    data.graphs = data.graphs.select(0..128);
    for name in ["lemon", "graphcl"] {
        let [fused, portable] = devices().map(|device| {
            let model = untrained(
                small(name, &["*.batch=16", "*.width=8", "*.depth=2", "pretrain.learning_rate=0.005"]),
                &data,
                &device,
            );
            let (_, history) = train::pretrain(model, &data, &Run::new("", 0)).unwrap();
            history.epochs.iter().map(|epoch| epoch.losses["total"] as f32).collect::<Vec<_>>()
        });
        assert!(fused[1] < fused[0] - 0.3, "{name}: {fused:?}");
        assert_close(&fused, &portable, 0.02);
    }
}

#[test]
fn an_interrupted_run_ends_with_the_bytes_of_an_unbroken_one() {
    let (data, folder) = (synthetic(), tempfile::tempdir().unwrap());
    let split = SplitKind::default_for(&data).apply(&data, 0).unwrap();
    let finetune = |run: &Run<'_>| {
        let (model, history) = fit::on_split(
            untrained(small("lemon", &["*.epochs=3", "finetune.averaging=5"]), &data, &Device::cpu()),
            &data,
            &split,
            run,
            true,
        )?;
        Ok::<_, Error>((model.to_bytes()?, history.epochs))
    };
    let steps = AtomicUsize::new(0);
    let stop_every_third = || {
        if steps.fetch_add(1, Ordering::Relaxed) % 3 == 2 { Err(Error::unsuitable("stop")) } else { Ok(()) }
    };
    let broken = Run {
        checkpoint: Some(folder.path().join("checkpoint")),
        checkpoint_interval: Duration::ZERO,
        after_step: Some(&stop_every_third),
        ..Run::new("", 7)
    };
    let resumed = (0..100).find_map(|_| finetune(&broken).ok()).unwrap();
    assert_eq!(steps.into_inner(), 3 * split.train.len().div_ceil(64));
    assert!(resumed == finetune(&Run::new("", 7)).unwrap());
    assert!(resumed.0 != finetune(&Run::new("", 8)).unwrap().0);
}

#[test]
fn a_model_file_gives_the_same_embeddings_on_any_device_and_in_any_batch() {
    let (data, folder) = (synthetic(), tempfile::tempdir().unwrap());
    let (model, _) =
        train::pretrain(untrained(small("lemon", &[]), &data, &Device::cpu()), &data, &Run::new("", 0))
            .unwrap();
    let path = folder.path().join("model");
    model.save(&path).unwrap();
    let together = model.embed(data.graphs.iter()).unwrap();
    for device in devices() {
        let loaded = Model::load(&path, &device).unwrap();
        assert!(loaded.to_bytes().unwrap() == model.to_bytes().unwrap());
        assert_close(loaded.embed([data.graphs.get(17)]).unwrap().row(0), together.row(17), 1e-5);
    }
}

#[test]
fn a_damaged_model_file_is_refused() {
    let (data, folder) = (synthetic(), tempfile::tempdir().unwrap());
    let bytes = untrained(small("graphcl", &[]), &data, &Device::cpu()).to_bytes().unwrap();
    let flipped = |at: usize| [&bytes[..at], &[bytes[at] ^ 1], &bytes[at + 1..]].concat();
    for damaged in [Vec::new(), bytes[..bytes.len() / 2].to_vec(), flipped(bytes.len() - 9), flipped(200)] {
        std::fs::write(folder.path().join("model"), damaged).unwrap();
        let error = Model::load(&folder.path().join("model"), &Device::cpu()).err().unwrap();
        assert!(error.to_string().contains("damaged"), "{error}");
    }
}

#[test]
fn every_built_in_plugin_is_linked() {
    use lemon::spec::registered;
    assert!(
        ["Identity", "LineGraphView", "NodeDrop"]
            .iter()
            .all(|name| registered::<Box<dyn lemon::View>>().contains(name))
    );
    assert!(["Gin", "DualHelix"].iter().all(|name| registered::<Box<dyn lemon::Encoder>>().contains(name)));
    assert!(
        ["NtXent", "LocalContrast"].iter().all(|name| registered::<Box<dyn lemon::Loss>>().contains(name))
    );
}

#[test]
fn over_200_steps_bf16_changes_the_loss_curve_far_less_than_the_seed_does() {
    let data = synthetic();
    let [exact, rounded, reseeded] = [("F32", 0), ("Bf16", 0), ("F32", 1)].map(|(precision, seed)| {
        let precision = format!("pretrain.precision={precision}");
        let method = small("lemon", &["pretrain.batch=30", "pretrain.epochs=10", &precision]);
        let model = Model::new(method, data.scheme.clone(), &Device::cpu(), seed).unwrap();
        let (_, history) = train::pretrain(model, &data, &Run::new("", seed)).unwrap();
        assert_eq!(history.passes, 200 * 30);
        history.epochs.iter().map(|epoch| epoch.losses["total"]).collect::<Vec<_>>()
    });
    let gap = |other: &[f64]| exact.iter().zip(other).map(|(a, b)| (a - b).abs()).sum::<f64>();
    assert!(gap(&rounded) < 0.5 * gap(&reseeded), "{exact:?}, {rounded:?}, {reseeded:?}");
    assert_eq!(exact != rounded, Device::cpu().has_bf16());
}

#[test]
fn averaging_keeps_the_mean_of_the_first_steps_and_then_a_moving_one() {
    let data = synthetic();
    let after = |steps: usize, averaging: &str| {
        let settings = [format!("pretrain.steps={steps}"), format!("pretrain.averaging={averaging}")];
        let model = untrained(small("graphcl", &[&settings[0], &settings[1]]), &data, &Device::cpu());
        let (model, _) = train::pretrain(model, &data, &Run::new("", 0)).unwrap();
        model.weights().iter().flat_map(|(_, tensor)| tensor.to_vec()).collect::<Vec<_>>()
    };
    let [first, second, third] = [1, 2, 3].map(|steps| after(steps, "None"));
    let expected = itertools::izip!(first, second, third).map(|(a, b, c)| 0.25 * a + 0.25 * b + 0.5 * c);
    assert_close(&after(3, "2"), &expected.collect::<Vec<_>>(), 1e-6);
}

#[test]
fn patience_ends_in_epochs_or_in_steps_whichever_is_first() {
    let (data, rows) = (synthetic(), (0..128).collect::<Vec<_>>());
    for (in_epochs, in_steps, expected) in
        [("3", "None", 4), ("3", "3", 3), ("1", "9", 2), ("None", "None", 6)]
    {
        let settings =
            [format!("finetune.patience={in_epochs}"), format!("finetune.patience_steps={in_steps}")];
        let model =
            untrained(small("graphcl", &["*.epochs=6", &settings[0], &settings[1]]), &data, &Device::cpu());
        let mut never_better =
            |_: &Model| Ok(Some(train::Evaluation { criterion: 0.0, scores: Default::default() }));
        let (_, history) = train::finetune(model, &data, &rows, &Run::new("", 0), &mut never_better).unwrap();
        assert_eq!(history.epochs.len(), expected, "{settings:?}");
    }
}

#[test]
fn each_pool_gives_what_its_name_says() {
    use lemon::nn::Pool;
    let (rows, groups) =
        (Device::cpu().column([1.0, 2.0, 3.0, 6.0, -5.0]).unwrap().into(), [4, 0, 1].into_iter().collect());
    for (pool, first) in [(Pool::Mean, 3.0), (Pool::Sum, 12.0), (Pool::Root, 6.0), (Pool::Max, 6.0)] {
        assert_eq!(pool.apply(&rows, &groups).unwrap().to_vec(), [first, 0.0, -5.0], "{pool:?}");
    }
}
