//! Data sets by name: looked up under `LEMON_DATA`, or else downloaded once into the cache.

mod download;
mod sets;
mod synthetic;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use lemon_core::data::{Source, cache_folder};
use lemon_core::{Error, Result, suggestion};

use self::sets::Set;
pub use self::synthetic::synthetic;

/// The data that `text` stands for: a path, `-` for standard input, or a set's name in any letter case.
pub fn locate(text: &str) -> Result<Source> {
    Catalog::from_environment().locate(text)
}

/// Whether `text` names a set that can be downloaded.
pub fn is_published(text: &str) -> bool {
    Set::named(text).is_some()
}

/// Whether `text` names a TUDataset that can be downloaded. All other such sets are molecules.
pub fn is_published_tu(text: &str) -> bool {
    Set::named(text).is_some_and(|set| set.folder == "tu")
}

/// Where named sets are looked for.
#[derive(Clone, Debug)]
pub struct Catalog {
    /// A folder with `moleculenet/`, `pretrain/` and `tu/`. It is only read.
    pub data: Option<PathBuf>,
    /// Where downloads are kept, in the same layout.
    pub downloads: Option<PathBuf>,
    /// Where a missing set comes from.
    pub remote: Remote,
}

/// Where downloads come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remote {
    /// Each set's publisher.
    Publishers,
    /// One server, under whose address the files stand in the layout of the data folder.
    Mirror(String),
    /// Nowhere.
    Offline,
}

impl Catalog {
    /// The catalog that `LEMON_DATA`, `LEMON_CACHE`, `LEMON_MIRROR` and `LEMON_OFFLINE` describe.
    pub fn from_environment() -> Self {
        let setting = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let remote = match setting("LEMON_MIRROR") {
            _ if setting("LEMON_OFFLINE").is_some_and(|value| value != "0") => Remote::Offline,
            Some(mirror) => Remote::Mirror(mirror.to_string_lossy().into_owned()),
            None => Remote::Publishers,
        };
        let downloads = cache_folder().map(|cache| cache.join("data"));
        Self { data: setting("LEMON_DATA").map(PathBuf::from), downloads, remote }
    }

    /// See [`locate`].
    pub fn locate(&self, text: &str) -> Result<Source> {
        let path = Path::new(text);
        // A run's folder that happens to be called `bace` does not hide the set.
        if text == "-" || path.exists() && (!path.is_dir() || path.join(format!("{text}_A.txt")).exists()) {
            return Ok(Source::file(path));
        }
        if text.eq_ignore_ascii_case(synthetic::NAME) {
            return Ok(synthetic());
        }
        if let Some(set) = Set::named(text) {
            let path = self.find(&set).map_or_else(|| download::fetch(self, &set), Ok)?;
            return Ok(set.source(&path));
        }
        if path.exists() {
            return Ok(Source::file(path));
        }
        if text.contains(['/', '\\', '.']) {
            return Err(Error::data(text, "there is no such file or folder"));
        }
        let own = Set::tu(text);
        self.find(&own).map(|path| own.source(&path)).ok_or_else(|| {
            let help = suggestion(text, Set::names().chain([synthetic::NAME]));
            Error::data(
                text,
                format!("there is no such file or data set; {help} (any other TUDataset is `tu:NAME`)"),
            )
        })
    }

    /// The set's file or folder, compressed or not and in any letter case.
    fn find(&self, set: &Set) -> Option<PathBuf> {
        let is_copy = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let (stem, ending) = name.split_once('.').unwrap_or((&name, ""));
            set.stems().any(|own| own.eq_ignore_ascii_case(stem))
                && (path.is_dir() || ["csv", "smi", "zip"].contains(&ending.trim_end_matches(".gz")))
        };
        [&self.data, &self.downloads].into_iter().flatten().find_map(|root| {
            let entries = std::fs::read_dir(root.join(set.folder)).ok()?;
            entries.flatten().map(|entry| entry.path()).filter(is_copy).min()
        })
    }
}
