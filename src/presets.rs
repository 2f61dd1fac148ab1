use std::sync::LazyLock;

use lemon_bench::experiment::Presets;
use lemon_core::spec::Library;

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
    Presets { methods: Library(&BOTH), experiments: EXPERIMENTS }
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
