use clap::Args;
use itertools::Itertools;
use lemon_bench::protocol::Baseline;
use lemon_core::spec::{Library, Method, Node, registered};
use lemon_core::{Encoder, Error, Loss, Result, View};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::say;
use crate::presets::{self, BASELINES, METHODS};

/// Show the built-in methods, and every plugin in this program with its settings and defaults
#[derive(Args)]
pub struct List {
    /// Show this method alone, as a spec with every default written out
    #[arg(value_name = "NAME|FILE.ron")]
    method: Option<String>,
}

impl List {
    pub fn run(self) -> Result<()> {
        if let Some(name) = &self.method {
            return say(format_args!("{:#}", resolved(name)?));
        }
        let sections = [
            (
                "Methods (`lemon list NAME` shows all settings)",
                methods(METHODS, &["views", "encoder", "losses"])?,
            ),
            ("Methods with no network", methods(BASELINES, &["baseline"])?),
            ("Views", plugins::<Box<dyn View>>()?),
            ("Encoders", plugins::<Box<dyn Encoder>>()?),
            ("Losses", plugins::<Box<dyn Loss>>()?),
            ("Baselines", plugins::<Box<dyn Baseline>>()?),
        ];
        say(sections.iter().map(|(title, lines)| format!("{title}\n  {}", lines.join("\n  "))).join("\n\n"))
    }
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
fn plugins<T: Serialize + DeserializeOwned>() -> Result<Vec<String>> {
    let describe = |name: &&str| match Node::parse(name, name).and_then(|bare| bare.deserialize::<T>()) {
        Ok(plugin) => Ok(Node::from_value(&plugin)?.to_string()),
        Err(Error::Spec { message, .. }) => {
            Ok(format!("{name}(..)  // {}", message.replace("missing field", "needs")))
        }
        Err(error) => Err(error),
    };
    registered::<T>().iter().map(describe).collect()
}
