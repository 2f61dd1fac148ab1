//! Puts a spec together: what it extends, then itself, its chosen variants and the command line.

use std::cell::Cell;
use std::rc::Rc;

use itertools::Itertools;
use lemon_core::spec::{Field, Node, Setting};
use lemon_core::{Error, Result, suggestion};

use super::Presets;
use super::contender::Contender;
use super::spec::{LAYERING, PLAIN, TREES, check_fields, entries, without};

const MAX_EXTENSIONS: usize = 16;
/// The fields by which a spec is known for a method.
const METHOD_FIELDS: [&str; 9] =
    ["views", "encoder", "losses", "pretrain", "inputs", "read_out", "head", "finetune", "baseline"];

/// An experiment's spec, with its variants and settings laid on.
#[derive(Clone)]
pub struct Experiment {
    pub(super) presets: Presets,
    pub(super) tree: Node,
    /// The spec's settings for all methods, which a method's or a data set's own override.
    pub(super) shared: Vec<Change>,
    /// Those of the command line and of the grid, which override all others.
    pub(super) overrides: Vec<Change>,
    /// The names of the methods that a built-in experiment wrote, which yield to every setting.
    pub(super) built_in_methods: Vec<String>,
}

/// A setting for the insides of methods.
#[derive(Clone)]
pub(super) struct Change {
    pub setting: Setting,
    /// The axis that it is a value of.
    pub axis: Option<String>,
    /// Whether it has yet to match in any method. Copies share it.
    pub unmatched: Rc<Cell<bool>>,
}

/// One spec, or one variant of it.
struct Layer {
    node: Node,
    /// A built-in experiment cannot know which methods will be run, so its settings need not match.
    built_in: bool,
}

impl Change {
    pub fn new(setting: Setting) -> Self {
        Self { setting, axis: None, unmatched: Rc::new(Cell::new(true)) }
    }

