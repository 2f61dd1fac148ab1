use std::path::{Path, PathBuf};

/// The result of anything in lemon that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, worded for the person who has to fix it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each field is explained by its variant's message")]
pub enum Error {
    /// The operating system refused a read or a write.
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
    /// A data set cannot be used. `place` is its name or file, with the line where there is one.
    #[error("{place}: {message}")]
    Data { place: String, message: String },
    /// A spec is wrong. `place` is `file:line:column`, or the `--set` argument.
    #[error("{place}: {message}")]
    Spec { place: String, message: String },
    /// A model file is damaged or does not fit this program.
    #[error("{}: {message}", path.display())]
    Model { path: PathBuf, message: String },
    /// A plugin failed. `path` is where it stands in its method, such as `losses.1`.
    #[error("{name} ({path}): {source}")]
    Plugin { path: String, name: String, source: Box<Error> },
    /// A graph breaks a rule that the kernels rely on.
    #[error("invalid graph: {0}")]
    Graph(String),
    /// Tensors do not have the shapes that an operation needs.
    #[error("{op}: {detail}")]
    Shape { op: &'static str, detail: String },
    /// A device is missing or out of memory.
    #[error("{0}")]
    Device(String),
    /// Training diverged.
    #[error("{what} is not finite at epoch {epoch}, step {step}; try a lower learning rate")]
    NotFinite { what: String, epoch: usize, step: usize },
    /// Settings, data or plugins that are each valid do not go together.
    #[error("{0}")]
    Unsuitable(String),
}

impl Error {
    /// For `map_err`: an I/O failure at `path`.
    pub fn io(path: impl AsRef<Path>) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io { path: path.as_ref().to_owned(), source }
    }

    /// An [`Error::Data`].
    pub fn data(place: impl ToString, message: impl ToString) -> Self {
        Self::Data { place: place.to_string(), message: message.to_string() }
    }

    /// An [`Error::Unsuitable`].
    pub fn unsuitable(message: impl ToString) -> Self {
        Self::Unsuitable(message.to_string())
    }
}

/// The help that follows an unknown name: the nearest valid one if any is near, else all of them.
pub fn suggestion(unknown: &str, valid: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let valid: Vec<String> = valid.into_iter().map(|name| name.as_ref().to_owned()).collect();
    let likeness = |name: &str| strsim::jaro_winkler(&unknown.to_lowercase(), &name.to_lowercase());
    match valid.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        None => "there are none".to_owned(),
        Some(nearest) if likeness(nearest) >= 0.75 => format!("did you mean `{nearest}`?"),
        Some(_) if valid.len() > 40 => format!("expected one of {}, ...", valid[..40].join(", ")),
        Some(_) => format!("expected one of {}", valid.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::suggestion;

    #[test]
    fn suggests_the_nearest_name_or_lists_all() {
        assert_eq!(suggestion("widht", ["depth", "width"]), "did you mean `width`?");
        assert_eq!(suggestion("zzz", ["depth", "width"]), "expected one of depth, width");
    }
}
