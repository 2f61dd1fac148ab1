//! The paper's result tables, as printed.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;

use crate::metrics::Metric;
use crate::results::Protocol;

pub(super) static PAPER: LazyLock<Paper> =
    LazyLock::new(|| serde_json::from_str(include_str!("published.json")).expect("a fixed file"));

#[derive(Deserialize)]
pub(super) struct Paper {
    pub credit: String,
    pub tables: Vec<Published>,
}

#[derive(Deserialize)]
pub(super) struct Published {
    pub source: String,
    pub title: String,
    pub protocol: Protocol,
    pub metric: Metric,
    datasets: Vec<String>,
    /// For each method, `mean ± sd` in percent for each data set.
    rows: IndexMap<String, Vec<Option<String>>>,
}

/// A printed figure and its mean as a share.
pub(super) type Figure = (&'static str, f64);

impl Published {
    /// The methods that have a figure for any of `datasets`, with one entry for each of those.
    pub fn rows(
        &'static self,
        datasets: &[&str],
    ) -> impl Iterator<Item = (&'static str, Vec<Option<Figure>>)> {
        let rows = self.rows.iter().map(|(method, figures)| {
            let figure = |dataset: &&str| {
                let text =
                    figures[self.datasets.iter().position(|name| same_name(name, dataset))?].as_deref()?;
                Some((text, text.split(' ').next()?.parse::<f64>().ok()? / 100.0))
            };
            (method.as_str(), datasets.iter().map(figure).collect::<Vec<_>>())
        });
        rows.filter(|(_, figures)| figures.iter().any(Option::is_some))
    }
}

/// Whether two names agree apart from case, punctuation and the usual other words for a baseline.
pub(super) fn same_name(a: &str, b: &str) -> bool {
    let key = |name: &str| {
        let key: String = name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
        match key.as_str() {
            "untrained" | "scratch" | "nopretraining" => "nopretrain".to_owned(),
            "weisfeilerlehman" => "wl".to_owned(),
            "graphlet" => "gl".to_owned(),
            _ => key,
        }
    };
    key(a) == key(b)
}
