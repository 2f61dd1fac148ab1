//! SD files, as a table: the SMILES, the record's name, then one column per property.

use indexmap::IndexSet;
use itertools::Itertools;

use super::lines::{Line, Lines, MAX_LINE};
use super::{Record, Table, decompressed, trim};
use crate::Result;
use crate::data::Source;

struct Entry {
    line: usize,
    molblock: String,
    properties: Vec<(String, String)>,
}

fn is_counts_line(line: &str) -> bool {
    let line = line.trim_end();
    line.ends_with("V2000") || line.ends_with("V3000")
}

pub(super) fn is_sdf(first_lines: &[Line]) -> bool {
    first_lines.iter().any(|(_, line)| line.len() < 50 && is_counts_line(line))
}

pub(super) fn table(lines: Lines, source: &Source) -> Result<Table> {
    // Any record can bring a new property, so the columns take a pass of their own. A stream cannot
    // be read twice, and is held in memory.
    let mut properties = IndexSet::new();
    let mut note = |entry: &Entry| properties.extend(entry.properties.iter().map(|(name, _)| name.clone()));
    let entries: Box<dyn Iterator<Item = Result<Entry>> + Send> =
        if source.path().is_some_and(|path| path.is_file()) {
            let (_, bytes) = decompressed(source.name(), source.open()?.0)?;
            entries(Lines::new(source.name(), bytes))
                .try_for_each(|entry| entry.map(|entry| note(&entry)))?;
            Box::new(entries(lines))
        } else {
            let held: Vec<Entry> = entries(lines).try_collect()?;
            held.iter().for_each(note);
            Box::new(held.into_iter().map(Ok))
        };
    let unused = |heading: &str| match properties.iter().any(|name| name.eq_ignore_ascii_case(heading)) {
        true => format!("molfile_{heading}"),
        false => heading.to_owned(),
    };
    let header =
        [unused("smiles"), unused("name")].into_iter().chain(properties.iter().cloned()).collect_vec();
    let records = entries.map_ok(move |entry| {
        let mut cells = vec![String::new(); 2 + properties.len()];
        cells[1] = trim(entry.molblock.lines().next().unwrap_or_default()).to_owned();
        for (name, value) in entry.properties {
            if let Some(column) = properties.get_index_of(&name) {
                cells[2 + column] = value;
            }
        }
        Record { line: entry.line, cells, molblock: Some(entry.molblock) }
    });
    Ok(Table {
        header,
        smiles_column: 0,
        records: Box::new(records),
        semicolons: false,
        unsaved_formulas: Vec::new(),
    })
}

fn entries(mut lines: Lines) -> impl Iterator<Item = Result<Entry>> {
    std::iter::from_fn(move || next_entry(&mut lines).transpose())
}

fn next_entry(lines: &mut Lines) -> Result<Option<Entry>> {
    let (mut text, mut size) = (Vec::<Line>::new(), 0);
    let mut closed = false;
    while let Some(line) = lines.next().transpose()? {
        closed = line.1.starts_with("$$$$");
        size += line.1.len() + 1;
        text.push(line);
        if closed {
            break;
        }
        if size > MAX_LINE {
            let limit = MAX_LINE >> 20;
            return Err(
                lines.error(text[0].0, format!("the record is longer than {limit} MiB, which is the limit"))
            );
        }
    }
    if !closed && text.iter().all(|(_, line)| trim(line).is_empty()) {
        return Ok(None);
    }
    let line = text[0].0;
    let text = text[..text.len() - usize::from(closed)].iter().map(|(_, line)| line.as_str()).collect_vec();
    let end = text.iter().position(|line| line.starts_with("M  END")).map_or(text.len(), |end| end + 1);
    // Three lines stand above the counts, but editors add and drop blank ones.
    let counts = text[..end].iter().position(|line| is_counts_line(line)).unwrap_or(3).min(end);
    let molblock = std::iter::repeat_n("", 3usize.saturating_sub(counts))
        .chain(text[counts.saturating_sub(3)..end].iter().copied())
        .chain([""])
        .join("\n");
    let (mut properties, mut rest) = (Vec::new(), text[end..].iter());
    while let Some(line) = rest.next() {
        let name = line.strip_prefix('>').and_then(|line| Some(line.split_once('<')?.1.rsplit_once('>')?.0));
        if let Some(name) = name {
            let value = rest.by_ref().map(|line| trim(line)).take_while(|line| !line.is_empty()).join("\n");
            properties.push((trim(name).to_owned(), value));
        }
    }
    Ok(Some(Entry { line, molblock, properties }))
}
