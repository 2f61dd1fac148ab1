//! The text files of a TUDataset, in a folder or in a zip archive that is never unpacked to disk.

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use itertools::Itertools;
use zip::ZipArchive;

use super::lines::Lines;
use super::{Bytes, MAX_UNPACKED, too_large, trim, unreadable};
use crate::{Error, Ragged, Result};

type Archive = ZipArchive<Cursor<Vec<u8>>>;

const EDGES: &str = "_A.txt";

pub(super) fn open_archive(name: &str, bytes: Cursor<Vec<u8>>) -> Result<Archive> {
    let mut archive = ZipArchive::new(bytes).map_err(|error| unreadable(name, &error))?;
    let mut unpacked = 0u64;
    for index in 0..archive.len() {
        let file = archive.by_index_raw(index).map_err(|error| unreadable(name, &error))?;
        if file.enclosed_name().is_none() || file.name().starts_with(['/', '\\']) {
            return Err(Error::data(
                name,
                format!("the archive names a path outside its folder: {}", file.name()),
            ));
        }
        unpacked = unpacked.saturating_add(file.size());
    }
    if unpacked > MAX_UNPACKED { Err(too_large(name)) } else { Ok(archive) }
}

pub(super) struct TuFiles {
    name: String,
    archive: Option<Archive>,
    /// The path of each file, less `_A.txt` and the like.
    prefix: String,
}

/// The numbers of one file, a row per line that is not blank.
pub(super) struct Numbers<T> {
    file: String,
    pub rows: Ragged<T>,
    /// For each blank line, the number of rows above it.
    blanks: Vec<usize>,
}

impl<T> Numbers<T> {
    pub fn width(&self) -> usize {
        self.rows.iter().next().map_or(0, <[T]>::len)
    }

    pub fn error(&self, row: usize, message: impl ToString) -> Error {
        let line = row + 1 + self.blanks.partition_point(|&above| above <= row);
        Error::data(format!("{}:{line}", self.file), message)
    }
}

impl TuFiles {
    pub fn in_folder(name: &str, folder: &Path) -> Result<Self> {
        let list = |folder: &Path| -> std::io::Result<Vec<PathBuf>> {
            std::fs::read_dir(folder)?.map_ok(|entry| entry.path()).collect()
        };
        let top = list(folder).map_err(Error::io(folder))?;
        // An unpacked archive has a folder of its own, and PyTorch Geometric keeps the files in `raw`.
        let below = top.iter().filter_map(|inner| list(inner).ok()).flatten().collect_vec();
        let names = |paths: &[PathBuf]| paths.iter().map(|path| path.display().to_string()).collect_vec();
        let has_edges = names(&top).iter().any(|file| file.ends_with(EDGES));
        Self::among(name, names(if has_edges { &top } else { &below }), None)
    }

    pub fn in_archive(name: &str, archive: Archive) -> Result<Self> {
        Self::among(name, archive.file_names().map(str::to_owned).collect(), Some(archive))
    }

    fn among(name: &str, files: Vec<String>, archive: Option<Archive>) -> Result<Self> {
        // macOS adds a `._` twin of each file.
        let is_twin = |file: &str| file.rsplit(['/', '\\']).next().is_some_and(|last| last.starts_with("._"));
        let prefixes = files.iter().filter(|file| !is_twin(file)).filter_map(|file| file.strip_suffix(EDGES));
        match prefixes.sorted().collect_vec()[..] {
            [prefix] => Ok(Self { name: name.into(), archive, prefix: prefix.into() }),
            [] => Err(Error::data(
                name,
                "this is no TUDataset, which has a file NAME_A.txt; for molecules, give the file itself",
            )),
            ref several => {
                Err(Error::data(name, format!("it holds several TUDatasets: {}", several.join(", "))))
            }
        }
    }

    fn open(&mut self, file: &str) -> Result<Option<Bytes>> {
        let Some(archive) = &mut self.archive else {
            return match std::fs::File::open(file) {
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
                other => Ok(Some(Box::new(other.map_err(Error::io(file))?))),
            };
        };
        let Some(index) = archive.index_for_name(file) else { return Ok(None) };
        let entry = archive.by_index(index).map_err(|error| unreadable(&self.name, &error))?;
        let (declared, mut bytes) = (entry.size(), Vec::new());
        entry.take(declared + 1).read_to_end(&mut bytes).map_err(|error| unreadable(&self.name, &error))?;
        if bytes.len() as u64 > declared {
            return Err(Error::data(&self.name, format!("{file} is larger than the archive says")));
        }
        Ok(Some(Box::new(Cursor::new(bytes))))
    }

    /// The file `NAME_{part}.txt`, if there is one. It must have `rows` rows of one width.
    pub fn read<T: FromStr>(
        &mut self,
        part: &str,
        rows: Option<(usize, &str)>,
    ) -> Result<Option<Numbers<T>>> {
        let path = format!("{}_{part}.txt", self.prefix);
        let Some(bytes) = self.open(&path)? else { return Ok(None) };
        let file = if self.archive.is_some() { format!("{}/{path}", self.name) } else { path };
        let lines = Lines::new(&file, bytes);
        let mut numbers = Numbers { file, rows: Ragged::default(), blanks: Vec::new() };
        let mut values = Vec::new();
        for line in lines {
            let (line, row) = (line?.1, numbers.rows.len());
            if trim(&line).is_empty() {
                numbers.blanks.push(row);
                continue;
            }
            for cell in line.split(',').map(trim) {
                let kind = if part.ends_with("attributes") { "number" } else { "whole number" };
                values.push(
                    cell.parse().map_err(|_| numbers.error(row, format!("`{cell:.40}` is not a {kind}")))?,
                );
            }
            if row > 0 && values.len() != numbers.width() {
                let (found, first) = (values.len(), numbers.width());
                return Err(
                    numbers.error(row, format!("this row has {found} values, but the first has {first}"))
                );
            }
            numbers.rows.push(values.drain(..));
        }
        match rows {
            Some((wanted, noun)) if wanted != numbers.rows.len() => Err(Error::data(
                &numbers.file,
                format!("it has {} rows for {wanted} {noun}", numbers.rows.len()),
            )),
            _ => Ok(Some(numbers)),
        }
    }

    /// Like [`read`](Self::read), for a file of `width` columns that every TUDataset has.
    pub fn require(&mut self, part: &str, width: usize) -> Result<Numbers<u32>> {
        let numbers = self.read(part, None)?;
        let numbers = numbers
            .ok_or_else(|| Error::data(&self.name, format!("{}_{part}.txt is missing", self.prefix)))?;
        if !numbers.rows.is_empty() && numbers.width() != width {
            return Err(numbers.error(0, format!("each row needs {width} values, not {}", numbers.width())));
        }
        Ok(numbers)
    }
}
