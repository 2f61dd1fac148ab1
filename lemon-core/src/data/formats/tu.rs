//! The graphs of a TUDataset.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::tu_files::{Numbers, TuFiles};
use crate::data::{FeatureScheme, Hints, ReadOptions, TaskHint, TuColumns};
use crate::graph::{Columns, Features, Graph};
use crate::{Error, Ragged, Result};

pub(in crate::data) struct TuGraphs {
    pub scheme: FeatureScheme,
    /// The graph's number, then its label and its attributes if the set has them.
    pub header: Vec<String>,
    /// Which of those columns to predict.
    pub hints: Hints,
    pub rows: Vec<(Vec<String>, Result<Graph, String>)>,
}

/// The labels and attributes of all nodes, or of all edges.
struct Described {
    noun: &'static str,
    wanted: TuColumns,
    columns: Arc<Columns>,
    labels: Option<Numbers<i64>>,
    attributes: Option<Numbers<f32>>,
}

impl TuGraphs {
    pub(super) fn read(name: &str, mut files: TuFiles, options: &ReadOptions) -> Result<Self> {
        let given = match &options.scheme {
            None => [None, None],
            Some(FeatureScheme::Graphs { nodes, edges }) => [Some(nodes), Some(edges)],
            Some(other) => {
                return Err(Error::data(name, format!("this is a TUDataset, but the model reads {other}")));
            }
        };
        let (owners, ends) = (files.require("graph_indicator", 1)?, files.require("A", 2)?);
        let (nodes, edges) = group(&owners, &ends)?;
        if nodes.is_empty() {
            return Err(Error::data(name, "there are no graphs"));
        }
        let of_nodes = Described::read(name, &mut files, "node", owners.rows.len(), given[0], options)?;
        let of_edges = Described::read(name, &mut files, "edge", ends.rows.len(), given[1], options)?;
        let mut local = vec![0; owners.rows.len()];
        nodes.iter().for_each(|nodes| nodes.iter().zip(0..).for_each(|(&node, index)| local[node] = index));
        let graph = |index: usize| {
            let pair = |&edge: &usize| [0, 1].map(|end| local[ends.rows[edge][end] as usize - 1]);
            let pairs = edges[index].iter().map(pair).collect_vec();
            let graph =
                Graph::new(of_nodes.features(&nodes[index])?, of_edges.features(&edges[index])?, &pairs);
            graph.map(Graph::into_source).map_err(|error| error.to_string())
        };

        let count = Some((nodes.len(), "graphs"));
        let labels = files.read::<String>("graph_labels", count)?;
        let attributes = files.read::<String>("graph_attributes", count)?;
        let headings =
            |table: &Option<Numbers<String>>, word: &str| match table.as_ref().map_or(0, Numbers::width) {
                1 => vec![word.to_owned()],
                width => (1..=width).map(|column| format!("{word}_{column}")).collect(),
            };
        let (classes, values) = (headings(&labels, "label"), headings(&attributes, "attribute"));
        let header = [&["graph".to_owned()], &classes[..], &values[..]].concat();
        let (targets, task) = if labels.is_some() {
            (classes, TaskHint::Classification)
        } else {
            (values, TaskHint::Regression)
        };
        let cells = |index: usize| {
            let known =
                [&labels, &attributes].into_iter().flatten().flat_map(|table| table.rows[index].to_vec());
            [(index + 1).to_string()].into_iter().chain(known).collect()
        };
        Ok(Self {
            rows: (0..nodes.len()).into_par_iter().map(|index| (cells(index), graph(index))).collect(),
            scheme: FeatureScheme::Graphs { nodes: of_nodes.wanted, edges: of_edges.wanted },
            header,
            hints: Hints { targets, task: Some(task), ..Hints::default() },
        })
    }
}

/// The rows of the node files, and of the edge files, that belong to each graph.
fn group(owners: &Numbers<u32>, ends: &Numbers<u32>) -> Result<(Ragged<usize>, Ragged<usize>)> {
    let owner = owners.rows.items();
    if let Some(row) = owner.iter().position(|&graph| graph == 0 || graph as usize > owner.len()) {
        return Err(owners.error(row, "graphs are numbered from 1, without gaps"));
    }
    for (row, pair) in ends.rows.iter().enumerate() {
        if let Some(node) = pair.iter().find(|&&node| node == 0 || node as usize > owner.len()) {
            return Err(
                ends.error(row, format!("there is no node {node}: they are numbered 1 to {}", owner.len()))
            );
        }
        let [first, second] = [0, 1].map(|end| owner[pair[end] as usize - 1]);
        if first != second {
            return Err(ends.error(row, format!("this edge joins graph {first} to graph {second}")));
        }
    }
    let graphs = owner.iter().max().map_or(0, |&last| last as usize);
    let graph_of = |node: usize| owner[node] as usize - 1;
    let edges = ends.rows.iter().enumerate().map(|(edge, pair)| (graph_of(pair[0] as usize - 1), edge));
    Ok((
        Ragged::grouped(graphs, (0..owner.len()).map(|node| (graph_of(node), node))),
        Ragged::grouped(graphs, edges),
    ))
}

impl Described {
    fn read(
        name: &str,
        files: &mut TuFiles,
        noun: &'static str,
        rows: usize,
        given: Option<&TuColumns>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let plural = format!("{noun}s");
        let rows = Some((rows, plural.as_str()));
        let (mut labels, mut attributes) = (None::<Numbers<i64>>, None::<Numbers<f32>>);
        if given.is_none_or(|given| !given.labels.is_empty()) {
            labels = files.read(&format!("{noun}_labels"), rows)?;
        }
        if given.map_or(options.attributes, |given| given.attributes > 0) {
            attributes = files.read(&format!("{noun}_attributes"), rows)?;
        }
        let values = |table: &Numbers<i64>, column: usize| {
            table.rows.iter().map(|row| row[column]).sorted_unstable().dedup().collect()
        };
        let found = TuColumns {
            labels: labels
                .iter()
                .flat_map(|table| (0..table.width()).map(|column| values(table, column)))
                .collect(),
            attributes: attributes.as_ref().map_or(0, Numbers::width),
        };
        let wanted = given.unwrap_or(&found).clone();
        let shape = |columns: &TuColumns| {
            format!("{} label columns and {} attributes", columns.labels.len(), columns.attributes)
        };
        if shape(&found) != shape(&wanted) {
            let (found, wanted) = (shape(&found), shape(&wanted));
            return Err(Error::data(
                name,
                format!("its {plural} have {found}, but the model reads {wanted}"),
            ));
        }
        Ok(Self { noun, columns: wanted.columns(), wanted, labels, attributes })
    }

    fn features(&self, rows: &[usize]) -> Result<Features, String> {
        let labels = match &self.labels {
            None => vec![0; rows.len()],
            Some(table) => {
                let cells = rows.iter().flat_map(|&row| table.rows[row].iter().zip(&self.wanted.labels));
                let index = |(value, known): (&i64, &Vec<i64>)| match known.binary_search(value) {
                    Ok(index) => Ok(index as u32),
                    Err(_) => Err(format!("the model has never seen the {} label {value}", self.noun)),
                };
                cells.map(index).try_collect()?
            }
        };
        let attributes =
            self.attributes.iter().flat_map(|table| rows.iter().flat_map(|&row| &table.rows[row]));
        Features::new(&self.columns, rows.len(), labels, attributes.copied().collect())
            .map_err(|error| error.to_string())
    }
}
