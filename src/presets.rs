use lemon_core::spec::Library;

macro_rules! presets {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../presets/", $name, ".ron")))),*]
    };
}

/// The built-in methods.
pub const METHODS: Library = Library(presets!["lemon", "lemon-released", "graphcl"]);
