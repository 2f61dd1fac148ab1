//! One training step against a float64 PyTorch implementation that lists line-graph edges one by one.

use std::collections::BTreeMap;

use lemon::Encoding;
use lemon::graph::{Columns, Features, Graph};
use lemon::nn::{Context, Weights};
use lemon::random::Seed;
use lemon::tensor::{self, Device};
use lemon::train::Objective;
use serde_json::Value;

fn numbers(value: &Value) -> Vec<f32> {
    value.as_array().map_or_else(
        || vec![value.as_f64().unwrap() as f32],
        |items| items.iter().flat_map(numbers).collect(),
    )
}

fn assert_matches(what: &str, ours: &[f32], golden: &[f32]) {
    assert_eq!(ours.len(), golden.len(), "{what}");
    for (ours, golden) in ours.iter().zip(golden) {
        assert!((ours - golden).abs() <= 1e-4 + 1e-3 * golden.abs(), "{what}: {ours} != {golden}");
    }
}

fn graph(record: &Value) -> Graph {
    let integers =
        |key: &str| numbers(&record[key]).into_iter().map(|value| value as u32).collect::<Vec<_>>();
    let table = |key: &str, vocabulary: [u32; 2]| {
        Features::new(&Columns::new(&vocabulary, 0), integers(key).len() / 2, integers(key), Vec::new())
            .unwrap()
    };
    let (nodes, edges) = (table("node_labels", [120, 4]), table("edge_labels", [6, 3]));
    Graph::new(nodes, edges, integers("ends").as_chunks().0).unwrap().into_source()
}

/// The file's tensors under our names and in our layout.
fn tensors(named: &Value) -> BTreeMap<String, ([usize; 2], Vec<f32>)> {
    let renames = [
        ("graph_head.", "losses.NtXent.0.head.0.mlp."),
        ("line_head.", "losses.NtXent.0.head.1.mlp."),
        ("endpoints.", "losses.LocalContrast.0.endpoints."),
        ("mlp.0.", "hidden."),
        ("mlp.2.", "output."),
        (".0.weight", ".labels.0"),
        (".1.weight", ".labels.1"),
    ];
    let mut tensors = BTreeMap::new();
    for (name, value) in named.as_object().unwrap() {
        let name = renames.iter().fold(name.clone(), |name, (theirs, ours)| name.replace(theirs, ours));
        let values = numbers(value);
        let cols = value[0].as_array().map_or(values.len(), Vec::len);
        if let Some(scope) = name.strip_suffix("endpoints.weight") {
            for (half, role) in ["lower", "upper"].into_iter().enumerate() {
                let block = values.chunks(cols / 2).skip(half).step_by(2).flatten().copied().collect();
                tensors.insert(format!("{scope}endpoints.{role}"), ([cols / 2; 2], block));
            }
        } else {
            tensors.insert(name, ([values.len() / cols, cols], values));
        }
    }
    tensors
}

fn check(case: &Value, graphs: &[Graph], device: &Device) {
    let reduction = if case["local_reduction"] == "per_graph" { "PerGraph" } else { "PerEdge" };
    let encoder = format!("encoder=DualHelix(tower: Gin(width: 6, depth: 3), fusion: {})", case["fusion"]);
    let local = format!("LocalContrast=LocalContrast(inter: 0.5, intra: 2, reduction: {reduction})");
    let (method, label) =
        (crate::method("lemon", &[&encoder, &local]), format!("{encoder}, {reduction}, {device}"));
    let (objective, expected) = (Objective::pretraining(&method), tensors(&case["gradients"]));
    let batch = objective.batch(graphs, &vec![Seed::new(0); graphs.len()], None).unwrap();
    let mut weights = Weights::new(device, 0);
    for (name, (shape, values)) in tensors(&case["weights"]) {
        weights.set(name, device.tensor(shape, values).unwrap());
    }

    let (encodings, _) =
        Context::train(&mut weights.clone(), Seed::new(0), 0.0, |c| objective.encode(c, &batch)).unwrap();
    for (encoding, key) in encodings.iter().zip(["node_states", "line_states"]) {
        let states: Vec<f32> =
            encoding.layers.iter().flat_map(|layer| layer.dense().unwrap().to_vec()).collect();
        assert_matches(&format!("{key} ({label})"), &states, &numbers(&case[key]));
    }

    let gradients = tensor::gradients(|| {
        let (terms, used) =
            Context::train(&mut weights, Seed::new(0), 0.0, |c| objective.terms(c, &batch, false))?;
        assert!(used.iter().eq(expected.keys()), "the parameters differ: {used:?}");
        assert_eq!(terms.len(), 3);
        let mut total = device.zeros([1, 1])?;
        for term in terms {
            assert_matches(
                &format!("{} ({label})", term.name),
                &term.value.to_vec(),
                &numbers(&case["losses"][&term.name]),
            );
            total = total.add(&term.value.scale(term.weight)?)?;
        }
        Ok((total, used.iter().map(|name| weights.get(name).unwrap().clone()).collect()))
    });
    for ((name, (_, golden)), ours) in expected.iter().zip(gradients.unwrap()) {
        assert_matches(&format!("gradient of {name} ({label})"), &ours.to_vec(), golden);
    }

    for (name, (_, golden)) in tensors(&case["running_stats"]) {
        assert_matches(&format!("{name} ({label})"), &weights.get(&name).unwrap().to_vec(), &golden);
    }
    let readout =
        Context::evaluate(&mut weights, |c| Encoding::embedding(&objective.encode(c, &batch)?)).unwrap();
    assert_matches(&format!("readout ({label})"), &readout.to_vec(), &numbers(&case["eval_readout"]));
}

#[test]
fn the_golden_step_matches_on_both_forms() {
    let golden: Value = serde_json::from_str(include_str!("../fixtures/lemon_step.json")).unwrap();
    let graphs: Vec<Graph> = golden["graphs"].as_array().unwrap().iter().map(graph).collect();
    let cases = golden["cases"].as_array().unwrap();
    assert_eq!(cases.len(), 3);
    for device in crate::devices() {
        cases.iter().for_each(|case| check(case, &graphs, &device));
    }
}
