//! Predicting for a file of any length.

use std::borrow::Cow;
use std::path::Path;

use itertools::chain;
use lemon_core::chem::Molecule;
use lemon_core::data::{Reader, Row, TaskKind};
use lemon_core::model::Ensemble;
use lemon_core::progress::note;
use lemon_core::{Error, Matrix, Result};

use super::{columns, similarity};
use crate::escape::csv_cell;
use crate::stream::{self, Tally};

/// The extensions of the files that [`screen`] writes.
const SCREEN_FORMATS: [&str; 2] = ["csv", "tsv"];

/// Writes each of `reader`'s rows to `path` with its predictions, its `similarity` to the nearest
/// training molecule and an `error` column, which says why an unreadable row has neither.
pub fn screen(model: &Ensemble, reader: Reader, path: &Path) -> Result<Tally> {
    let delimiter = if stream::extension(path, SCREEN_FORMATS)? == "tsv" { b'\t' } else { b',' };
    let (tasks, known) = (model.first().tasks(), &model.fingerprints);
    // Predicting for no rows refuses a model that has no targets.
    let width = model.predict(std::iter::empty())?.cols();
    for (index, task) in tasks.iter().enumerate() {
        match &task.kind {
            TaskKind::Binary([_, positive]) if tasks.len() <= 5 => {
                note(format_args!("`pred_{}` is the probability of `{positive}`", task.name));
            }
            TaskKind::Regression if model.margins.get(index).is_none_or(Option::is_none) => {
                note(format_args!("`{}` has no interval: too few held-out rows calibrated it", task.name));
            }
            _ => {}
        }
    }
    let mut added = columns::names("pred", tasks, true);
    added.extend((!known.is_empty()).then(|| "similarity".to_owned()));
    let blanks = vec![String::new(); added.len()];
    added.push("error".into());
    let header =
        stream::csv_line(delimiter, columns::header(reader.header(), &added)).map_err(Error::io(path))?;
    let compute = |rows: &[Row], bits: &[_]| {
        let (predicted, nearest) = (model.predict(stream::graphs(rows))?, similarity::nearest(bits, known));
        let row = |row: usize| chain!(predicted.row(row), [nearest.get(row).unwrap_or(&0.0)]);
        Ok(Matrix::new(predicted.rows(), width + 1, (0..predicted.rows()).flat_map(row).copied().collect()))
    };
    let encode = |row: &Row, values: Option<&[f32]>| {
        let cells = values.map_or(Cow::Borrowed(&blanks), |values| {
            let mut cells = columns::cells(tasks, values, Some(&model.margins));
            cells.extend((!known.is_empty()).then(|| format!("{:.3}", values[width])));
            Cow::Owned(cells)
        });
        let input: Vec<_> = row.cells.iter().map(|cell| csv_cell(cell)).collect();
        stream::csv_line(delimiter, (input, cells, csv_cell(stream::reason(row))))
    };
    let (file, tally) = stream::transform(reader, path, &header, Molecule::bits, compute, encode)?;
    file.commit().map(|()| tally)
}
