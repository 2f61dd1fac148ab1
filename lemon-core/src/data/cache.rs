//! Parsed copies of large molecule files.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use super::{Reader, Rejected, Source};
use crate::files::{AtomicFile, fingerprint};
use crate::graph::{GraphSet, Schema};
use crate::progress::note;
use crate::{Error, Result};

/// Raise this whenever the same file and scheme come to give other graphs.
const FORMAT: u32 = 1;
/// Fewer graphs than this are parsed in a moment.
const WORTH_KEEPING: usize = 20_000;

/// Where downloads and parsed sets are kept: `LEMON_CACHE`, or else `lemon` in the user's cache folder.
pub fn cache_folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("LEMON_CACHE").filter(|folder| !folder.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("lemon")))
}

/// The entry for one file read one way. A changed file replaces its entry, so none pile up.
pub(super) struct Cache {
    path: PathBuf,
    /// A hash of the file's bytes and of the code that reads them.
    contents: String,
    schema: Schema,
}

impl Cache {
    pub fn of(folder: &Path, source: &Source, reader: &Reader) -> Option<Self> {
        let scheme = reader.scheme();
        scheme.molecule_features()?;
        let file = source.path()?.canonicalize().ok().filter(|file| file.is_file())?;
        let way = format!("{file:?} {scheme:?} {} {:?}", reader.text_column(), source.hints().rows);
        Some(Self {
            path: folder.join("graphs").join(fingerprint(way.as_bytes())),
            contents: format!("{FORMAT} {} {}", env!("CARGO_PKG_VERSION"), source.fingerprint().ok()?),
            schema: scheme.schema(),
        })
    }

    /// The entry, unless it is missing, stale or damaged.
    pub fn load(&self) -> Option<(GraphSet, Vec<Rejected>)> {
        let (mut input, mut first_line) =
            (BufReader::with_capacity(1 << 16, File::open(&self.path).ok()?), String::new());
        input.read_line(&mut first_line).ok()?;
        let (contents, rejected): (String, Vec<Rejected>) = serde_json::from_str(&first_line).ok()?;
        (contents == self.contents).then_some(())?;
        Some((GraphSet::read(self.schema.clone(), input).ok()?, rejected))
    }

    /// A cache that cannot be written only costs time, so that is no error.
    pub fn store(&self, graphs: &GraphSet, rejected: &[Rejected]) {
        let write = || -> Result<()> {
            let mut file = AtomicFile::create(&self.path)?;
            writeln!(file, "{}", serde_json::json!([self.contents, rejected]))
                .and_then(|()| graphs.write(&mut file))
                .map_err(Error::io(&self.path))?;
            file.commit()
        };
        if graphs.len() >= WORTH_KEEPING
            && let Err(error) = write()
        {
            note(format_args!("the parsed molecules are not cached: {error}"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::{Dataset, MoleculeFeatures, ReadOptions};

    #[test]
    fn an_entry_serves_only_the_same_bytes_read_the_same_way() {
        let folder = tempfile::tempdir().unwrap();
        let source = Source::file(folder.path().join("big.smi"));
        let save = |text: &str| std::fs::write(source.path().unwrap(), text).unwrap();
        let entry = |features| {
            let reader = Reader::open(&source, &ReadOptions { features, ..ReadOptions::default() });
            Cache::of(folder.path(), &source, &reader.unwrap()).unwrap()
        };
        save("CCO\nC1CC\n");
        let data = Dataset::without_targets(&source, &ReadOptions::default()).unwrap();
        let graphs = data.graphs.select(vec![0; WORTH_KEEPING]);
        let rich = entry(MoleculeFeatures::Rich);
        rich.store(&graphs, &data.rejected);
        assert_eq!(entry(MoleculeFeatures::Rich).load(), Some((graphs, data.rejected)));
        assert!(entry(MoleculeFeatures::Paper).load().is_none());
        save("CCN\nC1CC\n");
        assert!(entry(MoleculeFeatures::Rich).load().is_none());
        File::options().write(true).open(&rich.path).unwrap().set_len(1000).unwrap();
        assert!(rich.load().is_none());
    }
}
