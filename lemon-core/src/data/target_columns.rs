//! Chooses the columns to predict.

use csv::StringRecord;
use itertools::Itertools;
use rayon::prelude::*;

use super::formats::{UNSAVED_FORMULAS, find_column};
use super::labels::{self, Fault, SplitPart};
use super::numbers::is_measurement;
use super::words::{is_chosen, is_missing};
use super::{Hints, Label, ReadOptions, Targets, Task, TaskHint, TaskKind};
use crate::progress::note;
use crate::{Error, Result};

/// Words that mark a heading as an identifier's when they start or end it.
const IDENTIFIERS: [&str; 19] = [
    "id",
    "ids",
    "identifier",
    "name",
    "names",
    "title",
    "index",
    "idx",
    "row",
    "key",
    "cid",
    "sid",
    "cas",
    "chemblid",
    "molregno",
    "inchikey",
    "unnamed",
    "batch",
    "lot",
];
/// Headings that are an identifier's only when they stand alone or last: `num` is, `num rings` is not.
const COUNTERS: [&str; 7] = ["no", "nr", "num", "number", "compound", "molecule", "entry"];

/// The ratio of the largest value to the smallest from which a logarithm is suggested.
const WIDE_RANGE: f32 = 1000.0;

/// The cells of the rows that gave a graph, each row with its line.
pub(super) struct Sheet<'a> {
    pub name: &'a str,
    pub header: &'a [String],
    pub records: &'a [(usize, StringRecord)],
    pub text_column: usize,
    pub semicolons: bool,
    pub unsaved_formulas: &'a [usize],
}

impl Hints {
    /// The columns of a named set's own targets. It is an error if `header` is not that set's.
    pub(super) fn target_columns(
        &self,
        name: &str,
        header: &[String],
        text_column: usize,
    ) -> Result<Vec<usize>> {
        let Some(published) = self.all_targets else { return find_columns(name, header, &self.targets) };
        let columns = (0..header.len())
            .filter(|&column| column != text_column && header[column] != "mol_id")
            .collect_vec();
        if columns.len() != published {
            let found = columns.len();
            return Err(Error::data(
                name,
                format!("this copy has {found} tasks, but the published set has {published}"),
            ));
        }
        Ok(columns)
    }
}

fn find_columns(name: &str, header: &[String], wanted: &[String]) -> Result<Vec<usize>> {
    wanted.iter().map(|wanted| find_column(name, header, wanted)).collect()
}

