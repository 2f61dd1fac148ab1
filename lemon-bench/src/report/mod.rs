//! Tables and charts from a run's [records](crate::results), and nothing else.

mod comparison;
mod costs;
mod figures;
pub mod page;
pub mod plot;
mod published;
mod scores;
pub mod table;
#[cfg(test)]
mod tests;
mod tsne;

use std::path::{Path, PathBuf};

use itertools::{Itertools, chain};
use lemon_core::{Error, Result, files};
use maud::{Markup, html};

use self::comparison::{Comparison, grouped};
use self::costs::Pretraining;
use self::table::Table;
use crate::results::{self, Record};

/// The files that [`Report::write`] makes.
pub const FILES: [&str; 3] = ["report.md", "report.tex", "report.html"];

/// The report on some records. Rows and columns keep the order in which they first appear.
pub struct Report<'a> {
    records: &'a [Record],
    comparisons: Vec<Comparison<'a>>,
    pretrainings: Vec<Pretraining<'a>>,
}

impl<'a> Report<'a> {
    /// Sorts the records into one comparison for each protocol and metric.
    pub fn new(records: &'a [Record]) -> Self {
        Self { records, comparisons: Comparison::all(records), pretrainings: Pretraining::all(records) }
    }

    /// Markdown for a terminal: the headline scores, their paired differences and any failures.
    pub fn summary(&self) -> String {
        let scores = self.comparisons.iter().flat_map(|each| [each.main_table(), each.difference_table()]);
        let tables = chain!(scores, self.pretrainings.iter().map(Pretraining::table), [self.failures()]);
        render(tables, Table::markdown)
    }

    /// Every table as Markdown.
    pub fn markdown(&self) -> String {
        render(chain!(self.tables(), [self.failures()]), Table::markdown)
    }

    /// Every table of figures as LaTeX, to `\input` in a document.
    pub fn latex(&self) -> String {
        format!("% Needs \\usepackage{{booktabs,graphicx}}\n\n{}", render(self.tables(), Table::latex))
    }

    /// Every table and chart as one page. It runs t-SNE, which takes seconds per sample.
    pub fn html(&self, title: &str) -> String {
        let failures = self.failures();
        let body = html! {
            @if !failures.rows.is_empty() { (failures.html()) }
            @for comparison in &self.comparisons { (section(comparison)) }
            @for pretraining in &self.pretrainings { section {
                h2 { (pretraining.title()) }
                (pretraining.table().html())
                (charts(
                    "Time and losses",
                    "Whiskers are 95% intervals and bands one standard deviation over seeds.",
                    &chain!([pretraining.chart()], figures::pretraining_charts(&pretraining.rows)).collect_vec(),
                ))
            } }
        };
        let failed = self.records.iter().filter_map(Record::error).count();
        page::page(
            title,
            &format!("Cells finished: {}. Failed: {failed}.", self.records.len() - failed),
            &body,
        )
    }

    /// Writes `report.md`, `report.tex` and `report.html` into `folder`, and returns their paths.
    pub fn write(&self, folder: &Path) -> Result<[PathBuf; 3]> {
        if self.records.is_empty() {
            return Err(Error::data(folder.join(results::JSON_FILE).display(), "no cell has finished yet"));
        }
        let paths = FILES.map(|name| folder.join(name));
        files::write(&paths[0], self.markdown())?;
        files::write(&paths[1], self.latex())?;
        let folder = folder.canonicalize().map_err(Error::io(folder))?;
        files::write(&paths[2], self.html(&folder.file_name().unwrap_or_default().to_string_lossy()))?;
        Ok(paths)
    }

    fn tables(&self) -> impl Iterator<Item = Table> {
        let measured = self.comparisons.iter().flat_map(|each| {
            chain!(
                [each.main_table(), each.difference_table(), each.choice_table(), each.cost_table()],
                each.other_tables()
            )
        });
        let published = self.comparisons.iter().flat_map(Comparison::published_tables);
        chain!(measured, self.pretrainings.iter().map(Pretraining::table), published)
    }

    fn failures(&self) -> Table {
        let failed = self.records.iter().filter_map(|record| {
            Some(((record.cell.variant(&[]), &record.cell.dataset, record.error()?), record.cell.seed))
        });
        let rows = grouped(failed).into_iter().map(|((method, dataset, error), seeds)| {
            [method, dataset.clone(), seeds.iter().join(", "), error.to_owned()].into_iter().collect()
        });
        Table {
            title: "Failed cells".into(),
            note: "These are left out of every score.".into(),
            header: ["Method", "Data set", "Seeds", "Error"].map(String::from).into(),
            rows: rows.collect(),
            prose: true,
        }
    }
}

fn render(tables: impl IntoIterator<Item = Table>, format: fn(&Table) -> String) -> String {
    tables.into_iter().filter(|table| !table.rows.is_empty()).map(|table| format(&table)).join("\n")
}

fn section(comparison: &Comparison) -> Markup {
    const BANDS: &str = "Means over seeds, with bands of one standard deviation.";
    let tables =
        |tables: &[Table]| html! { @for table in tables { @if !table.rows.is_empty() { (table.html()) } } };
    let folded = |summary: &str, folded: &[Table]| {
        html! { @if !folded.is_empty() { details { summary { (summary) } (tables(folded)) } } }
    };
    html! { section {
        h2 { (comparison.title()) }
        (tables(&[Table { title: "Test scores".into(), ..comparison.main_table() }]))
        (charts(
            "Paired differences",
            "Whiskers are 95% intervals over seeds. A grey bar may be noise: it has one seed, or its interval includes zero.",
            &comparison.difference_charts(),
        ))
        (tables(&[comparison.choice_table(), comparison.cost_table()]))
        (folded("Paired differences in figures", &[comparison.difference_table()].into_iter().filter(|table| !table.rows.is_empty()).collect_vec()))
        (folded("Validation scores, and test scores under other rules", &comparison.other_tables()))
        (folded("All published figures", &comparison.published_tables()))
        (charts("Sensitivity", &format!("{BANDS} Nothing was chosen on these."), &comparison.sensitivity_charts()))
        (charts("Pre-training losses", BANDS, &figures::pretraining_charts(&comparison.rows)))
        (charts("Fine-tuning losses", BANDS, &comparison.finetuning_charts()))
        (charts("Validation curves", BANDS, &comparison.validation_charts()))
        (charts(
            "Embeddings",
            "t-SNE of one seed. Neighbours are meaningful; sizes of clusters and gaps between them are not.",
            &comparison.embedding_charts(),
        ))
    } }
}

fn charts(heading: &str, note: &str, charts: &[Markup]) -> Markup {
    html! { @if !charts.is_empty() { h3 { (heading) } (page::gallery(charts)) p .note { (note) } } }
}
