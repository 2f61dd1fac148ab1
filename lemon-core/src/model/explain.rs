//! What each node and edge adds to a prediction.
//!
//! A readout is a sum of node states, so each state's share of the output is its dot product with
//! the output's gradient by the readout. For a linear head that is exact, and no graph is damaged
//! to find it, which would take the network far from what it was trained on.

use itertools::Itertools;

use super::Model;
use crate::data::{Task, TaskKind};
use crate::graph::{Graph, Origin};
use crate::nn::{Context, Pool};
use crate::random::Seed;
use crate::tensor::{self, without_gradients};
use crate::train::Objective;
use crate::{Encoding, Error, Result};

/// The parts of one prediction, in a regression's own units or else in log-odds.
///
/// With a linear head they add up to the prediction, less a constant of the model.
#[derive(Clone, Debug, PartialEq)]
pub struct Contributions {
    /// One for each node.
    pub nodes: Vec<f32>,
    /// One for each edge. They are zero unless the model reads a view in which edges are nodes.
    pub edges: Vec<f32>,
}

impl Model {
    /// The contributions to one column of the [prediction](Self::predict) for `graph`.
    pub fn explain(&self, graph: &Graph, column: usize) -> Result<Contributions> {
        let task = Task::columns(self.tasks()).iter().position(|columns| columns.contains(&column));
        let (outputs, task) =
            self.outputs.as_ref().zip(task).ok_or_else(|| {
                Error::unsuitable(format!("this model's predictions have no column {column}"))
            })?;
        let (objective, mut weights) = (Objective::finetuning(&self.method), self.weights.clone());
        let source = [graph.clone().into_source()];
        let batch = objective.batch(&source, &[Seed::new(0)], None)?;
        let encodings = without_gradients(|| {
            Context::evaluate(&mut weights, |context| objective.encode(context, &batch))
        })?;
        let mut output = 0.0;
        let slopes = tensor::gradients(|| {
            let predicted = Context::evaluate(&mut weights, |context| {
                self.method.head.predict(&mut context.scope("head"), &outputs.tasks, &encodings)
            })?;
            let predicted = predicted.slice(0..1, column..column + 1)?;
            output = f64::from(predicted.scalar()?);
            Ok((predicted, encodings.iter().map(|encoding| encoding.readout.clone()).collect()))
        })?;
        let units = match outputs.tasks[task].kind {
            TaskKind::Regression => outputs.spread(task),
            _ if output <= 0.0 || output >= 1.0 => {
                return Err(Error::unsuitable(format!(
                    "the probability rounds to {output}, so it has no slope to share out"
                )));
            }
            _ => 1.0 / (output * (1.0 - output)),
        };
        let (mut nodes, mut edges) = (vec![0.0; source[0].node_count()], vec![0.0; source[0].edge_count()]);
        for (index, (encoding, slope)) in encodings.iter().zip(slopes).enumerate() {
            let view = &batch.views[self.method.read_out.as_ref().map_or(index, |slots| slots[index])];
            let slope = slope.to_vec();
            for (origin, part) in view.graph().node_origins().iter().zip(parts_of_readout(encoding)?) {
                let share = (dot(&part, &slope) * units) as f32;
                match *origin {
                    Origin::Node(node) => nodes[node as usize] += share,
                    Origin::Edge(edge) => edges[edge as usize] += share,
                    Origin::New => {}
                }
            }
        }
        Ok(Contributions { nodes, edges })
    }
}

/// A row per node, which add up to the readout of one graph.
fn parts_of_readout(encoding: &Encoding) -> Result<Vec<Vec<f32>>> {
    let (readout, last) = (encoding.readout.to_vec(), encoding.states()?);
    let pooled = (readout.len() / last.cols().max(1)).min(encoding.layers.len());
    let layers = encoding.layers[encoding.layers.len() - pooled..].iter();
    let layers: Vec<_> = layers.map(|states| Ok(states.dense()?.to_matrix())).collect::<Result<_>>()?;
    let add_up = |parts: &Vec<Vec<f32>>| {
        (0..readout.len()).all(|at| {
            let terms = parts.iter().map(|part| part.get(at).copied().unwrap_or(f32::NAN));
            (terms.clone().sum::<f32>() - readout[at]).abs() <= 1e-3 * terms.map(f32::abs).sum::<f32>()
        })
    };
    let scaled = |weight: f32| {
        let part =
            |node| layers.iter().flat_map(|states| states.row(node)).map(|value| value * weight).collect();
        (0..last.len()).map(part).collect_vec()
    };
    let found = [Pool::Mean, Pool::Sum, Pool::Root]
        .into_iter()
        .map(|pool| scaled(pool.weight(last.len())))
        .find(|parts| parts.is_empty() || add_up(parts));
    found.ok_or_else(|| {
        Error::unsuitable("only a readout that is the mean or the sum of node states can be explained")
    })
}

fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}
