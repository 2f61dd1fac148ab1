use std::path::Path;
use std::sync::LazyLock;

use lemon_bench::assay;
use lemon_bench::experiment::{BUILT_IN, Presets};
use lemon_core::Result;
use lemon_core::model::{Ensemble, Model};
use lemon_core::spec::{Library, Method, Node};
use lemon_core::tensor::Device;

macro_rules! presets {
    (in $folder:literal: $($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../presets/", $folder, $name, ".ron")))),*]
    };
    ($($name:literal),* $(,)?) => { presets![in "": $($name),*] };
}

/// The built-in methods that have no network, which only experiments can run.
pub const BASELINES: Library =
    Library(presets![in "baselines/": "morgan-forest", "wl-kernel", "graphlet-kernel"]);

/// The built-in experiments.
pub const EXPERIMENTS: Library =
    Library(presets![in "experiments/": "quickstart", "transfer", "tu-unsupervised", "tu-semi-supervised"]);

/// Everything that an experiment can name.
pub fn all() -> Presets {
    static BOTH: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| [METHODS.0, BASELINES.0].concat());
    Presets { methods: Library(&BOTH), experiments: EXPERIMENTS, built_in_model }
}

/// LEMON as pre-trained on ZINC, set to fine-tune as `lemon finetune` does by default.
pub fn built_in_model(device: &Device) -> Result<Model> {
    static FILE: &[u8] = include_bytes!("../presets/lemon-zinc.safetensors");
    let model = Ensemble::from_bytes(FILE, Path::new(BUILT_IN), device)?.first().clone();
    let method = Method::from_node(Node::from_value(model.method())?, &[assay::SCHEDULE.parse()?])?;
    Ok(model.with_method(method))
}

/// The built-in methods.
pub const METHODS: Library = Library(presets![
    "lemon",
    "lemon-released",
    "graphcl",
    "joao",
    "joaov2",
    "simgrace",
    "ad-gcl",
    "mvgrl",
    "infomax",
    "infograph",
    "edgepred",
    "gae",
    "attrmasking",
    "contextpred",
    "graphmae"
]);
