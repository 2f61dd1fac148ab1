//! Running a model over a file of any length in flat memory, with one row out for each row in.

use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use lemon_core::data::{Reader, Row};
use lemon_core::files::AtomicFile;
use lemon_core::model::Model;
use lemon_core::{Error, Matrix, Result};
use rayon::prelude::*;

use crate::escape::csv_cell;

/// The rows read and computed at once. More share more work between molecules.
pub const CHUNK_ROWS: usize = 4096;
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

/// Writes the embedding of each of `reader`'s rows to `path`, a `.npy` or else a CSV file.
///
/// An unreadable row is NaN in `.npy`; in CSV its cells are empty and `error` has the reason.
pub fn embed(model: &Model, mut reader: Reader, path: &Path) -> Result<Tally> {
    let (mut output, mut tally) = (Output::create(path)?, Tally::default());
    let width = model.embed([])?.cols();
    output.begin(if model.scheme().molecule_features().is_some() { "smiles" } else { "graph" }, width)?;
    loop {
        let rows = reader.next_chunk(CHUNK_ROWS)?;
        if rows.is_empty() {
            return output.finish(tally.rows, width).map(|()| tally);
        }
        let embeddings = embed_rows(model, &rows)?;
        output.write(&rows, &embeddings)?;
        tally.rows += rows.len();
        tally.unreadable += rows.len() - embeddings.rows();
    }
}

/// The embeddings of those of `rows` that have a graph.
pub fn embed_rows(model: &Model, rows: &[Row]) -> Result<Matrix> {
    model.embed(rows.iter().filter_map(|row| row.graph.as_ref().ok().cloned()))
}

struct Output {
    path: PathBuf,
    file: AtomicFile,
    npy: bool,
}

impl Output {
    fn create(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if extension != "npy" && extension != "csv" {
            return Err(Error::io(path)(io::Error::other("the name must end in .csv or .npy")));
        }
        Ok(Self { path: path.to_owned(), file: AtomicFile::create(path)?, npy: extension == "npy" })
    }

    fn begin(&mut self, first_column: &str, width: usize) -> Result<()> {
        let names: String = (0..width).map(|dimension| format!(",e{dimension}")).collect();
        let header =
            if self.npy { npy_header(0, width) } else { format!("{first_column}{names},error\n").into() };
        self.file.write_all(&header).map_err(Error::io(&self.path))
    }

    fn write(&mut self, rows: &[Row], embeddings: &Matrix) -> Result<()> {
        let mut found = (0..embeddings.rows()).map(|row| embeddings.row(row));
        let rows: Vec<_> =
            rows.iter().map(|row| (row, row.graph.as_ref().ok().and_then(|_| found.next()))).collect();
        let (npy, missing) = (self.npy, vec![f32::NAN; embeddings.cols()]);
        let encode = |&(row, values): &(&Row, Option<&[f32]>)| match npy {
            true => Ok(values.unwrap_or(&missing).iter().flat_map(|value| value.to_le_bytes()).collect()),
            false => {
                let mut line = csv::Writer::from_writer(Vec::new());
                let error = row.graph.as_ref().err().map_or("", String::as_str);
                let numbers: Vec<Option<f32>> = (0..missing.len()).map(|at| Some(values?[at])).collect();
                line.serialize((csv_cell(&row.text), numbers, csv_cell(error)))?;
                line.into_inner().map_err(|error| error.into_error())
            }
        };
        let lines: io::Result<Vec<Vec<u8>>> = rows.par_iter().map(encode).collect();
        lines
            .and_then(|lines| lines.iter().try_for_each(|line| self.file.write_all(line)))
            .map_err(Error::io(&self.path))
    }

    fn finish(mut self, rows: usize, width: usize) -> Result<()> {
        if self.npy {
            self.file
                .rewind()
                .and_then(|()| self.file.write_all(&npy_header(rows, width)))
                .map_err(Error::io(&self.path))?;
        }
        self.file.commit()
    }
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
