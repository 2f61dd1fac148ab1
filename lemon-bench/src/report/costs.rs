//! Parameter counts and times.

use indexmap::IndexMap;
use itertools::{Itertools, MinMaxResult};
use maud::Markup;

use super::comparison::{Comparison, grouped};
use super::plot::{Bar, Chart};
use super::scores::ABSENT;
use super::table::Table;
use crate::results::{Outcome, Record};
use crate::statistics::{Summary, mean};

impl Comparison<'_> {
    pub fn cost_table(&self) -> Table {
        let rows = self.rows.iter().map(|(name, row)| {
            let time = |seconds: fn(&Record) -> f64| duration(mean(row.iter().map(|record| seconds(record))));
            let times = [time(|record| record.pretraining_seconds), time(|record| record.evaluation_seconds)];
            [name.clone(), parameters(row)].into_iter().chain(times).collect()
        });
        Table {
            title: format!("{}, cost", self.protocol),
            note:
                "Mean time for one data set and seed. Pre-training counts in full even where cells share it."
                    .into(),
            header: ["Method", "Parameters", "Pre-training", "Evaluation"].map(String::from).into(),
            rows: rows.collect(),
            prose: false,
        }
    }
}

/// The cells that only pre-trained on one corpus.
pub(super) struct Pretraining<'a> {
    corpus: &'a str,
    pub rows: IndexMap<String, Vec<&'a Record>>,
}

impl<'a> Pretraining<'a> {
    pub fn all(records: &'a [Record]) -> Vec<Self> {
        let pretrained = records.iter().filter(|record| record.outcome == Outcome::Pretrained);
        let corpora = grouped(pretrained.map(|record| (record.cell.dataset.as_str(), record))).into_iter();
        let rows = |records: Vec<&'a Record>| {
            grouped(records.into_iter().map(|record| (record.cell.variant(&[]), record)))
        };
        corpora.map(|(corpus, records)| Self { corpus, rows: rows(records) }).collect()
    }

    pub fn title(&self) -> String {
        format!("Pre-training on {}", self.corpus)
    }

    pub fn table(&self) -> Table {
        let first = self.times().next().map_or(0.0, |time| time.mean);
        let rows = self.rows.iter().zip(self.times()).map(|((name, row), time)| {
            let epochs = row.iter().flat_map(|record| record.curves.pretraining.values()).map(Vec::len).max();
            let spread = time.sd.map_or(String::new(), |_| format!(" ± {}", duration(time.sd)));
            let fields = [
                name.clone(),
                parameters(row),
                epochs.map_or(ABSENT.into(), |epochs| epochs.to_string()),
                duration(Some(time.mean)) + &spread,
                duration(epochs.map(|epochs| time.mean / epochs.max(1) as f64)),
                if first > 0.0 { format!("{:.2}", time.mean / first) } else { ABSENT.into() },
            ];
            fields.into_iter().collect()
        });
        Table {
            title: format!("{}: time", self.title()),
            note: "Wall-clock time, as mean ± standard deviation where there are several seeds.".into(),
            header: ["Method", "Parameters", "Epochs", "Time", "Per epoch", "Relative to the first"]
                .map(String::from)
                .into(),
            rows: rows.collect(),
            prose: false,
        }
    }

    pub fn chart(&self) -> Markup {
        let bar = |(name, time): (&String, Summary)| Bar {
            name: name.clone(),
            value: time.mean,
            interval: time.interval(),
            unsure: false,
        };
        Chart::new("Time", "seconds", "").bars(&self.rows.keys().zip(self.times()).map(bar).collect_vec())
    }

    fn times(&self) -> impl Iterator<Item = Summary> {
        self.rows.values().filter_map(|row| Summary::of(row.iter().map(|record| record.pretraining_seconds)))
    }
}

/// The count, or its range where the input layer differs between data sets.
fn parameters(records: &[&Record]) -> String {
    let separated =
        |count: usize| count.to_string().as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",");
    match records.iter().filter_map(|record| record.parameters).unique().minmax() {
        MinMaxResult::NoElements => ABSENT.into(),
        MinMaxResult::OneElement(count) => separated(count),
        MinMaxResult::MinMax(fewest, most) => format!("{} to {}", separated(fewest), separated(most)),
    }
}

fn duration(seconds: Option<f64>) -> String {
    match seconds {
        None | Some(0.0) => ABSENT.into(),
        Some(seconds @ ..10.0) => format!("{seconds:.2} s"),
        Some(seconds @ ..600.0) => format!("{seconds:.1} s"),
        Some(seconds @ ..7200.0) => format!("{:.1} min", seconds / 60.0),
        Some(seconds) => format!("{:.1} h", seconds / 3600.0),
    }
}
