//! Excel and OpenDocument workbooks.

use std::collections::HashMap;
use std::io::Cursor;

use calamine::{Data, Reader, Sheets, Xlsx};
use itertools::Itertools;

use super::{Contents, Record, Table, layout, trim, unreadable};
use crate::progress::note;
use crate::{Error, Result};

/// What is said of a column whose formulas were written by a program that does not calculate them.
pub(in crate::data) const UNSAVED_FORMULAS: &str =
    "holds formulas without saved values; open the workbook in Excel or LibreOffice and save it again";

/// The one sheet that holds molecules.
pub(super) fn table(name: &str, bytes: Cursor<Vec<u8>>, wanted: Option<&str>) -> Result<Contents> {
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(&bytes.get_ref()[..]))
        .map_err(|error| unreadable(name, &error))?;
    let (mut tables, mut failures) = (Vec::new(), Vec::new());
    for sheet in workbook.sheet_names() {
        let (rows, unsaved_formulas) =
            rows(&mut workbook, &sheet).map_err(|error| unreadable(name, &error))?;
        match layout::table(name, Box::new(rows.into_iter().map(Ok)), wanted) {
            Ok(table) => tables.push((sheet, Table { unsaved_formulas, ..table })),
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
    let (_, table) = tables.pop().ok_or_else(failure)?;
    for heading in table.unsaved_formulas.iter().filter_map(|&column| table.header.get(column)) {
        note(format_args!("{name}: the column `{heading}` reads as empty: it {UNSAVED_FORMULAS}"));
    }
    Ok(Contents::Molecules(table))
}

/// The rows of a sheet, and its columns of formulas without values.
fn rows(
    workbook: &mut Sheets<Cursor<&[u8]>>,
    sheet: &str,
) -> Result<(Vec<Record>, Vec<usize>), calamine::Error> {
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
    let mut unsaved = Vec::new();
    if let Sheets::Xlsx(workbook) = workbook {
        let mut cells = match workbook.worksheet_cells_reader(sheet) {
            Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(Default::default()),
            other => other?,
        };
        // For each column, how many more of its stored cells are blank than are filled.
        let mut blanks = HashMap::<u32, i64>::new();
        while let Some(cell) = cells.next_cell()? {
            let value: Data = cell.get_value().clone().into();
            let is_blank = value == Data::Empty || value == "";
            *blanks.entry(cell.get_position().1).or_default() += if is_blank { 1 } else { -1 };
            put(cell.get_position(), &value);
        }
        drop(cells);
        blanks.retain(|_, surplus| *surplus >= 0);
        if !blanks.is_empty() {
            unsaved = columns_of_blank_formulas(workbook, sheet, &rows)?;
            unsaved.retain(|&column| blanks.contains_key(&(column as u32)));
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
    Ok((rows, unsaved.iter().filter_map(|column| column.checked_sub(margin?)).collect()))
}

/// The columns that have formulas, none of them with a value. One blank formula alone may just give empty text.
fn columns_of_blank_formulas(
    workbook: &mut Xlsx<Cursor<&[u8]>>,
    sheet: &str,
    rows: &[Record],
) -> Result<Vec<usize>, calamine::Error> {
    let mut cells = workbook.worksheet_cells_reader(sheet)?;
    let mut all_blank = HashMap::<usize, bool>::new();
    // A formula that cannot be parsed is no reason to refuse the values.
    while let Ok(Some(cell)) = cells.next_formula() {
        if !cell.get_value().is_empty() {
            let (row, column) = cell.get_position();
            let value = rows.get(row as usize).and_then(|row| row.cells.get(column as usize));
            *all_blank.entry(column as usize).or_insert(true) &= value.is_none_or(String::is_empty);
        }
    }
    Ok(all_blank.into_iter().filter_map(|(column, blank)| blank.then_some(column)).sorted().collect())
}
