use itertools::Itertools;
use rayon::prelude::*;

use super::formats::{self, Contents, Position, Record, Table};
use super::{FeatureScheme, Hints, ReadOptions, Source};
use crate::chem::{self, Molecule, MoleculeFeatures};
use crate::graph::Graph;
use crate::progress::Progress;
use crate::{Error, Result};

/// One row of the input, readable or not.
#[derive(Clone, Debug)]
pub struct Row {
    /// The line it starts on, from 1. In a TUDataset, the graph's number.
    pub line: usize,
    /// The input's cells without their padding, one per column of [`Reader::header`].
    pub cells: Vec<String>,
    /// What names it: the SMILES as given, or the graph's number.
    pub text: String,
    /// The SMILES that the graph was made from, which differs from `text` if salts are stripped.
    pub smiles: Option<String>,
    /// Its graph, or why it has none.
    pub graph: Result<Graph, String>,
}

/// Reads a data set a chunk of rows at a time. Text files take the same memory however long they are.
pub struct Reader {
    name: String,
    scheme: FeatureScheme,
    header: Vec<String>,
    hints: Hints,
    rows: Rows,
    strict: bool,
    count: usize,
    position: Position,
    progress: Option<(Progress, u64)>,
}

enum Rows {
    Molecules { table: Table, features: MoleculeFeatures, strip_salts: bool },
    Graphs(std::vec::IntoIter<(Vec<String>, Result<Graph, String>)>),
}

impl Reader {
    /// Opens `source` and finds its columns.
    pub fn open(source: &Source, options: &ReadOptions) -> Result<Self> {
        let name = source.name().to_owned();
        let (contents, mut position) = formats::open(source, options)?;
        let (scheme, header, hints, rows) = match contents {
            Contents::Graphs(set) => {
                position.total = Some(set.rows.len() as u64);
                let hints = Hints { rows: source.hints().rows.clone(), ..set.hints };
                (set.scheme, set.header, hints, Rows::Graphs(set.rows.into_iter()))
            }
            Contents::Molecules(table) => {
                let (features, strip_salts) = match &options.scheme {
                    None => (options.features, options.strip_salts),
                    Some(FeatureScheme::Molecules { features, strip_salts }) => (*features, *strip_salts),
                    Some(other) => {
                        return Err(Error::data(
                            name,
                            format!("these are molecules, but the model reads {other}"),
                        ));
                    }
                };
                source.hints().target_columns(&name, &table.header, table.smiles_column)?;
                let (scheme, header) =
                    (FeatureScheme::Molecules { features, strip_salts }, table.header.clone());
                (scheme, header, source.hints().clone(), Rows::Molecules { table, features, strip_salts })
            }
        };
        Ok(Self {
            name,
            scheme,
            header,
            hints,
            rows,
            strict: options.strict,
            count: 0,
            position,
            progress: None,
        })
    }

    /// Shows a progress bar under `label` while the rows are read.
    #[must_use]
    pub fn with_progress(mut self, label: impl Into<String>) -> Self {
        self.progress = Some((Progress::new(label, self.position.total), 0));
        self
    }

    /// How rows become graphs.
    pub fn scheme(&self) -> &FeatureScheme {
        &self.scheme
    }

    /// The names of the input's columns.
    pub fn header(&self) -> &[String] {
        &self.header
    }

    /// The index in the header of the column called `name`, in any letter case.
    pub fn column(&self, name: &str) -> Result<usize> {
        formats::find_column(&self.name, &self.header, name)
    }

    /// The column that [`Row::text`] comes from.
    pub fn text_column(&self) -> usize {
        if let Rows::Molecules { table, .. } = &self.rows { table.smiles_column } else { 0 }
    }

    /// The next rows, at most `max_rows` and parsed in parallel. None are left when it is empty.
    ///
    /// With [`ReadOptions::strict`], an unreadable row is an error.
    pub fn next_chunk(&mut self, max_rows: usize) -> Result<Vec<Row>> {
        Ok(self.next_described(max_rows, |_| ())?.into_iter().map(|(row, _)| row).collect())
    }

