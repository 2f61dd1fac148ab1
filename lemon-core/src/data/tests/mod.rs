mod files;
mod labels;
mod tu;

use super::*;
use crate::Result;

fn source(name: &str, contents: impl AsRef<[u8]>) -> Source {
    Source::memory(name, contents.as_ref())
}

fn labelled(contents: impl AsRef<[u8]>) -> Result<Dataset> {
    Dataset::labelled(&source("in.csv", contents), &ReadOptions::default())
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, parts: &[&str]) {
    let message = result.err().expect("an error").to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

fn first_task(data: &Dataset) -> (TaskKind, Vec<Label>) {
    let targets = data.targets.as_ref().unwrap();
    (targets.tasks()[0].kind.clone(), targets.column(0).collect())
}

/// A zip archive of these files.
fn archive(files: &[(&str, &str)]) -> Vec<u8> {
    use std::io::Write;
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}
