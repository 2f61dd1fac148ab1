//! From values and trees back to RON text.

use std::fmt;

use itertools::Itertools;
use ron::extensions::Extensions;
use serde::Serialize;

use super::tree::{Node, Value};
use crate::{Error, Result};

const LINE: usize = 100;

impl Node {
    /// The tree of a value, with every default written out.
    pub fn from_value(value: &(impl Serialize + ?Sized)) -> Result<Self> {
        let extensions =
            Extensions::IMPLICIT_SOME | Extensions::UNWRAP_NEWTYPES | Extensions::UNWRAP_VARIANT_NEWTYPES;
        let text = ron::Options::default().with_default_extension(extensions).to_string(value);
        let mut node = Self::parse("a default", &text.map_err(Error::unsuitable)?)?;
        node.name_plugins();
        Ok(node)
    }

    /// typetag writes a plugin as `{"Name": (..)}`, where a spec says `Name(..)`.
    fn name_plugins(&mut self) {
        self.children_mut().for_each(Self::name_plugins);
        if let Value::Fields { braces: true, fields, .. } = &self.value
            && let [only] = &fields[..]
            && only.key.starts_with(char::is_uppercase)
            && only.key.chars().all(char::is_alphanumeric)
            && let Value::Fields { name: None, braces: false, fields } = &only.node.value
        {
            self.value =
                Value::Fields { name: Some(only.key.clone()), braces: false, fields: fields.clone() };
        }
    }

    /// The text, on one line if `indent` is absent or it fits.
    fn render(&self, indent: Option<usize>) -> String {
        let ([open, close], entries): ([char; 2], Vec<(String, &Self)>) = match &self.value {
            Value::Atom(raw) => return raw.clone(),
            Value::Fields { name: Some(name), fields, .. } if fields.is_empty() => return name.clone(),
            Value::Fields { braces: true, fields, .. } => {
                (['{', '}'], fields.iter().map(|field| (format!("{:?}: ", field.key), &field.node)).collect())
            }
            Value::Fields { fields, .. } => {
                (['(', ')'], fields.iter().map(|f| (format!("{}: ", f.key), &f.node)).collect())
            }
            Value::Items { brackets, items, .. } => (
                if *brackets { ['[', ']'] } else { ['(', ')'] },
                items.iter().map(|item| (String::new(), item)).collect(),
            ),
        };
        let name = self.name().unwrap_or_default();
        let line = entries.iter().map(|(key, node)| format!("{key}{}", node.render(None))).join(", ");
        let Some(indent) = indent.filter(|indent| indent + name.len() + line.len() > LINE) else {
            return format!("{name}{open}{line}{close}");
        };
        let inner = indent + 4;
        let lines = entries
            .iter()
            .map(|(key, node)| format!("{:inner$}{key}{},\n", "", node.render(Some(inner))))
            .join("");
        format!("{name}{open}\n{lines}{:indent$}{close}", "")
    }
}

/// `{}` gives one line, and `{:#}` breaks long ones.
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(f.alternate().then_some(0)))
    }
}