impl Sheet<'_> {
    pub fn targets(&self, options: &ReadOptions, hints: &Hints) -> Result<Targets> {
        let others = (0..self.header.len()).filter(|&column| column != self.text_column);
        let usual = hints.target_columns(self.name, self.header, self.text_column)?;
        let columns = match (&options.targets[..], &usual[..]) {
            ([], []) => vec![self.only_candidate(others)?],
            ([], _) => usual.clone(),
            (chosen, _) => find_columns(self.name, self.header, chosen)?.into_iter().unique().collect(),
        };
        let hint = |column: usize| options.task.or(hints.task.filter(|_| usual.contains(&column)));
        let read: Vec<_> =
            columns.par_iter().map(|&column| self.read(column, hint(column), &options.positive)).collect();
        let (tasks, labels): (Vec<Task>, Vec<Vec<Label>>) =
            read.into_iter().process_results(|read| read.unzip())?;
        self.check_positive(&tasks, &options.positive)?;
        self.announce(&tasks, &labels);
        self.suggest_logarithm(&tasks, &labels);
        let rows = (0..self.records.len()).flat_map(|row| labels.iter().map(move |column| column[row]));
        Targets::new(tasks, rows.collect())
    }

    fn cells(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.records.iter().map(move |(_, cells)| &cells[column])
    }

    fn read(&self, column: usize, hint: Option<TaskHint>, positive: &[String]) -> Result<(Task, Vec<Label>)> {
        let name = self.header[column].clone();
        if self.unsaved_formulas.contains(&column) {
            return Err(Error::data(self.name, format!("the column `{name}` {UNSAVED_FORMULAS}")));
        }
        // Databases such as ChEMBL keep the `>` of a censored value in the column before it.
        let relations = column.checked_sub(1).filter(|&before| self.holds_relations(before));
        let joined = relations.map(|before| {
            let join = |(sign, value): (&str, &str)| match relation(sign) {
                Some(sign) if is_measurement(value) && !value.starts_with(['<', '>', '=']) => {
                    format!("{sign}{value}")
                }
                _ => value.to_owned(),
            };
            self.cells(before).zip(self.cells(column)).map(join).collect_vec()
        });
        let cells = joined
            .as_ref()
            .map_or_else(|| self.cells(column).collect_vec(), |own| own.iter().map(|cell| &**cell).collect());
        let (kind, labels) =
            labels::read(&cells, hint, positive, self.semicolons).map_err(|Fault(row, message)| {
                let place =
                    row.map_or(self.name.to_owned(), |row| format!("{}:{}", self.name, self.records[row].0));
                Error::data(place, format!("in the column `{name}`, {message}"))
            })?;
        Ok((Task { name, kind }, labels))
    }

    /// A word that sets nothing is a slip, and would leave the wrong class positive.
    fn check_positive(&self, tasks: &[Task], positive: &[String]) -> Result<()> {
        let pairs = tasks.iter().filter_map(|task| match &task.kind {
            TaskKind::Binary(pair) => Some(pair),
            _ => None,
        });
        let classes = pairs.flatten().unique().collect_vec();
        let is_unused =
            |word: &&String| !classes.iter().any(|class| is_chosen(class, std::slice::from_ref(word)));
        let Some(word) = positive.iter().find(is_unused) else { return Ok(()) };
        let cause = match classes[..] {
            [] => "no target has exactly two classes".to_owned(),
            _ => format!("the classes are `{}`", classes.iter().join("`, `")),
        };
        Err(Error::data(self.name, format!("--positive names `{word}`, but {cause}")))
    }

    fn suggest_logarithm(&self, tasks: &[Task], labels: &[Vec<Label>]) {
        for (task, labels) in tasks.iter().zip(labels).filter(|(task, _)| task.kind == TaskKind::Regression) {
            if let Some((least, most)) =
                labels.iter().filter_map(|label| label.number()).minmax().into_option()
                && least > 0.0
                && most >= WIDE_RANGE * least
            {
                note(format_args!(
                    "{}: `{}` runs from {least} to {most}, so its largest values will rule the fit; consider \
                     training on its logarithm, such as pIC50 for IC50",
                    self.name, task.name
                ));
            }
        }
    }

    fn holds_relations(&self, column: usize) -> bool {
        let mut known = self.cells(column).filter(|cell| !is_missing(cell)).peekable();
        known.peek().is_some() && known.all(|cell| relation(cell).is_some())
    }

    fn only_candidate(&self, columns: impl Iterator<Item = usize> + Clone) -> Result<usize> {
        let list = |columns: &[usize]| {
            let more = if columns.len() > 30 { ", ..." } else { "" };
            columns.iter().take(30).map(|&column| format!("`{}`", self.header[column])).join(", ") + more
        };
        let message = match (
            &columns.clone().filter(|&column| self.can_be_target(column)).collect_vec()[..],
            columns.collect_vec(),
        ) {
            (&[column], _) => return Ok(column),
            ([], all) if all.is_empty() => "there is no column to predict beside the molecules".to_owned(),
            ([], all) => {
                format!("no column looks like one to predict; choose among {} with --target", list(&all))
            }
            (several, _) => {
                format!("choose what to predict with --target; the candidates are {}", list(several))
            }
        };
        Err(Error::data(self.name, message))
    }

    fn can_be_target(&self, column: usize) -> bool {
        // It only looks empty, and passing it over would make another column the target.
        if self.unsaved_formulas.contains(&column) {
            return !names_identifier(&self.header[column]);
        }
        let known = self.cells(column).filter(|cell| !is_missing(cell)).collect_vec();
        let distinct = known.iter().unique().count();
        let serials: Option<Vec<i64>> = known.iter().map(|cell| cell.parse().ok()).collect();
        let is_serial = distinct == known.len()
            && serials
                .is_some_and(|serials| serials.len() >= 20 || serials.len() >= 3 && serials.is_sorted());
        let is_text = 2 * known.iter().filter(|cell| is_measurement(cell)).count() < known.len();
        let is_free_text = is_text && distinct > 2.max(known.len() / 2);
        let is_split = known.iter().all(|cell| SplitPart::named(cell).is_some());
        let is_constant = distinct < 2 && self.records.len() > 2;
        !(names_identifier(&self.header[column])
            || is_serial
            || is_free_text
            || is_split
            || is_constant
            || self.holds_relations(column))
    }

    fn announce(&self, tasks: &[Task], labels: &[Vec<Label>]) {
        if tasks.len() > 5 {
            let numeric = tasks.iter().filter(|task| task.kind == TaskKind::Regression).count();
            let (name, all) = (self.name, tasks.len());
            return note(format_args!(
                "{name}: {all} targets: {} classification, {numeric} regression",
                all - numeric
            ));
        }
        for (task, labels) in tasks.iter().zip(labels) {
            let count = |wanted: fn(&Label) -> bool| labels.iter().filter(|label| wanted(label)).count();
            let kind = match &task.kind {
                TaskKind::Binary([_, positive]) => {
                    format!(
                        "binary, with {} positive (`{positive}`)",
                        count(|label| *label == Label::Exact(1.0))
                    )
                }
                TaskKind::MultiClass(classes) => format!("multi-class ({})", classes.iter().join(", ")),
                TaskKind::Regression => {
                    match count(|label| matches!(label, Label::AtLeast(_) | Label::AtMost(_))) {
                        0 => "regression".to_owned(),
                        bounds => format!("regression, with {bounds} censored"),
                    }
                }
            };
            let known = count(|label| *label != Label::Missing);
            note(format_args!(
                "{}: `{}` is {kind}; {known} of {} rows have a value",
                self.name,
                task.name,
                labels.len()
            ));
        }
    }
}

fn relation(cell: &str) -> Option<&str> {
    match cell.trim_matches('\'') {
        "~" => Some("="),
        sign @ ("=" | "<" | ">" | "<=" | ">=" | "<<" | ">>" | "≤" | "≥") => Some(sign),
        _ => None,
    }
}

fn names_identifier(heading: &str) -> bool {
    let lower = heading.to_lowercase();
    let words = lower
        .split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect_vec();
    let (Some(first), Some(last)) = (words.first(), words.last()) else { return true };
    IDENTIFIERS.contains(first)
        || IDENTIFIERS.contains(last)
        || COUNTERS.contains(last)
        || heading.ends_with("ID") && heading != heading.to_uppercase()
}
