//! Running a model over a file of any length in flat memory, with one row out for each row in.

use std::io::{self, Seek, Write};
use std::path::Path;

use lemon_core::chem::Molecule;
use lemon_core::data::{Reader, Row};
use lemon_core::files::AtomicFile;
use lemon_core::graph::Graph;
use lemon_core::model::Model;
use lemon_core::progress::note;
use lemon_core::{Error, Matrix, Result};
use rayon::prelude::*;

use crate::escape::csv_cell;

/// The rows read and computed at once. More share more work between molecules.
pub const CHUNK_ROWS: usize = 4096;
/// How many unreadable rows are listed one by one.
const LISTED: usize = 20;
/// The length of a `.npy` header, which is written again once the rows are counted.
const NPY_HEADER: usize = 128;

/// How many rows a file had.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// All of them.
    pub rows: usize,
    /// Those that gave no graph.
    pub unreadable: usize,
}

impl Tally {
    /// The line that a command ends with once it has written `path`.
    pub fn describe(self, path: &Path) -> String {
        format!("wrote {} rows to {}, {} of them unreadable", self.rows, path.display(), self.unreadable)
    }
}

/// Writes the embedding of each of `reader`'s rows to `path`, a `.npy` or else a CSV file.
///
/// An unreadable row is NaN in `.npy`; in CSV its cells are empty and `error` has the reason.
pub fn embed(model: &Model, reader: Reader, path: &Path) -> Result<Tally> {
    let (npy, width) = (extension(path, ["csv", "npy"])? == "npy", model.embed([])?.cols());
    let first_column = if model.scheme().molecule_features().is_some() { "smiles" } else { "graph" };
    let names: String = (0..width).map(|dimension| format!(",e{dimension}")).collect();
    let header = if npy { npy_header(0, width) } else { format!("{first_column}{names},error\n").into() };
    let missing = vec![f32::NAN; width];
    let encode = |row: &Row, values: Option<&[f32]>| match npy {
        true => Ok(values.unwrap_or(&missing).iter().flat_map(|value| value.to_le_bytes()).collect()),
        false => {
            let numbers: Vec<Option<f32>> = (0..width).map(|at| Some(values?[at])).collect();
            csv_line(b',', (csv_cell(&row.text), numbers, csv_cell(reason(row))))
        }
    };
    let (mut file, tally) =
        transform(reader, path, &header, |_| (), |rows, _| embed_rows(model, rows), encode)?;
    if npy {
        file.rewind()
            .and_then(|()| file.write_all(&npy_header(tally.rows, width)))
            .map_err(Error::io(path))?;
    }
    file.commit().map(|()| tally)
}

/// The embeddings of those of `rows` that have a graph.
pub fn embed_rows(model: &Model, rows: &[Row]) -> Result<Matrix> {
    model.embed(graphs(rows))
}

/// The loop of every streaming command. It returns the draft of `path`, for the caller to commit.
///
/// `compute` gets a chunk of rows with what `describe` made of their molecules, and gives numbers
/// for each row that has a graph. `encode` gives the bytes of one row.
pub(crate) fn transform<T: Send>(
    mut reader: Reader,
    path: &Path,
    header: &[u8],
    describe: impl Fn(&Molecule) -> T + Sync,
    compute: impl Fn(&[Row], &[T]) -> Result<Matrix>,
    encode: impl Fn(&Row, Option<&[f32]>) -> io::Result<Vec<u8>> + Sync,
) -> Result<(AtomicFile, Tally)> {
    let (mut file, mut tally) = (AtomicFile::create(path)?, Tally::default());
    file.write_all(header).map_err(Error::io(path))?;
    loop {
        let (rows, described): (Vec<_>, Vec<_>) =
            reader.next_described(CHUNK_ROWS, &describe)?.into_iter().unzip();
        if rows.is_empty() {
            return Ok((file, tally));
        }
        let computed = compute(&rows, &described.into_iter().flatten().collect::<Vec<_>>())?;
        let mut found = (0..computed.rows()).map(|row| computed.row(row));
        let values: Vec<_> =
            rows.iter().map(|row| row.graph.as_ref().ok().and_then(|_| found.next())).collect();
        let lines: io::Result<Vec<_>> =
            rows.par_iter().zip(values).map(|(row, values)| encode(row, values)).collect();
        lines
            .and_then(|lines| lines.iter().try_for_each(|line| file.write_all(line)))
            .map_err(Error::io(path))?;
        for row in rows.iter().filter(|row| row.graph.is_err()).take(LISTED.saturating_sub(tally.unreadable))
        {
            note(format_args!("line {}: unreadable: {}", row.line, reason(row)));
        }
        tally.rows += rows.len();
        tally.unreadable += rows.len() - computed.rows();
    }
}

/// The graphs of the rows that have one.
pub(crate) fn graphs(rows: &[Row]) -> impl Iterator<Item = Graph> + Clone {
    rows.iter().filter_map(|row| row.graph.as_ref().ok().cloned())
}

/// Why the row has no graph, or nothing.
pub(crate) fn reason(row: &Row) -> &str {
    row.graph.as_ref().err().map_or("", String::as_str)
}

/// Which of `allowed` ends the name of `path`, in any letter case.
pub fn extension<const N: usize>(path: &Path, allowed: [&'static str; N]) -> Result<&'static str> {
    let found =
        allowed.into_iter().find(|own| path.extension().is_some_and(|given| given.eq_ignore_ascii_case(own)));
    found.ok_or_else(|| {
        Error::io(path)(io::Error::other(format!("the name must end in .{}", allowed.join(" or ."))))
    })
}

/// One line of `fields`, quoted as needed.
pub(crate) fn csv_line(delimiter: u8, fields: impl serde::Serialize) -> io::Result<Vec<u8>> {
    let mut line =
        csv::WriterBuilder::new().delimiter(delimiter).buffer_capacity(512).from_writer(Vec::new());
    line.serialize(fields)?;
    line.into_inner().map_err(|error| error.into_error())
}

fn npy_header(rows: usize, cols: usize) -> Vec<u8> {
    let length = NPY_HEADER - 10;
    let layout = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({rows}, {cols})}}");
    [
        b"\x93NUMPY\x01\x00",
        &(length as u16).to_le_bytes()[..],
        format!("{layout:0$}\n", length - 1).as_bytes(),
    ]
    .concat()
}
