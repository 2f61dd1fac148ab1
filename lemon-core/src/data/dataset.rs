use std::sync::OnceLock;

use csv::StringRecord;
use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cache::{Cache, cache_folder};
use super::formats::find_column;
use super::target_columns::Sheet;
use super::{FeatureScheme, Hints, Label, ReadOptions, Reader, Source, Targets, TaskKind};
use crate::chem::{self, Molecule};
use crate::graph::GraphSet;
use crate::progress::note;
use crate::{Error, Result};

const CHUNK: usize = 4096;
/// How many rejected rows, or conflicts, are listed one by one.
const LISTED: usize = 20;

/// A data set in memory. Everything per graph is in the order of `graphs`.
#[derive(Clone, Debug)]
pub struct Dataset {
    /// The set's name, or its path.
    pub name: String,
    /// How its rows became graphs.
    pub scheme: FeatureScheme,
    /// A graph for each row that could be read.
    pub graphs: GraphSet,
    /// Their labels, if it was read [`labelled`](Self::labelled).
    pub targets: Option<Targets>,
    /// The SMILES that each graph was made from. Empty for a TUDataset and if read [`unlabelled`](Self::unlabelled).
    pub smiles: Vec<String>,
    /// The input row of each graph, from 0, not counting the header or blank rows.
    pub rows: Vec<usize>,
    /// The rows that could not be read.
    pub rejected: Vec<Rejected>,
    /// The names of the input's columns.
    pub header: Vec<String>,
    /// What was known of the set beforehand.
    pub hints: Hints,
    /// Each graph's line and cells.
    records: Vec<(usize, StringRecord)>,
    /// Each molecule's identity and scaffold group.
    keys: Vec<[u64; 2]>,
    paper_scaffolds: OnceLock<Result<Vec<String>, String>>,
}

/// A row that gave no graph.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rejected {
    /// Its place among the input's rows, from 0.
    pub row: usize,
    /// Its line, from 1.
    pub line: usize,
    /// What is wrong with it.
    pub reason: String,
}

impl Dataset {
    /// The graphs alone, for pre-training. A large file is parsed once and then read from the cache.
    pub fn unlabelled(source: &Source, options: &ReadOptions) -> Result<Self> {
        let reader = Reader::open(source, options)?;
        let mut data = Self::empty(source, &reader);
        let cache = cache_folder().and_then(|folder| Cache::of(&folder, source, &reader));
        match cache.as_ref().and_then(Cache::load) {
            Some((graphs, rejected)) if !options.strict || rejected.is_empty() => {
                let mut skipped = rejected.iter().map(|rejected| rejected.row).peekable();
                data.rows =
                    (0..).filter(|row| skipped.next_if_eq(row).is_none()).take(graphs.len()).collect();
                (data.graphs, data.rejected) = (graphs, rejected);
            }
            _ => {
                data.fill(reader, false)?;
                cache.inspect(|cache| cache.store(&data.graphs, &data.rejected));
            }
        }
        data.report_rejected().map(|()| data)
    }

    /// The graphs with their SMILES and cells, which is all that a split needs, but no targets.
    pub fn without_targets(source: &Source, options: &ReadOptions) -> Result<Self> {
        let reader = Reader::open(source, options)?;
        let mut data = Self::empty(source, &reader);
        data.fill(reader, true)?;
        data.report_rejected().map(|()| data)
    }

    /// The graphs with their SMILES, cells and targets.
    pub fn labelled(source: &Source, options: &ReadOptions) -> Result<Self> {
        let reader = Reader::open(source, options)?;
        let (text_column, semicolons) = (reader.text_column(), reader.has_semicolons());
        let unsaved_formulas = &reader.unsaved_formulas();
        let mut data = Self::empty(source, &reader);
        // A misspelt target is refused before the molecules are parsed.
        options.targets.iter().try_for_each(|target| data.column(target).map(drop))?;
        data.fill(reader, true)?;
        data.report_rejected()?;
        let sheet = Sheet {
            name: &data.name,
            header: &data.header,
            records: &data.records,
            text_column,
            semicolons,
            unsaved_formulas,
        };
        let targets = sheet.targets(options, &data.hints)?;
        data.report_conflicts(&targets);
        data.targets = Some(targets);
        Ok(data)
    }

    /// The number of graphs.
    pub fn len(&self) -> usize {
        self.graphs.len()
    }

    /// Whether there are no graphs.
    pub fn is_empty(&self) -> bool {
        self.graphs.is_empty()
    }

    /// The index in `header` of the column called `name`, in any letter case.
    pub fn column(&self, name: &str) -> Result<usize> {
        find_column(&self.name, &self.header, name)
    }

    /// The line of a graph's row, and its cells. `None` if the set was read [`unlabelled`](Self::unlabelled).
    pub fn record(&self, graph: usize) -> Option<(usize, &StringRecord)> {
        self.records.get(graph).map(|(line, cells)| (*line, cells))
    }

    /// A key for each graph that duplicates of one molecule share. Other graphs each have their own.
    pub fn identities(&self) -> Vec<u64> {
        (0..self.len()).map(|graph| self.keys.get(graph).map_or(graph as u64, |keys| keys[0])).collect()
    }

