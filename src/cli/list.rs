use std::path::Path;

use clap::Args;
use itertools::{Itertools, chain};
use lemon_bench::protocol::Baseline;
use lemon_core::spec::{Library, Method, Node, registered};
use lemon_core::{Encoder, Error, Loss, Result, View, suggestion};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::say;
use crate::presets::{self, BASELINES, EXPERIMENTS, METHODS};

/// Show the built-in methods, and every plugin in this program with its settings and defaults
#[derive(Args)]
pub struct List {
    /// Show only this method, built-in experiment or plugin
    #[arg(value_name = "NAME|FILE.ron")]
    name: Option<String>,
}

impl List {
    pub fn run(self) -> Result<()> {
        if let Some(name) = &self.name {
            return say(one(name)?);
        }
        let specs = [
            ("Experiments", EXPERIMENTS.0.iter().map(|(name, _)| name.to_string()).collect()),
            (
                "Methods (`lemon list NAME` shows all settings)",
                methods(METHODS, &["views", "encoder", "losses"])?,
            ),
            ("Methods with no network", methods(BASELINES, &["baseline"])?),
        ];
        let kinds = plugin_kinds()?
            .map(|(title, plugins)| (title, plugins.into_iter().map(|(_, line)| line).collect_vec()));
        let sections = chain!(specs, kinds);
        say(sections.map(|(title, lines)| format!("{title}\n  {}", lines.join("\n  "))).join("\n\n"))
    }
}

/// The plugin, built-in experiment or method called `name`. Only letter case tells some plugins from methods.
fn one(name: &str) -> Result<String> {
    let plugins = plugin_kinds()?.into_iter().flat_map(|(_, plugins)| plugins).collect_vec();
    let is_named = |own: &str| own.eq_ignore_ascii_case(name);
    let methods = presets::all().methods.0;
    let is_method = methods.iter().any(|(own, _)| is_named(own)) || Path::new(name).is_file();
    if let Some((_, line)) = plugins.iter().find(|(own, _)| *own == name || !is_method && is_named(own)) {
        return Ok(line.clone());
    }
    if let Some((_, text)) = EXPERIMENTS.0.iter().find(|(own, _)| is_named(own)) {
        return Ok(text.trim_end().to_owned());
    }
    if is_method || name.contains(['.', '(']) {
        return Ok(format!("{:#}", resolved(name)?));
    }
    let known =
        chain!(chain!(methods, EXPERIMENTS.0).map(|(own, _)| own), plugins.iter().map(|(own, _)| own));
    Err(Error::unsuitable(format!(
        "`{name}` is no method, experiment or plugin; {}",
        suggestion(name, known)
    )))
}

/// Plugins by name, each with its line in the list.
type Plugins = Vec<(&'static str, String)>;

fn plugin_kinds() -> Result<[(&'static str, Plugins); 4]> {
    Ok([
        ("Views", plugins::<Box<dyn View>>()?),
        ("Encoders", plugins::<Box<dyn Encoder>>()?),
        ("Losses", plugins::<Box<dyn Loss>>()?),
        ("Baselines", plugins::<Box<dyn Baseline>>()?),
    ])
}

fn resolved(name: &str) -> Result<Node> {
    let node = presets::all().methods.expand(Node::argument(name, name)?)?;
    if node.get("baseline").is_some() { Ok(node) } else { Node::from_value(&node.deserialize::<Method>()?) }
}

/// Each method's name and opening comment, then these fields of it.
fn methods(library: Library, fields: &[&str]) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for (name, text) in library.0 {
        let (about, spec) =
            (text.lines().next().unwrap_or_default().trim_start_matches("// "), resolved(name)?);
        lines.push(format!("{name:16} {about}"));
        lines.extend(fields.iter().filter_map(|field| Some(format!("    {field}: {}", spec.get(field)?))));
    }
    Ok(lines)
}

/// Each plugin as it reads with no settings, or else with the first setting that has no default.
fn plugins<T: Serialize + DeserializeOwned>() -> Result<Plugins> {
    let describe = |name: &&str| match Node::parse(name, name).and_then(|bare| bare.deserialize::<T>()) {
        Ok(plugin) => Ok(Node::from_value(&plugin)?.to_string()),
        Err(Error::Spec { message, .. }) => {
            Ok(format!("{name}(..)  // {}", message.replace("missing field", "needs")))
        }
        Err(error) => Err(error),
    };
    registered::<T>().iter().map(|name| Ok((*name, describe(name)?))).collect()
}
