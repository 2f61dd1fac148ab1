//! A table of plain text, and its three renderings.

use itertools::Itertools;
use maud::{Markup, html};

use crate::escape;

/// A titled table whose first column names its rows. All text is escaped when it is rendered.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    /// What it shows.
    pub title: String,
    /// How to read it.
    pub note: String,
    /// The names of the columns.
    pub header: Vec<String>,
    /// The rows, each with a field per column.
    pub rows: Vec<Row>,
    /// Whether the fields are sentences, set flush left, and not numbers.
    pub prose: bool,
}

/// One row of a [`Table`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    /// Its fields.
    pub fields: Vec<Field>,
    /// Whether its figures are quoted from a paper, which sets it apart from the measured rows.
    pub published: bool,
}

/// One field of a [`Row`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Field {
    /// Its text.
    pub text: String,
    /// Whether it is set in bold.
    pub strong: bool,
}

impl<T: Into<String>> From<T> for Field {
    fn from(text: T) -> Self {
        Self { text: text.into(), strong: false }
    }
}

impl<T: Into<Field>> FromIterator<T> for Row {
    fn from_iter<I: IntoIterator<Item = T>>(fields: I) -> Self {
        Self { fields: fields.into_iter().map(Into::into).collect(), published: false }
    }
}

impl Table {
    /// A heading, a table padded to read well in a terminal, and the note.
    pub fn markdown(&self) -> String {
        let field = |field: &Field| match escape::markdown(&field.text) {
            text if field.strong => format!("**{text}**"),
            text => text,
        };
        let header = self.header.iter().map(|name| escape::markdown(name)).collect_vec();
        let rows = self.rows.iter().map(|row| row.fields.iter().map(field).collect_vec()).collect_vec();
        let width = |column: usize| {
            let texts = rows.iter().chain([&header]).filter_map(|row| row.get(column));
            texts.map(|text| text.chars().count()).max().unwrap_or(0).clamp(3, 80)
        };
        let columns =
            (0..header.len()).map(|column| (width(column), self.is_flush_left(column))).collect_vec();
        let line = |texts: &Vec<String>| {
            let mut padded = texts.iter().zip(&columns).map(|(text, &(width, left))| match left {
                true => format!("{text:<width$}"),
                false => format!("{text:>width$}"),
            });
            format!("| {} |\n", padded.join(" | "))
        };
        let rule = columns
            .iter()
            .map(|&(width, left)| "-".repeat(width - 1) + if left { "-" } else { ":" })
            .collect();
        let body: String = [&header, &rule].into_iter().chain(&rows).map(line).collect();
        let note = if self.note.is_empty() {
            String::new()
        } else {
            format!("\n{}\n", escape::markdown(&self.note))
        };
        format!("### {}\n\n{body}{note}", escape::markdown(&self.title))
    }

    /// A `table` environment that needs the packages `booktabs` and `graphicx`.
    pub fn latex(&self) -> String {
        let field = |field: &Field| match escape::latex(&field.text) {
            text if field.strong => format!("\\textbf{{{text}}}"),
            text => text,
        };
        let mut body = String::new();
        for (_, rows) in &self.rows.iter().chunk_by(|row| row.published) {
            body += "\\midrule\n";
            body.extend(rows.map(|row| row.fields.iter().map(field).join(" & ") + " \\\\\n"));
        }
        let columns: String =
            (0..self.header.len()).map(|at| if self.is_flush_left(at) { 'l' } else { 'r' }).collect();
        format!(
            "\\begin{{table}}[htbp]\n\\centering\n\\caption{{{}. {}}}\n\
             \\resizebox{{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}}{{!}}{{%\n\
             \\begin{{tabular}}{{{columns}}}\n\\toprule\n{} \\\\\n{body}\\bottomrule\n\\end{{tabular}}}}\n\\end{{table}}\n",
            escape::latex(&self.title),
            escape::latex(&self.note),
            self.header.iter().map(|name| escape::latex(name)).join(" & "),
        )
    }

    /// A heading, the table and the note, for [`page`](super::page::page).
    pub fn html(&self) -> Markup {
        html! {
            h3 { (self.title) }
            .scroll { table .prose[self.prose] {
                thead { tr { @for name in &self.header { th scope="col" { (name) } } } }
                tbody { @for row in &self.rows {
                    tr .published[row.published] { @for field in &row.fields {
                        td .strong[field.strong] { (field.text) }
                    } }
                } }
            } }
            @if !self.note.is_empty() { p .note { (self.note) } }
        }
    }

    fn is_flush_left(&self, column: usize) -> bool {
        self.prose || column == 0
    }
}
