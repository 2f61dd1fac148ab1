//! What a method says in the experiment itself, which the settings for all methods leave alone.

use lemon_core::spec::{Node, Setting};

use super::spec::without;

/// The fields that `method` writes out, without those of the built-in methods and files that it names.
pub(super) fn written(method: &Node) -> Option<Node> {
    method.fields().filter(|_| method.text().is_none())?;
    let own = without(method, &["extends", "set"]);
    let Some(mut base) = method.get("extends").and_then(written) else { return Some(own) };
    base.merge(own);
    Some(base)
}

/// Undoes what has changed in `node` since `before`, wherever `written` has a value or names a plugin.
/// Returns those parts of `written`.
pub(super) fn restore<'a>(node: &mut Node, before: &Node, written: &'a Node) -> Vec<&'a Node> {
    let keys: Vec<String> = match (written.fields(), written.items()) {
        (Some(fields), _) => fields.iter().map(|field| field.key.clone()).collect(),
        (_, items) => (0..items.map_or(0, <[_]>::len)).map(|index| index.to_string()).collect(),
    };
    if is_replaced(node, before, written) {
        *node = before.clone();
        return vec![written];
    }
    let mut restored = Vec::new();
    for key in keys {
        let (Some(old), Some(part)) = (before.get(&key), written.get(&key)) else { continue };
        if let Some(new) = node.get_mut(&key) {
            restored.extend(restore(new, old, part));
        } else if node.set(&Setting { path: key, value: part.clone() }) {
            restored.push(part);
        }
    }
    restored
}

/// Whether `node` differs from `before` as a whole, and not just in its parts.
fn is_replaced(node: &Node, before: &Node, written: &Node) -> bool {
    let shape = |node: &Node| (node.fields().is_some(), node.items().map(<[_]>::len));
    if shape(node) != shape(before) {
        return true;
    }
    if shape(node) == (false, None) {
        let number = |node: &Node| node.deserialize::<f64>().ok();
        return node.text() != before.text() && number(node).is_none_or(|new| Some(new) != number(before));
    }
    node.name() != before.name() && (written.name().is_some() || node.name() == Some("None"))
}