    /// The entries of a `set` field.
    pub fn all(node: Option<&Node>) -> Result<Vec<Self>> {
        let fields = node.map(|node| entries(node, r#"settings such as `{"pretrain.epochs": 20}`"#));
        let change =
            |field: &Field| Self::new(Setting { path: field.key.clone(), value: field.node.clone() });
        Ok(fields.transpose()?.unwrap_or_default().iter().map(change).collect())
    }

    /// Refuses a setting that has changed nothing.
    pub fn check(&self) -> Result<()> {
        if self.unmatched.get() { Err(self.setting.unmatched()) } else { Ok(()) }
    }
}

impl Experiment {
    /// Reads a built-in experiment or a file, then applies `variants` and `settings` in their order.
    pub fn load(presets: Presets, spec: &str, variants: &[String], settings: &[Setting]) -> Result<Self> {
        if let Some(Ok(_)) = method_tree(presets, spec) {
            let message = format!(
                "this is a method, and an experiment is needed. Add it to one with\n  \
                 lemon run quickstart --set methods.Mine={spec}\n\
                 or list it in a spec of your own:\n  (extends: \"quickstart\", methods: {{\"Mine\": {spec:?}}})"
            );
            return Err(Error::Spec { place: spec.to_owned(), message });
        }
        let mut layers = ancestry(presets, reference(spec)?)?;
        let chosen: Vec<_> = variants.iter().map(|name| variant(&layers, name)).try_collect()?;
        let root = layers[layers.len() - 1].node.clone();
        layers.extend(chosen.into_iter().flatten());
        let tree = without(&root, &[&LAYERING[..], &TREES, &PLAIN].concat());
        let mut experiment =
            Self { presets, tree, shared: Vec::new(), overrides: Vec::new(), built_in_methods: Vec::new() };
        for Layer { node, built_in } in layers {
            // The order of these matters, so each is replaced whole, like a list.
            for key in ["methods", "axes"].into_iter().filter(|key| node.get(key).is_some()) {
                experiment.tree.remove(key);
            }
            if let Some(methods) = node.get("methods").and_then(Node::fields) {
                experiment.built_in_methods =
                    methods.iter().filter(|_| built_in).map(|field| field.key.clone()).collect();
            }
            experiment.tree.merge(without(&node, &LAYERING));
            for change in Change::all(node.get("set"))? {
                change.unmatched.set(!built_in);
                let for_methods = experiment.apply(change)?;
                experiment.shared.extend(for_methods);
            }
        }
        for setting in settings {
            let for_methods = experiment.apply(Change::new(setting.clone()))?;
            experiment.overrides.extend(for_methods);
        }
        Ok(experiment)
    }

    /// If `spec` is a method and not an experiment, checks it and returns it with every default.
    pub fn bare_method(presets: Presets, spec: &str, settings: &[Setting]) -> Result<Option<String>> {
        let Some(mut node) = method_tree(presets, spec).transpose()? else { return Ok(None) };
        for setting in settings {
            Contender::set(&mut node, setting).then_some(()).ok_or_else(|| setting.unmatched())?;
        }
        let contender = Contender::new(node, None)?;
        contender.dry_run()?;
        Ok(Some(format!("{:#}", contender.resolved)))
    }

    /// Makes a change to the experiment itself, or hands it back if it is meant for the methods.
    pub(super) fn apply(&mut self, change: Change) -> Result<Option<Change>> {
        let Setting { path, value } = &change.setting;
        let (field, rest) = path.split_once('.').unwrap_or((path, ""));
        if field == "methods" {
            self.built_in_methods.retain(|name| !rest.is_empty() && name != rest);
        }
        if field == "methods" && !rest.is_empty() {
            let listed = self.tree.get("methods").is_some_and(|methods| methods.get(rest).is_some());
            if rest.contains('.') && !listed {
                return Ok(Some(change));
            }
            self.tree.merge(Node::parse(path, &format!("(methods: {{{rest:?}: 0}})"))?);
            let entry = self.tree.get_mut("methods").and_then(|methods| methods.get_mut(rest));
            *entry.ok_or_else(|| change.setting.unmatched())? = value.clone();
        } else if !TREES.contains(&field) && !PLAIN.contains(&field) {
            return Ok(Some(change));
        } else if !self.tree.set(&change.setting) {
            return Err(change.setting.unmatched());
        }
        Ok(None)
    }
}

/// A name or a path, however it is spelt, as a node.
fn reference(spec: &str) -> Result<Node> {
    Node::parse(spec, &format!("{spec:?}"))
}

/// What `spec` expands to, if it is meant as a method.
fn method_tree(presets: Presets, spec: &str) -> Option<Result<Node>> {
    let reference = reference(spec).ok()?;
    let own = presets.methods.find(&reference, spec, "method").ok()?;
    let expanded = presets.methods.expand(reference);
    let has = |key: &&str| expanded.as_ref().unwrap_or(&own).get(key).is_some();
    let is_experiment = ["set", "variants"].iter().chain(&TREES).chain(&PLAIN).any(has);
    (!is_experiment && METHOD_FIELDS.iter().any(has)).then_some(expanded)
}

/// The spec that `reference` names, after all that it extends.
fn ancestry(presets: Presets, mut reference: Node) -> Result<Vec<Layer>> {
    let mut layers = Vec::new();
    while layers.len() < MAX_EXTENSIONS {
        let name: String = reference.deserialize()?;
        let node = presets.experiments.find(&reference, &name, "experiment")?;
        check_fields(experiment_fields(&node)?, &[&LAYERING[..], &TREES, &PLAIN].concat())?;
        let built_in = presets.experiments.0.iter().any(|(own, _)| own.eq_ignore_ascii_case(&name));
        let base = node.get("extends").cloned();
        layers.insert(0, Layer { node, built_in });
        let Some(base) = base else { return Ok(layers) };
        reference = base;
    }
    Err(reference.error(format!("specs extend each other in a circle, or over {MAX_EXTENSIONS} deep")))
}

/// What each layer has to say under the variant `name`.
fn variant(layers: &[Layer], name: &str) -> Result<Vec<Layer>> {
    let (mut found, mut known) = (Vec::new(), Vec::new());
    for &Layer { ref node, built_in } in layers {
        let Some(variants) = node.get("variants") else { continue };
        for Field { key, node, .. } in entries(variants, r#"variants such as `{"small": (seeds: 1)}`"#)? {
            check_fields(experiment_fields(node)?, &[&["set"][..], &TREES, &PLAIN].concat())?;
            known.push(key);
            found.extend((key == name).then(|| Layer { node: node.clone(), built_in }));
        }
    }
    if found.is_empty() {
        let message =
            format!("the spec has no such variant; {}", suggestion(name, known.into_iter().unique()));
        return Err(Error::Spec { place: format!("--variant {name}"), message });
    }
    Ok(found)
}

fn experiment_fields(node: &Node) -> Result<&[Field]> {
    entries(node, "an experiment's fields in parentheses, such as `(protocol: Transfer, ..)`")
}
