use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

use super::TaskHint;
use crate::{Error, Result};

/// Where a data set is: a file, a TUDataset folder, standard input or memory.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    place: Place,
    hints: Hints,
}

#[derive(Clone, Debug)]
enum Place {
    Path(PathBuf),
    Stdin,
    Memory(Arc<[u8]>),
}

/// What is known of a named set before it is read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hints {
    /// The column that holds the SMILES.
    pub smiles_column: Option<String>,
    /// The columns to predict when the user names none.
    pub targets: Vec<String>,
    /// Their number instead, if they are all the columns but the SMILES and `mol_id`.
    pub all_targets: Option<usize>,
    /// The kind of those targets.
    pub task: Option<TaskHint>,
    /// The row counts of its published editions. Any other count is an error, unless this is empty.
    pub rows: Vec<usize>,
    /// Whether it has a published scaffold split.
    pub benchmark: bool,
    /// Whether that split takes its scaffolds from canonical SMILES, not from the file's spelling.
    pub rewritten: bool,
}

impl Source {
    /// A file or a TUDataset folder. The path `-` is standard input.
    pub fn file(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Self { name: "standard input".into(), place: Place::Stdin, hints: Hints::default() };
        }
        Self {
            name: path.display().to_string(),
            place: Place::Path(path.to_owned()),
            hints: Hints::default(),
        }
    }

    /// The contents of a file, held in memory.
    pub fn memory(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), place: Place::Memory(bytes.into().into()), hints: Hints::default() }
    }

    /// The same data as a named set.
    #[must_use]
    pub fn named(self, name: impl Into<String>, hints: Hints) -> Self {
        Self { name: name.into(), hints, ..self }
    }

    /// The set's name, or the path as the user gave it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file or folder, if it is one.
    pub fn path(&self) -> Option<&Path> {
        if let Place::Path(path) = &self.place { Some(path) } else { None }
    }

    /// What is known of it.
    pub fn hints(&self) -> &Hints {
        &self.hints
    }

    /// A hash of its bytes, or of those of a TUDataset folder's files. Nothing is parsed.
    pub fn fingerprint(&self) -> Result<String> {
        let mut hasher = Xxh3::new();
        match &self.place {
            Place::Memory(bytes) => hasher.update(bytes),
            Place::Path(folder) if folder.is_dir() => {
                let list = |folder: PathBuf| {
                    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
                };
                let paths = list(folder.clone()).flat_map(|path| list(path.clone()).chain([path]));
                let mut tables: Vec<_> =
                    paths.filter(|path| path.extension().is_some_and(|end| end == "txt")).collect();
                tables.sort();
                for table in tables {
                    hasher.update(table.file_name().unwrap_or_default().as_encoded_bytes());
                    hasher.update(Self::file(table).fingerprint()?.as_bytes());
                }
            }
            Place::Path(file) if file.is_file() || !file.exists() => {
                let mut bytes = BufReader::with_capacity(1 << 16, self.open()?.0);
                while let chunk @ [_, ..] = bytes.fill_buf().map_err(Error::io(file))? {
                    let length = chunk.len();
                    hasher.update(chunk);
                    bytes.consume(length);
                }
            }
            _ => return Err(Error::data(&self.name, "a pipe can be read only once; save it as a file")),
        }
        Ok(format!("{:032x}", hasher.digest128()))
    }

    /// The name that tells its format, in lower case and without `.gz`.
    pub(super) fn file_name(&self) -> String {
        let name = self.path().map_or(self.name.as_str().into(), Path::to_string_lossy).to_lowercase();
        name.trim_end_matches(".gz").to_owned()
    }

    /// Its bytes, and their number if that is known.
    pub(super) fn open(&self) -> Result<(Box<dyn Read + Send>, Option<u64>)> {
        Ok(match &self.place {
            Place::Path(path) => {
                let file = File::open(path).map_err(Error::io(path))?;
                let length = file.metadata().ok().filter(|about| about.is_file()).map(|about| about.len());
                (Box::new(file), length)
            }
            Place::Stdin => (Box::new(std::io::stdin()), None),
            Place::Memory(bytes) => (Box::new(Cursor::new(bytes.clone())), Some(bytes.len() as u64)),
        })
    }
}
