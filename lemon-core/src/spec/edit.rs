//! Changing a tree: extending one spec with another, and setting values by path.

use std::str::FromStr;

use super::parse::MAX_NESTING;
use super::tree::{Field, Node, Value};
use crate::{Error, Result};

/// A value for the places that a path names, as in `--set pretrain.epochs=5`.
///
/// A path's parts are joined by dots. Each is a field's name, an item's number, a plugin's name
/// (every such plugin below), or `*` (any depth, for fields that are there already).
#[derive(Clone, Debug)]
pub struct Setting {
    /// Where the value goes.
    pub path: String,
    /// The value, whose position errors report.
    pub value: Node,
}

impl FromStr for Setting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let place = format!("--set {text}");
        let Some((path, value)) = text.split_once('=') else {
            return Err(Error::Spec { place, message: "expected path=value".into() });
        };
        Ok(Self { path: path.trim().to_owned(), value: Node::argument(&place, value)? })
    }
}

impl Setting {
    /// The error for a setting that changed nothing.
    pub fn unmatched(&self) -> Error {
        self.value.error(format!("nothing in the spec is at `{}`", self.path))
    }
}

impl Node {
    /// Applies a setting, and tells whether its path named any place.
    #[must_use]
    pub fn set(&mut self, setting: &Setting) -> bool {
        let path: Vec<&str> = setting.path.split('.').collect();
        path.len() <= MAX_NESTING && self.set_at(&path, &setting.value, true)
    }

    /// Removes a field and returns its value.
    pub fn remove(&mut self, key: &str) -> Option<Self> {
        let Value::Fields { fields, .. } = &mut self.value else { return None };
        Some(fields.remove(fields.iter().position(|field| field.key == key)?).node)
    }

    /// Lays `over` on top. Settings merge field by field; a list, or another plugin, replaces.
    pub fn merge(&mut self, over: Self) {
        let same_kind = over.name().is_none_or(|name| self.name().is_none_or(|own| own == name));
        match (&mut self.value, over.value) {
            (Value::Fields { fields, name: own, .. }, Value::Fields { fields: changes, name, .. })
                if same_kind =>
            {
                *own = name.or(own.take());
                self.place = over.place;
                for change in changes {
                    match fields.iter_mut().find(|field| field.key == change.key) {
                        Some(field) => field.node.merge(change.node),
                        None => fields.push(change),
                    }
                }
            }
            (_, value) => *self = Self { value, place: over.place },
        }
    }

    /// Adds the fields that only `resolved`, the same spec with its defaults written out, has.
    pub fn fill(&mut self, resolved: &Self) {
        match (&mut self.value, &resolved.value) {
            (Value::Fields { fields, .. }, Value::Fields { fields: all, .. }) => {
                for default in all {
                    match fields.iter_mut().find(|field| field.key == default.key) {
                        Some(field) => field.node.fill(&default.node),
                        None => fields.push(default.clone()),
                    }
                }
            }
            (Value::Items { items, .. }, Value::Items { items: all, .. }) => {
                items.iter_mut().zip(all).for_each(|(item, default)| item.fill(default));
            }
            _ => {}
        }
    }

    /// The values of its fields, or its items.
    pub fn children_mut(&mut self) -> Box<dyn Iterator<Item = &mut Self> + '_> {
        match &mut self.value {
            Value::Fields { fields, .. } => Box::new(fields.iter_mut().map(|field| &mut field.node)),
            Value::Items { items, .. } => Box::new(items.iter_mut()),
            Value::Atom(_) => Box::new(std::iter::empty()),
        }
    }

    /// The field with this name, or the item with this number, to change.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        match &mut self.value {
            Value::Fields { fields, .. } => {
                fields.iter_mut().find(|field| field.key == key).map(|f| &mut f.node)
            }
            Value::Items { items, .. } => items.get_mut(key.parse::<usize>().ok()?),
            Value::Atom(_) => None,
        }
    }

    fn set_at(&mut self, path: &[&str], value: &Self, create: bool) -> bool {
        let Some((&key, rest)) = path.split_first() else {
            *self = value.clone();
            return true;
        };
        if key == "*" {
            // Children go first, so that a value that was just set is not searched in turn.
            let below =
                self.children_mut().fold(false, |found, child| child.set_at(path, value, false) | found);
            return below
                | (rest.first().is_some_and(|&next| next != "*") && self.set_at(rest, value, false));
        }
        if let Some(child) = self.get_mut(key) {
            return child.set_at(rest, value, create);
        }
        if key.starts_with(char::is_uppercase) {
            let set_in = |child: &mut Self| match child.name() == Some(key) {
                true => child.set_at(rest, value, create),
                false => child.set_at(path, value, create),
            };
            return self.children_mut().map(set_in).fold(false, std::ops::BitOr::bitor);
        }
        let place = value.place.clone();
        let mut node = Self {
            value: Value::Fields { name: None, braces: false, fields: Vec::new() },
            place: place.clone(),
        };
        match &mut self.value {
            Value::Fields { fields, name, .. } if create && node.set_at(rest, value, create) => {
                name.take_if(|name| name == "None");
                fields.push(Field { key: key.to_owned(), node, place });
                true
            }
            _ => false,
        }
    }
}
