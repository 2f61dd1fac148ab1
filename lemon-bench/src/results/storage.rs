use std::io::Write;
use std::path::Path;

use itertools::Itertools;
use lemon_core::files::AtomicFile;
use lemon_core::{Error, Result};
use serde::Deserialize;

use super::Record;
use crate::escape::csv_cell;

/// The version of the record's layout.
pub const FORMAT: u32 = 1;
/// The file in a run folder that holds every record in full, one per line.
pub const JSON_FILE: &str = "results.jsonl";
/// The file in a run folder that holds a row per record, without curves and embeddings.
pub const CSV_FILE: &str = "results.csv";

/// Replaces both files in `folder`, each in one step. Reports keep the order of `records`.
pub fn write(folder: &Path, records: &[Record]) -> Result<()> {
    type Writer = fn(&mut AtomicFile, &[Record]) -> std::io::Result<()>;
    for (name, writer) in [(JSON_FILE, write_json as Writer), (CSV_FILE, write_csv)] {
        let path = folder.join(name);
        let mut file = AtomicFile::create(&path)?;
        writer(&mut file, records).map_err(Error::io(&path))?;
        file.commit()?;
    }
    Ok(())
}

/// The records that [`write()`] left in `folder`.
pub fn read(folder: &Path) -> Result<Vec<Record>> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }

    let path = folder.join(JSON_FILE);
    if !path.is_file() {
        let message = format!("there is no {JSON_FILE} here; give the folder that `lemon run` wrote");
        return Err(Error::data(folder.display(), message));
    }
    let text = std::fs::read_to_string(&path).map_err(Error::io(&path))?;
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let records = lines.map(|(line, number)| {
        let at = |message: String| Error::data(format!("{}:{number}", path.display()), message);
        let damaged = |error| at(format!("this is not a record ({error}); run the spec again to rewrite it"));
        match serde_json::from_str::<Versioned>(line).map_err(damaged)?.format {
            FORMAT => serde_json::from_str(line).map_err(damaged),
            other => {
                Err(at(format!("this is format {other}, and this version of lemon reads format {FORMAT}")))
            }
        }
    });
    records.collect()
}

fn write_json(out: &mut AtomicFile, records: &[Record]) -> std::io::Result<()> {
    records.iter().try_for_each(|record| {
        serde_json::to_writer(&mut *out, record)?;
        writeln!(out)
    })
}

fn write_csv(out: &mut AtomicFile, records: &[Record]) -> std::io::Result<()> {
    let axes = records.iter().flat_map(|record| record.cell.axes.keys()).unique().collect_vec();
    let mut table = csv::Writer::from_writer(out);
    for (index, record) in records.iter().enumerate() {
        let (names, cells): (Vec<_>, Vec<_>) = columns(record, &axes).into_iter().unzip();
        if index == 0 {
            table.write_record(names)?;
        }
        table.write_record(cells.iter().map(|cell| csv_cell(cell).into_owned()))?;
    }
    table.flush()
}

fn columns(record: &Record, axes: &[&String]) -> Vec<(String, String)> {
    fn text(value: Option<impl ToString>) -> String {
        value.map_or(String::new(), |value| value.to_string())
    }
    let (cell, scores) = (&record.cell, record.scores());
    let fixed = [
        ("format", record.format.to_string()),
        ("protocol", format!("{:?}", cell.protocol)),
        ("method", cell.method.clone()),
        ("dataset", cell.dataset.clone()),
        ("seed", cell.seed.to_string()),
        ("metric", text(scores.map(|scores| format!("{:?}", scores.metric)))),
        ("test", text(scores.map(|scores| scores.test))),
        ("validation", text(scores.and_then(|scores| scores.validation))),
        ("test_at_last_epoch", text(scores.and_then(|scores| scores.test_at_last_epoch))),
        ("best_on_test", text(scores.and_then(|scores| scores.best_on_test))),
        ("folds", text(scores.map(|scores| scores.folds.iter().join(" ")))),
        ("chosen", text(record.choice.as_ref().map(|choice| choice.chosen))),
        ("parameters", text(record.parameters)),
        ("pretraining_seconds", format!("{:.3}", record.pretraining_seconds)),
        ("evaluation_seconds", format!("{:.3}", record.evaluation_seconds)),
        ("error", text(record.error())),
    ];
    let axes = axes.iter().map(|&axis| (format!("axis:{axis}"), text(cell.axes.get(axis))));
    fixed.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(axes).collect()
}
