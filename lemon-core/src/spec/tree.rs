use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::Error;

/// A part of a spec that remembers where it was written.
///
/// `ron::Value` forgets the names of plugins and all positions, which edits and errors both need.
#[derive(Clone, Debug)]
pub struct Node {
    pub(super) value: Value,
    pub(super) place: Place,
}

/// A named part of a [`Node`].
#[derive(Clone, Debug)]
pub struct Field {
    /// The name before the colon.
    pub key: String,
    /// The value after it.
    pub node: Node,
    pub(super) place: Place,
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    /// A number, a quoted string or a lower-case word, as written.
    Atom(String),
    /// `Name`, `Name(a: 1)`, `(a: 1)` or, with `braces`, `{"a": 1}`.
    Fields { name: Option<String>, braces: bool, fields: Vec<Field> },
    /// `Name(1)`, `(1, 2)` or, with `brackets`, `[1, 2]`.
    Items { name: Option<String>, brackets: bool, items: Vec<Node> },
}

#[derive(Debug)]
pub(super) struct Document {
    /// A file's path, a built-in method's name or a command-line argument.
    pub name: String,
    pub file: Option<PathBuf>,
    pub text: String,
    /// Whether a line and a column would help to find something in it.
    pub has_lines: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Place {
    pub document: Arc<Document>,
    pub offset: usize,
}

impl Place {
    pub fn error(&self, message: impl ToString) -> Error {
        let Document { name, text, has_lines, .. } = &*self.document;
        let before = &text[..self.offset];
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|&letter| letter != '\n').count() + 1;
        let place = if *has_lines { format!("{name}:{line}:{column}") } else { name.clone() };
        Error::Spec { place, message: message.to_string() }
    }
}

impl Field {
    /// An error at the field's name.
    pub fn error(&self, message: impl ToString) -> Error {
        self.place.error(message)
    }
}

impl Node {
    /// An error at this position.
    pub fn error(&self, message: impl ToString) -> Error {
        self.place.error(message)
    }

    /// The plugin's or variant's name, if one is written.
    pub fn name(&self) -> Option<&str> {
        match &self.value {
            Value::Fields { name, .. } | Value::Items { name, .. } => name.as_deref(),
            Value::Atom(_) => None,
        }
    }

    /// Its fields, if it is a struct or a map.
    pub fn fields(&self) -> Option<&[Field]> {
        if let Value::Fields { fields, .. } = &self.value { Some(fields) } else { None }
    }

    /// Its items, if it is a list or a tuple.
    pub fn items(&self) -> Option<&[Self]> {
        if let Value::Items { items, .. } = &self.value { Some(items) } else { None }
    }

    /// Its text, if it is a string or a bare word.
    pub fn text(&self) -> Option<String> {
        match &self.value {
            Value::Atom(raw) if raw.contains('"') => ron::from_str(raw).ok(),
            Value::Atom(word) => Some(word.clone()),
            Value::Fields { name, fields, .. } if fields.is_empty() => name.clone(),
            _ => None,
        }
    }

    /// The field with this name, or the item with this number.
    pub fn get(&self, key: &str) -> Option<&Self> {
        match &self.value {
            Value::Fields { fields, .. } => {
                fields.iter().find(|field| field.key == key).map(|field| &field.node)
            }
            Value::Items { items, .. } => items.get(key.parse::<usize>().ok()?),
            Value::Atom(_) => None,
        }
    }

    /// A path written here, taken as relative to the spec's own file if it has one.
    pub fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        let folder = self.place.document.file.as_deref().and_then(Path::parent);
        folder.unwrap_or(Path::new("")).join(path)
    }

    /// Points a plugin's error at the place where that plugin is written in this method.
    pub fn locate(&self, error: Error) -> Error {
        let Error::Plugin { path, name, source } = error else { return error };
        let node = path.split('.').fold(self, |node, key| node.get(key).unwrap_or(node));
        let document = &node.place.document;
        // A line of a built-in method is no help to someone who has only extended it.
        if document.has_lines && document.file.is_none() && !Arc::ptr_eq(document, &self.place.document) {
            return self.error(format!("{name} (`{path}` of {}): {source}", document.name));
        }
        node.error(format!("{name}: {source}"))
    }
}
