//! The tables of scores.

use itertools::Itertools;

use super::comparison::{BySeed, Comparison, grouped, on_dataset, summary};
use super::published::{Figure, PAPER, Published, same_name};
use super::table::{Field, Row, Table};
use crate::results::{Record, Scores};
use crate::statistics::{Summary, mean};

/// Fills a field that has no value.
pub(super) const ABSENT: &str = "-";

impl Comparison<'_> {
    /// The headline scores, then the paper's figures for LEMON and for the methods that were run.
    pub fn main_table(&self) -> Table {
        let rule = "No epoch or setting was chosen on test labels.";
        let mut table = self.score_table(self.title(), rule, |row| self.headline(row));
        let was_run = |method: &str| self.records.iter().any(|record| same_name(&record.cell.method, method));
        let rows = self.paper().flat_map(|published| published.rows(&self.datasets));
        for (method, figures) in rows.filter(|(method, _)| *method == "LEMON" || was_run(method)) {
            let mut row = self.published_row(method, &figures);
            row.fields.resize(table.header.len(), ABSENT.into());
            table.rows.push(row);
        }
        if table.rows.iter().any(|row| row.published) {
            table.note += &format!(
                " Published rows are not ranked; they come from {}, at its own settings.",
                PAPER.credit
            );
        }
        table
    }

    /// The scores under other rules, where the records have them.
    pub fn other_tables(&self) -> Vec<Table> {
        type Pick = fn(&Scores) -> Option<f64>;
        let rules: [(&str, &str, Pick); 3] = [
            ("validation", "Epochs and settings were chosen on these.", |scores| scores.validation),
            ("test at the last epoch", "Not the headline score.", |scores| scores.test_at_last_epoch),
            (
                "best on test",
                "Chosen on test labels, so too optimistic; only for comparison with papers that do so.",
                |scores| scores.best_on_test,
            ),
        ];
        let tables = rules.map(|(name, note, pick)| {
            self.score_table(format!("{}, {name}", self.title()), note, |row| self.other(row, pick))
        });
        tables.into_iter().filter(|table| !table.rows.is_empty()).collect()
    }

    pub fn difference_table(&self) -> Table {
        let decimals = self.decimals();
        let field = |difference: &Option<Summary>| {
            let Some(difference) = difference else { return Field::from(ABSENT) };
            let mean = format!("{:+.decimals$}", self.scaled(difference.mean));
            let Some([low, high]) = difference.interval().map(|ends| ends.map(|end| self.scaled(end))) else {
                return format!("{mean} (one seed)").into();
            };
            Field {
                text: format!("{mean} ({low:+.decimals$}, {high:+.decimals$})"),
                strong: difference.excludes_zero(),
            }
        };
        let rows = self.differences().into_iter().map(|difference| {
            [difference.name.into()].into_iter().chain(difference.columns.iter().map(field)).collect()
        });
        Table {
            title: format!("{}, paired differences", self.title()),
            note: "Mean difference over shared seeds, with its 95% t interval. Bold where the interval excludes zero; \
                   the rest may be noise. Intervals cover what varies with the seed, not other test sets, and are \
                   not widened for the number of comparisons."
                .into(),
            header: self.header("Pair"),
            rows: rows.collect(),
            prose: false,
        }
    }

    /// The grid points that won on validation.
    pub fn choice_table(&self) -> Table {
        let field = |row: &[&Record], dataset: &str| {
            let wins = on_dataset(row, dataset).filter_map(|record| {
                let choice = record.choice.as_ref()?;
                let point = record.cell.axes.iter().filter(|(axis, _)| choice.axes.contains(axis));
                Some((point.map(|(axis, value)| format!("{axis}={value}")).join(", "), choice.folds.len()))
            });
            let mut points = grouped(wins).into_iter().map(|(point, folds)| match folds.iter().sum() {
                0_usize => point,
                folds => format!("{point} (folds: {folds})"),
            });
            points.join("; ")
        };
        let rows = self.rows.iter().filter(|(_, row)| row.iter().any(|record| record.choice.is_some()));
        let rows = rows.map(|(name, row)| {
            [name.clone()]
                .into_iter()
                .chain(self.datasets.iter().map(|dataset| field(row, dataset)))
                .collect()
        });
        Table {
            title: format!("{}, settings chosen on validation", self.protocol),
            header: self.header("Method")[..=self.datasets.len()].to_vec(),
            rows: rows.collect(),
            prose: true,
            ..Table::default()
        }
    }

    /// All that the paper prints for this protocol on these data sets.
    pub fn published_tables(&self) -> Vec<Table> {
        let tables = self.paper().map(|published| Table {
            title: format!("{}: {}", published.title, self.unit()),
            note: format!(
                "{} of {}. Not measured here. Baselines are quoted there from their own papers, whose rules for \
                 choosing an epoch differ. Averages are recomputed over the columns shown.",
                published.source, PAPER.credit
            ),
            header: self.header("Method"),
            rows: published.rows(&self.datasets).map(|(method, figures)| self.published_row(method, &figures)).collect(),
            prose: false,
        });
        tables.filter(|table| !table.rows.is_empty()).collect()
    }

    pub fn header(&self, first: &str) -> Vec<String> {
        let average = self.has_average().then_some("Average");
        [first].into_iter().chain(self.datasets.iter().copied()).chain(average).map(String::from).collect()
    }

    fn paper(&self) -> impl Iterator<Item = &'static Published> {
        PAPER.tables.iter().filter(|table| (table.protocol, table.metric) == (self.protocol, self.metric))
    }

    fn published_row(&self, method: &str, figures: &[Option<Figure>]) -> Row {
        let texts = figures.iter().map(|figure| figure.map_or(ABSENT, |(text, _)| text).to_owned());
        // Printed figures often average to an exact half, which the paper rounds up.
        let average = average(figures.iter().map(|figure| Some((*figure)?.1 + 1e-12)));
        let average = self.has_average().then(|| self.number(average));
        Row {
            published: true,
            ..[format!("{method} (published)")].into_iter().chain(texts).chain(average).collect()
        }
    }

    fn number(&self, value: Option<f64>) -> String {
        value.map_or(ABSENT.into(), |value| format!("{:.*}", self.decimals(), self.scaled(value)))
    }

    fn score_table(&self, title: String, rule: &str, scores: impl Fn(&[&Record]) -> Vec<BySeed>) -> Table {
        let rows = self.rows.iter().map(|(name, row)| (name, scores(row).iter().map(summary).collect_vec()));
        let (names, rows): (Vec<_>, Vec<_>) = rows.filter(|(_, row)| row.iter().any(Option::is_some)).unzip();
        let seeds = rows.iter().flatten().flatten().map(|summary| summary.count).max().unwrap_or(0);
        let mut header = self.header("Method");
        let mut columns: Vec<Vec<Field>> = Vec::new();
        for dataset in 0..self.datasets.len() {
            let text = |row: &Vec<Option<Summary>>| {
                let Some(Summary { mean, sd, count }) = row[dataset] else { return ABSENT.to_owned() };
                let spread = sd.map_or(String::new(), |_| format!(" ± {}", self.number(sd)));
                self.number(Some(mean))
                    + &spread
                    + &if count < seeds { format!(" (n={count})") } else { String::new() }
            };
            columns.push(column(
                rows.iter().map(|row| (text(row), row[dataset].map(|s| self.metric.merit(s.mean)))),
            ));
        }
        let means = rows
            .iter()
            .map(|row| row.iter().map(|summary| Some(summary.as_ref()?.mean)).collect_vec())
            .collect_vec();
        if self.has_average() {
            let averages = means.iter().map(|row| average(row.iter().copied()));
            columns.push(column(averages.map(|average| (self.number(average), average))));
        }
        if self.datasets.len() > 1 && rows.len() > 1 {
            header.push("Average rank".into());
            let ranks = means.iter().map(|row| self.average_rank(row, &means));
            columns.push(column(
                ranks.map(|rank| (rank.map_or(ABSENT.into(), |r| format!("{r:.2}")), rank.map(|r| -r))),
            ));
        }
        let rows = names.iter().enumerate().map(|(row, name)| {
            [name.as_str().into()]
                .into_iter()
                .chain(columns.iter().map(|column| column[row].clone()))
                .collect()
        });
        let spread = if seeds > 1 {
            format!("Mean ± standard deviation over {seeds} seeds")
        } else {
            "One seed".into()
        };
        let direction = if self.metric.higher_is_better() { "higher" } else { "lower" };
        Table {
            title,
            note: format!("{spread}; {direction} is better. {rule}"),
            header,
            rows: rows.collect(),
            prose: false,
        }
    }

    /// Among the rows that have a score on every data set. Ties share the mean of their ranks.
    fn average_rank(&self, row: &[Option<f64>], rows: &[Vec<Option<f64>>]) -> Option<f64> {
        average(row.iter().enumerate().map(|(dataset, &own)| {
            let own = self.metric.merit(own?);
            let complete = rows.iter().filter(|row| row.iter().all(Option::is_some));
            let merits = complete.filter_map(|row| row[dataset]).map(|value| self.metric.merit(value));
            Some(
                0.5 + merits
                    .map(|merit| if merit == own { 0.5 } else { f64::from(merit > own) })
                    .sum::<f64>(),
            )
        }))
    }
}

/// The mean, unless a value is missing: an average over fewer sets would not be comparable.
fn average(values: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    mean(values.collect::<Option<Vec<_>>>()?)
}

/// Fields from `(text, merit)`, with the best of several in bold.
fn column(entries: impl Iterator<Item = (String, Option<f64>)>) -> Vec<Field> {
    let entries = entries.collect_vec();
    let merits = entries.iter().filter_map(|entry| entry.1).collect_vec();
    let best = merits.iter().copied().reduce(f64::max).filter(|_| merits.len() > 1);
    entries
        .into_iter()
        .map(|(text, merit)| Field { text, strong: merit.is_some() && merit == best })
        .collect()
}
