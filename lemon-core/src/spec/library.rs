use super::{Method, Node, Setting};
use crate::{Result, suggestion};

const MAX_EXTENSIONS: usize = 16;

/// The built-in methods, as `(name, RON)`, and the way from a name or a file to a method.
#[derive(Clone, Copy, Debug, Default)]
pub struct Library(pub &'static [(&'static str, &'static str)]);

impl Library {
    /// The method that a command-line argument names, with `settings` applied, checked by a dry run.
    pub fn method(&self, name_or_file: &str, settings: &[Setting]) -> Result<Method> {
        let reference = Node::argument(&format!("--method {name_or_file}"), name_or_file)?;
        Method::from_node(self.expand(reference)?, settings)
    }

    /// The tree behind a built-in name, a file's path or a spec, with all that it `extends` laid under it.
    pub fn expand(&self, node: Node) -> Result<Node> {
        self.expand_within(node, MAX_EXTENSIONS)
    }

    fn expand_within(&self, node: Node, depth: usize) -> Result<Node> {
        if depth == 0 {
            return Err(
                node.error(format!("specs extend each other in a circle, or over {MAX_EXTENSIONS} deep"))
            );
        }
        let mut node =
            node.text().map_or(Ok(node.clone()), |reference| self.find(&node, &reference, "method"))?;
        let Some(base) = node.remove("extends") else { return Ok(node) };
        let mut base = self.expand_within(base, depth - 1)?;
        base.merge(node);
        Ok(base)
    }

    /// The built-in spec or the file that `reference`, written `at`, names. Errors call it a `kind`.
    pub fn find(&self, at: &Node, reference: &str, kind: &str) -> Result<Node> {
        let path = at.resolve(reference);
        match self.0.iter().find(|(name, _)| name.eq_ignore_ascii_case(reference)) {
            Some((name, text)) => Node::parse(&format!("built-in `{name}`"), text),
            None if path.exists() => Node::read(&path),
            None if path.extension().is_some() => {
                Err(at.error(format!("there is no file {}", path.display())))
            }
            None => {
                let help = suggestion(reference, self.0.iter().map(|(name, _)| name));
                Err(at.error(format!("`{reference}` is neither a built-in {kind} nor a file; {help}")))
            }
        }
    }
}

impl Method {
    /// The method in an expanded tree, with `settings` applied, checked by a dry run.
    pub fn from_node(mut node: Node, settings: &[Setting]) -> Result<Self> {
        for setting in settings {
            if !Self::set(&mut node, setting) {
                return Err(setting.unmatched());
            }
        }
        let method: Self = node.deserialize()?;
        crate::train::dry_run(&method).map_err(|error| node.locate(error))?;
        Ok(method)
    }

    /// Like [`Node::set`] on a method's tree, but the path also finds what is left to defaults.
    #[must_use]
    pub fn set(node: &mut Node, setting: &Setting) -> bool {
        // A tree that is not valid yet has no defaults to offer; reading it later reports why.
        if let Ok(resolved) = node.deserialize::<Self>().and_then(|method| Node::from_value(&method)) {
            node.fill(&resolved);
        }
        node.set(setting)
    }
}