    /// A key for each molecule that those with one scaffold share, however they are spelt.
    pub fn scaffold_groups(&self) -> Result<Vec<u64>> {
        self.require_smiles().map(|()| self.keys.iter().map(|keys| keys[1]).collect())
    }

    /// Each molecule's scaffold as the published splits write it.
    pub fn paper_scaffolds(&self) -> Result<&[String]> {
        self.require_smiles()?;
        let scaffold = |smiles: &String| {
            let scaffold = match self.hints.rewritten {
                true => chem::canonical_smiles(smiles).and_then(|smiles| chem::paper_scaffold(&smiles)),
                false => chem::paper_scaffold(smiles),
            };
            scaffold.map_err(|reason| format!("cannot take the scaffold of {smiles:.80}: {reason}"))
        };
        // Not `get_or_init`: a worker that waits in there may steal a job that asks again.
        if self.paper_scaffolds.get().is_none() {
            let _ = self.paper_scaffolds.set(self.smiles.par_iter().map(scaffold).collect());
        }
        self.paper_scaffolds.wait().as_deref().map_err(|reason| Error::data(&self.name, reason))
    }

    fn require_smiles(&self) -> Result<()> {
        if self.smiles.is_empty() {
            return Err(Error::data(&self.name, "only molecules have scaffolds; use a random split"));
        }
        Ok(())
    }

    fn empty(source: &Source, reader: &Reader) -> Self {
        Self {
            name: source.name().to_owned(),
            scheme: reader.scheme().clone(),
            graphs: GraphSet::new(reader.scheme().schema()),
            targets: None,
            smiles: Vec::new(),
            rows: Vec::new(),
            rejected: Vec::new(),
            header: reader.header().to_vec(),
            hints: reader.hints().clone(),
            records: Vec::new(),
            keys: Vec::new(),
            paper_scaffolds: OnceLock::new(),
        }
    }

    fn fill(&mut self, reader: Reader, keep_rows: bool) -> Result<()> {
        let mut reader = reader.with_progress(format!("reading {}", self.name));
        let keys = |molecule: &Molecule| keep_rows.then(|| [molecule.identity(), molecule.scaffold_group()]);
        loop {
            let chunk = reader.next_described(CHUNK, keys)?;
            if chunk.is_empty() {
                return Ok(());
            }
            for (read, keys) in chunk {
                let (row, line) = (self.rows.len() + self.rejected.len(), read.line);
                match read.graph {
                    Err(reason) => self.rejected.push(Rejected { row, line, reason }),
                    Ok(graph) => {
                        self.graphs.push(&graph)?;
                        self.rows.push(row);
                        if keep_rows {
                            self.records.push((line, read.cells.into()));
                            self.smiles.extend(read.smiles);
                            self.keys.extend(keys.flatten());
                        }
                    }
                }
            }
        }
    }

    fn report_rejected(&self) -> Result<()> {
        let (name, rejected) = (&self.name, self.rejected.len());
        match self.rejected.first() {
            None if self.is_empty() => Err(Error::data(name, "there are no rows below the header")),
            Some(Rejected { line, reason, .. }) if self.is_empty() => Err(Error::data(
                name,
                format!("none of its {rejected} rows can be read; on line {line}, {reason}"),
            )),
            None => Ok(()),
            Some(_) => {
                for Rejected { line, reason, .. } in self.rejected.iter().take(LISTED) {
                    note(format_args!("{name}:{line}: skipped: {reason}"));
                }
                let rest = if rejected > LISTED { "; `lemon inspect` lists them all" } else { "" };
                note(format_args!("{name}: skipped {rejected} of {} rows{rest}", rejected + self.len()));
                Ok(())
            }
        }
    }

    /// The graphs of each molecule that is listed more than once with different labels, and the first such task.
    pub fn conflicts(&self, targets: &Targets) -> Vec<(Vec<usize>, usize)> {
        let mut copies = IndexMap::<u64, Vec<usize>>::new();
        self.keys.iter().enumerate().for_each(|(graph, keys)| copies.entry(keys[0]).or_default().push(graph));
        let differs = |graphs: &[usize], task: usize| {
            !graphs
                .iter()
                .map(|&graph| targets.row(graph)[task])
                .filter(|&label| label != Label::Missing)
                .all_equal()
        };
        let conflict = |graphs: Vec<usize>| {
            let task = (0..targets.tasks().len()).find(|&task| differs(&graphs, task))?;
            Some((graphs, task))
        };
        copies.into_values().filter(|graphs| graphs.len() > 1).filter_map(conflict).collect()
    }

    fn report_conflicts(&self, targets: &Targets) {
        let conflicts = self.conflicts(targets);
        // The published sets are used as they are, so their known conflicts get the count alone.
        for (graphs, task) in conflicts.iter().take(if self.hints.benchmark { 0 } else { LISTED }) {
            let lines = graphs.iter().take(LISTED).map(|&graph| self.records[graph].0).join(", ");
            let task = &targets.tasks()[*task];
            let noun = if task.kind == TaskKind::Regression { "values" } else { "labels" };
            note(format_args!(
                "{}: lines {lines} are one molecule with conflicting {noun} of `{}`",
                self.name, task.name
            ));
        }
        if !conflicts.is_empty() {
            let count = conflicts.len();
            note(format_args!(
                "{}: duplicate molecules with conflicting labels: {count}; all rows are kept",
                self.name
            ));
        }
    }
}
