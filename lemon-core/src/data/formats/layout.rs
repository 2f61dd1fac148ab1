//! Finds the header and the SMILES column among a table's first rows.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Record, Records, Table};
use crate::chem::{Molecule, MoleculeFeatures};
use crate::{Error, Result, suggestion};

/// How many rows are looked at.
pub(super) const SAMPLE: usize = 100;

/// Whether `cell` is made of SMILES' characters. It may still be no molecule.
pub(super) fn looks_like_smiles(cell: &str) -> bool {
    let smiles = cell.split_once(" |").map_or(cell, |(smiles, _)| smiles);
    let (mut bracketed, mut previous) = (false, ' ');
    smiles.starts_with(|first| "BCNOPSFIbcnops*[".contains(first))
        && smiles.chars().all(|character| {
            bracketed = character == '[' || bracketed && previous != ']';
            let fits = bracketed
                || "BCNOPSFIbcnops*0123456789%()=#$:/\\.-<>~".contains(character)
                || matches!((previous, character), ('C', 'l') | ('B', 'r'));
            previous = character;
            fits && !character.is_whitespace()
        })
}

/// Whether `cell` is a heading such as `SMILES` or `canonical_smiles`.
pub(super) fn names_smiles(cell: &str) -> bool {
    let cell = cell.to_lowercase();
    cell.contains("smiles") || cell == "smi" || cell == "smile"
}

/// Whether two headings are the same but for letter case and spacing.
fn same_heading(a: &str, b: &str) -> bool {
    a.split_whitespace().map(str::to_lowercase).eq(b.split_whitespace().map(str::to_lowercase))
}

/// The column called `wanted`: exactly so, or else but for letter case.
pub(in crate::data) fn find_column(name: &str, header: &[String], wanted: &str) -> Result<usize> {
    let mut found = header.iter().positions(|heading| heading == wanted).collect_vec();
    if found.is_empty() {
        found = header.iter().positions(|heading| same_heading(heading, wanted)).collect();
    }
    match found[..] {
        [column] => Ok(column),
        [] => {
            Err(Error::data(name, format!("there is no column `{wanted}`; {}", suggestion(wanted, header))))
        }
        _ => Err(Error::data(name, format!("{} columns are called `{wanted}`; rename one", found.len()))),
    }
}

pub(super) fn table(name: &str, mut records: Records, wanted: Option<&str>) -> Result<Table> {
    let mut sample: Vec<Record> = records.by_ref().take(SAMPLE).try_collect()?;
    if sample.iter().all(|row| row.width() == 0) {
        return Err(Error::data(name, "there are no rows"));
    }
    let mut header = match header_row(&sample, wanted) {
        Some(row) => sample.drain(..=row).next_back().expect("the range is not empty").cells,
        None => Vec::new(),
    };
    let headless = header.is_empty();
    let widest = sample.iter().map(Record::width).max().unwrap_or(0);
    while header.len() > widest && header.last().is_some_and(String::is_empty) {
        header.pop();
    }
    if headless {
        header = (1..=widest).map(|column| format!("column {column}")).collect();
    }
    let smiles_column = match wanted {
        Some(wanted) => find_column(name, &header, wanted)?,
        None => smiles_column(name, &header, &sample)?,
    };
    if headless {
        if header.len() == 2 {
            header.fill("name".into());
        }
        header[smiles_column] = "smiles".into();
    }
    let records = without_blank_rows(Box::new(sample.into_iter().map(Ok).chain(records)), header.len());
    Ok(Table { header, smiles_column, records, semicolons: false, unsaved_formulas: Vec::new() })
}

/// The row of headings. What is above it is a title.
///
/// Where two rows fit equally the upper one wins, so that the other is reported and not dropped.
fn header_row(sample: &[Record], wanted: Option<&str>) -> Option<usize> {
    // `N` and `CO` are molecules as well as headings, so the data start in the column with the most to show.
    let cell = |row: usize, column: usize| sample[row].cells.get(column).map_or("", String::as_str);
    let amount = |&column: &usize| -> usize {
        (0..sample.len()).map(|row| cell(row, column)).filter(|cell| is_molecule(cell)).map(str::len).sum()
    };
    let column = (0..sample.iter().map(Record::width).max()?).max_by_key(amount)?;
    let data = (0..sample.len()).find(|&row| is_molecule(cell(row, column))).unwrap_or(sample.len());

    let is_exact = |cell: &str| same_heading(cell, wanted.unwrap_or("smiles"));
    let exact = (0..data).filter(|&row| sample[row].cells.iter().any(|cell| is_exact(cell)));
    let above = (0..data).take_while(|&row| !looks_like_smiles(cell(row, column)));
    let widest = |row: &usize| Reverse(sample[*row].width());
    exact.min_by_key(widest).or_else(|| above.filter(|&row| sample[row].width() > 0).min_by_key(widest))
}

fn is_molecule(cell: &str) -> bool {
    // A large molecule is not parsed twice just to be recognised.
    looks_like_smiles(cell) && (cell.len() > 200 || Molecule::parse(cell, MoleculeFeatures::Paper).is_ok())
}

fn smiles_column(name: &str, header: &[String], sample: &[Record]) -> Result<usize> {
    let cells = |column: usize| {
        sample.iter().filter_map(move |row| row.cells.get(column)).filter(|cell| !cell.is_empty())
    };
    let holds_molecules = |&column: &usize| {
        let molecules = cells(column).filter(|cell| is_molecule(cell)).count();
        molecules > 0 && 3 * molecules >= cells(column).count()
    };
    let mut found = header.iter().positions(|heading| heading.eq_ignore_ascii_case("smiles")).collect_vec();
    if found.is_empty() {
        found = header.iter().positions(|heading| names_smiles(heading)).collect();
        if found.len() != 1 {
            found.retain(holds_molecules);
        }
    }
    if found.is_empty() {
        found = (0..header.len()).filter(holds_molecules).collect();
        // `N` and `NO` are molecules too, but a column of nothing longer is one of answers.
        if found.len() > 1 {
            found.retain(|&column| cells(column).any(|cell| cell.len() > 3));
        }
    }
    let list = |columns: &[usize]| {
        columns.iter().take(20).map(|&column| format!("{:.40}", header[column])).join(", ")
    };
    match found[..] {
        [column] => Ok(column),
        [] => {
            let all = list(&(0..header.len()).collect_vec());
            Err(Error::data(
                name,
                format!("no column holds SMILES (found: {all}); name it with --smiles-column"),
            ))
        }
        _ => Err(Error::data(
            name,
            format!("several columns hold SMILES ({}); choose one with --smiles-column", list(&found)),
        )),
    }
}

/// In a table of one column, a blank row between two others is an empty cell and keeps its place.
fn without_blank_rows(records: Records, columns: usize) -> Records {
    let mut blanks = 0..0;
    Box::new(records.flat_map(move |record| {
        let kept = match record {
            Ok(blank) if blank.width() == 0 => {
                blanks = if blanks.is_empty() { blank.line } else { blanks.start }..blank.line + 1;
                None
            }
            other => Some(other),
        };
        let held = if columns == 1 && kept.is_some() { std::mem::take(&mut blanks) } else { 0..0 };
        held.map(|line| Ok(Record::new(line, vec![String::new()]))).chain(kept)
    }))
}