    /// Reads to the end without making graphs, and returns the number of rows.
    pub fn count_rows(mut self) -> Result<usize> {
        self.count += match &mut self.rows {
            Rows::Molecules { table, .. } => table.records.by_ref().process_results(|rows| rows.count())?,
            Rows::Graphs(graphs) => graphs.len(),
        };
        self.check_count().map(|()| self.count)
    }

    pub(super) fn hints(&self) -> &Hints {
        &self.hints
    }

    pub(super) fn has_semicolons(&self) -> bool {
        matches!(&self.rows, Rows::Molecules { table, .. } if table.semicolons)
    }

    pub(super) fn unsaved_formulas(&self) -> Vec<usize> {
        if let Rows::Molecules { table, .. } = &self.rows {
            table.unsaved_formulas.clone()
        } else {
            Vec::new()
        }
    }

    /// Like [`next_chunk`](Self::next_chunk), with what `describe` makes of each molecule.
    pub fn next_described<T: Send>(
        &mut self,
        max_rows: usize,
        describe: impl Fn(&Molecule) -> T + Sync,
    ) -> Result<Vec<(Row, Option<T>)>> {
        let rows: Vec<(Row, Option<T>)> = match &mut self.rows {
            Rows::Molecules { table, features, strip_salts } => {
                let records: Vec<Record> = table.records.by_ref().take(max_rows).try_collect()?;
                let (columns, column) = (table.header.len(), table.smiles_column);
                let row = |record| {
                    let (row, molecule) = molecule_row(record, columns, column, *features, *strip_salts);
                    (row, molecule.as_ref().map(&describe))
                };
                records.into_par_iter().map(row).collect()
            }
            Rows::Graphs(graphs) => {
                let row = |((cells, graph), line): ((Vec<String>, _), usize)| {
                    (Row { line, text: cells[0].clone(), cells, smiles: None, graph }, None)
                };
                graphs.by_ref().take(max_rows).zip(self.count + 1..).map(row).collect()
            }
        };
        self.count += rows.len();
        if rows.len() < max_rows {
            self.check_count()?;
        }
        if self.strict
            && let Some((Row { line, graph: Err(reason), .. }, _)) =
                rows.iter().find(|(row, _)| row.graph.is_err())
        {
            return Err(Error::data(format!("{}:{line}", self.name), reason));
        }
        if let Some((bar, shown)) = &mut self.progress {
            let by_bytes = self.position.total.is_some() && matches!(self.rows, Rows::Molecules { .. });
            let done = if by_bytes { self.position.read() } else { self.count as u64 };
            bar.advance(done - std::mem::replace(shown, done));
        }
        Ok(rows)
    }

    fn check_count(&self) -> Result<()> {
        match self.hints.rows[..] {
            [published, ..] if !self.hints.rows.contains(&self.count) => Err(Error::data(
                &self.name,
                format!(
                    "this copy has {} rows, but the published set has {published}; replace it, or give its path \
                     to read it as it is",
                    self.count
                ),
            )),
            _ => Ok(()),
        }
    }
}

fn molecule_row(
    record: Record,
    columns: usize,
    column: usize,
    features: MoleculeFeatures,
    strip_salts: bool,
) -> (Row, Option<Molecule>) {
    let width = record.width();
    let Record { line, mut cells, molblock } = record;
    cells.resize(columns, String::new());
    let read = || {
        if width > columns {
            return Err(format!(
                "the row has {width} cells, but the header has {columns}; is a comma in a name or a number unquoted?"
            ));
        }
        if let Some(molblock) = molblock {
            cells[column] = chem::smiles_of_molblock(&molblock)?;
        }
        let smiles =
            if strip_salts { chem::strip_salts(&cells[column])?.into() } else { cells[column].clone() };
        Ok((Molecule::parse(&smiles, features)?, smiles))
    };
    let (graph, (molecule, smiles)) = match read() {
        Ok((molecule, smiles)) => (Ok(molecule.graph()), (Some(molecule), Some(smiles))),
        Err(reason) => (Err(reason), (None, None)),
    };
    (Row { line, text: cells[column].clone(), cells, smiles, graph }, molecule)
}
