//! Excel and OpenDocument workbooks.

use std::io::Cursor;

use calamine::{Data, Reader, Sheets};
use itertools::Itertools;

use super::{Contents, Record, layout, trim, unreadable};
use crate::{Error, Result};

/// The one sheet that holds molecules.
pub(super) fn table(name: &str, bytes: Cursor<Vec<u8>>, wanted: Option<&str>) -> Result<Contents> {
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(&bytes.get_ref()[..]))
        .map_err(|error| unreadable(name, &error))?;
    let (mut tables, mut failures) = (Vec::new(), Vec::new());
    for sheet in workbook.sheet_names() {
        let rows = rows(&mut workbook, &sheet).map_err(|error| unreadable(name, &error))?;
        match layout::table(name, Box::new(rows.into_iter().map(Ok)), wanted) {
            Ok(table) => tables.push((sheet, table)),
            Err(error) => failures.push(error),
        }
    }
    if tables.len() > 1 {
        let sheets = tables.iter().map(|(sheet, _)| sheet).join(", ");
        return Err(Error::data(
            name,
            format!("several sheets hold SMILES ({sheets}); save the one you mean alone"),
        ));
    }
    let failure = || failures.into_iter().next().unwrap_or_else(|| Error::data(name, "there are no sheets"));
    tables.pop().map(|(_, table)| Contents::Molecules(table)).ok_or_else(failure)
}

fn rows(workbook: &mut Sheets<Cursor<&[u8]>>, sheet: &str) -> Result<Vec<Record>, calamine::Error> {
    let mut rows: Vec<Record> = Vec::new();
    let mut put = |(row, column): (u32, u32), value: &Data| {
        let text = match value {
            Data::Bool(truth) => truth.to_string().to_uppercase(),
            Data::DateTime(date) if date.is_datetime() => {
                let text = date.as_datetime().map_or(date.to_string(), |date| date.to_string());
                text.trim_end_matches(" 00:00:00").to_owned()
            }
            other => trim(&other.to_string()).to_owned(),
        };
        // Excel's own bounds: a damaged file can name any cell.
        if !text.is_empty() && row < 1 << 20 && column < 1 << 14 {
            while rows.len() <= row as usize {
                rows.push(Record::new(rows.len() + 1, Vec::new()));
            }
            let cells = &mut rows[row as usize].cells;
            cells.resize(cells.len().max(column as usize + 1), String::new());
            cells[column as usize] = text;
        }
    };
    // Cell by cell, since one stray value far down and right would make the whole range huge.
    if let Sheets::Xlsx(workbook) = workbook {
        let mut cells = match workbook.worksheet_cells_reader(sheet) {
            Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(Vec::new()),
            other => other?,
        };
        while let Some(cell) = cells.next_cell()? {
            put(cell.get_position(), &cell.get_value().clone().into());
        }
    } else {
        let range = workbook.worksheet_range(sheet)?;
        let (top, left) = range.start().unwrap_or_default();
        range
            .used_cells()
            .for_each(|(row, column, value)| put((top + row as u32, left + column as u32), value));
    }
    let margin = rows.iter().filter_map(|row| row.cells.iter().position(|cell| !cell.is_empty())).min();
    for row in &mut rows {
        row.cells.drain(..margin.unwrap_or(0).min(row.cells.len()));
    }
    Ok(rows)
}
