//! The charts of a comparison.

use indexmap::IndexMap;
use itertools::Itertools;
use maud::Markup;
use rayon::prelude::*;

use super::comparison::{Comparison, grouped, on_dataset};
use super::plot::{Bar, Chart, Series};
use super::tsne;
use crate::results::{Curves, Record};
use crate::statistics::Summary;

impl Comparison<'_> {
    pub fn difference_charts(&self) -> Vec<Markup> {
        let names = self.header("");
        let charts = self.differences().into_iter().map(|difference| {
            let bars = names[1..].iter().zip(difference.columns).filter_map(|(name, summary)| {
                let interval = summary?.interval().map(|ends| ends.map(|end| self.scaled(end)));
                let unsure = !summary?.excludes_zero();
                Some(Bar { name: name.clone(), value: self.scaled(summary?.mean), interval, unsure })
            });
            Chart::new(difference.name, format!("difference in {}", self.unit()), "")
                .bars(&bars.collect_vec())
        });
        charts.collect()
    }

    /// For each axis and data set, the test score along the axis, a line per point of the other axes.
    pub fn sensitivity_charts(&self) -> Vec<Markup> {
        let mut charts = Vec::new();
        for (axis, values) in grouped(self.records.iter().flat_map(|record| &record.cell.axes)) {
            let mut values = values.into_iter().unique().cloned().collect_vec();
            if values.iter().all(|value| value.parse::<f64>().is_ok()) {
                let number = |value: &String| value.parse::<f64>().unwrap_or_default();
                values.sort_by(|a, b| number(a).total_cmp(&number(b)));
            }
            let swept = self.records.iter().copied().filter(|record| record.cell.axes.contains_key(axis));
            let lines =
                grouped(swept.map(|record| (record.cell.variant(std::slice::from_ref(axis)), record)));
            for dataset in self.datasets.iter().filter(|_| values.len() > 1) {
                let line = |(name, records): (&String, &Vec<&Record>)| {
                    let points = values.iter().zip(0..).filter_map(|(value, x)| {
                        let here =
                            on_dataset(records, dataset).filter(|record| record.cell.axes[axis] == *value);
                        Some((
                            x,
                            Summary::of(
                                here.filter_map(Record::scores).map(|scores| self.scaled(scores.test)),
                            )?,
                        ))
                    });
                    series(name.clone(), points)
                };
                let chart = Chart::new(format!("{axis} on {dataset}"), axis, format!("test {}", self.unit()));
                charts.push(
                    Chart { x_names: values.clone(), ..chart }.line(&lines.iter().map(line).collect_vec()),
                );
            }
        }
        charts
    }

    pub fn finetuning_charts(&self) -> Vec<Markup> {
        let terms = self.records.iter().flat_map(|record| distinct_terms(&record.curves.finetuning));
        let terms = terms.map(|(term, _)| term).unique();
        let charts = terms.flat_map(|term| {
            self.curve_charts(&format!("{term} loss"), 1.0, |curves| curves.finetuning.get(term))
        });
        charts.collect()
    }

    pub fn validation_charts(&self) -> Vec<Markup> {
        self.curve_charts(&format!("validation {}", self.unit()), self.scaled(1.0), |curves| {
            Some(&curves.validation)
        })
    }

    pub fn embedding_charts(&self) -> Vec<Markup> {
        let samples =
            self.datasets.iter().cartesian_product(&self.rows).filter_map(|(dataset, (name, row))| {
                let sample = on_dataset(row, dataset).find_map(|record| record.sample.as_ref())?;
                Some((format!("{name} on {dataset}, by {}", sample.task), sample))
            });
        samples
            .collect_vec()
            .into_par_iter()
            .filter_map(|(title, sample)| tsne::chart(title, sample))
            .collect()
    }

    /// A chart for each data set that has such curves, with a line per method.
    fn curve_charts(
        &self,
        label: &str,
        scale: f64,
        pick: impl Fn(&Curves) -> Option<&Vec<f64>>,
    ) -> Vec<Markup> {
        let charts = self.datasets.iter().filter_map(|dataset| {
            let line = |(name, row): (&String, &Vec<&Record>)| {
                mean_curve(name, on_dataset(row, dataset).filter_map(|record| pick(&record.curves)), scale)
            };
            let lines = self.rows.iter().map(line).collect_vec();
            lines
                .iter()
                .any(|line| !line.points.is_empty())
                .then(|| Chart::new(*dataset, "epoch", label).line(&lines))
        });
        charts.collect()
    }
}

/// A chart per method with a line per loss term; one per data set if they were pre-trained apart.
pub(super) fn pretraining_charts(rows: &IndexMap<String, Vec<&Record>>) -> Vec<Markup> {
    let mut charts = Vec::new();
    for (name, row) in rows {
        let trained = row.iter().filter(|record| !record.curves.pretraining.is_empty());
        let datasets = grouped(trained.map(|record| (&record.cell.dataset, &record.curves.pretraining)));
        let shared = datasets.values().flatten().all(|curves| datasets[0].contains(curves));
        for (dataset, seeds) in datasets.iter().take(if shared { 1 } else { usize::MAX }) {
            let terms = grouped(seeds.iter().copied().flat_map(distinct_terms));
            let lines = terms
                .into_iter()
                .map(|(term, curves)| mean_curve(term, curves.into_iter(), 1.0))
                .collect_vec();
            let title = if shared { name.clone() } else { format!("{name} on {dataset}") };
            charts.push(Chart::new(title, "epoch", "loss").line(&lines));
        }
    }
    charts
}

/// The curves of a run's losses, less a total that only repeats its one term.
fn distinct_terms(losses: &IndexMap<String, Vec<f64>>) -> impl Iterator<Item = (&String, &Vec<f64>)> {
    let repeats = losses.len() == 2 && losses.values().all_equal();
    losses.iter().filter(move |(term, _)| !(repeats && *term == "total"))
}

/// The mean over seeds, as far as all of them ran.
fn mean_curve<'a>(name: &str, curves: impl Iterator<Item = &'a Vec<f64>>, scale: f64) -> Series {
    let curves = curves.filter(|curve| !curve.is_empty()).collect_vec();
    let epochs = 0..curves.iter().map(|curve| curve.len()).min().unwrap_or(0);
    let point =
        |epoch: usize| Some((epoch + 1, Summary::of(curves.iter().map(|curve| scale * curve[epoch]))?));
    series(name.to_owned(), epochs.filter_map(point))
}

fn series(name: String, points: impl Iterator<Item = (usize, Summary)>) -> Series {
    let (points, spread) = points.map(|(x, y)| ([x as f64, y.mean], y.sd.unwrap_or(0.0))).unzip();
    Series { name, points, spread }
}
