//! From bytes to rows of cells. The format is told by the contents, so that standard input works too.

mod delimited;
mod layout;
mod lines;
mod sdf;
mod tu;
mod tu_files;
mod workbook;

use std::io::{Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::read::MultiGzDecoder;

pub(super) use self::layout::find_column;
use self::lines::Lines;
pub(super) use self::tu::TuGraphs;
use self::tu_files::TuFiles;
pub(super) use self::workbook::UNSAVED_FORMULAS;
use super::{ReadOptions, Source};
use crate::{Error, Result};

/// The most that a workbook or a TUDataset archive may unpack to. Text files stream, and have no limit.
const MAX_UNPACKED: u64 = 2 << 30;

type Bytes = Box<dyn Read + Send>;
type Records = Box<dyn Iterator<Item = Result<Record>> + Send>;

/// One row of a file.
#[derive(Clone, Debug)]
pub(super) struct Record {
    /// The line it starts on, from 1.
    pub line: usize,
    pub cells: Vec<String>,
    /// An SDF record's connection table, from which the SMILES cell is still to be filled.
    pub molblock: Option<String>,
}

impl Record {
    fn new(line: usize, cells: Vec<String>) -> Self {
        Self { line, cells, molblock: None }
    }

    /// The number of cells up to the last that is not empty.
    pub fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

/// A stream of rows that each hold a molecule.
pub(super) struct Table {
    pub header: Vec<String>,
    pub smiles_column: usize,
    pub records: Records,
    /// Whether semicolons part the cells, as they do where the decimal mark is a comma.
    pub semicolons: bool,
    /// A workbook's columns that read as empty because their formulas were never calculated.
    pub unsaved_formulas: Vec<usize>,
}

pub(super) enum Contents {
    Molecules(Table),
    Graphs(TuGraphs),
}

/// How far into its source a reader is, in the source's own (perhaps compressed) bytes.
#[derive(Clone, Default)]
pub(super) struct Position {
    read: Arc<AtomicU64>,
    pub total: Option<u64>,
}

impl Position {
    pub fn read(&self) -> u64 {
        self.read.load(Ordering::Relaxed)
    }
}

struct Counted(Bytes, Position);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(buffer).inspect(|&count| _ = self.1.read.fetch_add(count as u64, Ordering::Relaxed))
    }
}

pub(super) fn open(source: &Source, options: &ReadOptions) -> Result<(Contents, Position)> {
    let name = source.name();
    let graphs = |files| Ok((Contents::Graphs(TuGraphs::read(name, files, options)?), Position::default()));
    if let Some(folder) = source.path().filter(|path| path.is_dir()) {
        return graphs(TuFiles::in_folder(name, folder)?);
    }
    let wanted = options.smiles_column.as_deref().or(source.hints().smiles_column.as_deref());
    let (bytes, total) = source.open()?;
    let position = Position { total, ..Position::default() };
    let (magic, bytes) = decompressed(name, Box::new(Counted(bytes, position.clone())))?;
    let table = match &magic[..] {
        b"PK\x03\x04" => {
            let archive = tu_files::open_archive(name, read_whole(name, bytes)?)?;
            if !archive.file_names().any(|file| file.starts_with("xl/") || file == "content.xml") {
                return graphs(TuFiles::in_archive(name, archive)?);
            }
            return Ok((workbook::table(name, archive.into_inner(), wanted)?, Position::default()));
        }
        b"\xd0\xcf\x11\xe0" => {
            return Ok((workbook::table(name, read_whole(name, bytes)?, wanted)?, Position::default()));
        }
        _ => {
            let mut lines = Lines::new(name, bytes);
            match sdf::is_sdf(&lines.preview(8)?) {
                true => sdf::table(lines, source)?,
                false => delimited::table(lines, source.file_name().ends_with(".smi"), wanted)?,
            }
        }
    };
    Ok((Contents::Molecules(table), position))
}

/// Like [`peek`], on the contents if the stream is gzipped.
fn decompressed(name: &str, bytes: Bytes) -> Result<(Vec<u8>, Bytes)> {
    match peek(name, bytes)? {
        (magic, bytes) if magic.starts_with(b"\x1f\x8b") => peek(name, Box::new(MultiGzDecoder::new(bytes))),
        plain => Ok(plain),
    }
}

/// The first four bytes, and the whole stream again.
fn peek(name: &str, mut bytes: Bytes) -> Result<(Vec<u8>, Bytes)> {
    let mut magic = Vec::new();
    bytes.by_ref().take(4).read_to_end(&mut magic).map_err(|error| unreadable(name, &error))?;
    Ok((magic.clone(), Box::new(Cursor::new(magic).chain(bytes))))
}

fn read_whole(name: &str, bytes: Bytes) -> Result<Cursor<Vec<u8>>> {
    let mut all = Vec::new();
    bytes.take(MAX_UNPACKED + 1).read_to_end(&mut all).map_err(|error| unreadable(name, &error))?;
    if all.len() as u64 > MAX_UNPACKED { Err(too_large(name)) } else { Ok(Cursor::new(all)) }
}

fn too_large(name: &str) -> Error {
    Error::data(name, format!("it unpacks to more than {} GiB, which is the limit", MAX_UNPACKED >> 30))
}

fn unreadable(name: &str, error: &dyn std::error::Error) -> Error {
    Error::data(name, format!("the file is damaged or cut short ({error})"))
}

/// A cell without its padding, visible or not.
fn trim(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}' | '\u{1a}'))
}
