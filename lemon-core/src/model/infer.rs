//! Embedding and predicting. Neither depends on what else is in the batch, beyond rounding.

use super::Model;
use crate::graph::Graph;
use crate::nn::Context;
use crate::random::Seed;
use crate::tensor::{Tensor, without_gradients};
use crate::train::Objective;
use crate::{Batch, Encoding, Error, Matrix, Result};

/// The nodes and edges of one batch. More share more work, and take more memory.
const BATCH_ELEMENTS: usize = 200_000;

impl Model {
    /// A row per graph: its embedding.
    pub fn embed(&self, graphs: impl IntoIterator<Item = Graph>) -> Result<Matrix> {
        self.infer(graphs, |objective, context, batch| {
            Encoding::embedding(&objective.encode(context, batch)?)
        })
    }

    /// A row per graph: for each task a probability, one per class, or a value in the file's units.
    pub fn predict(&self, graphs: impl IntoIterator<Item = Graph>) -> Result<Matrix> {
        let outputs = self.outputs.as_ref();
        let outputs =
            outputs.ok_or_else(|| Error::unsuitable("this model has no targets yet; fine-tune it first"))?;
        let predictions = self
            .infer(graphs, |objective, context, batch| objective.predict(context, batch, &outputs.tasks))?;
        Ok(outputs.restore(&predictions))
    }

    fn infer(
        &self,
        graphs: impl IntoIterator<Item = Graph>,
        compute: impl Fn(Objective<'_>, &mut Context<'_>, &Batch) -> Result<Tensor>,
    ) -> Result<Matrix> {
        let (objective, schema) = (Objective::finetuning(&self.method), self.scheme.schema());
        let run = |graphs: &[Graph]| {
            if graphs.iter().any(|graph| graph.schema() != schema) {
                return Err(Error::unsuitable(format!(
                    "these graphs have other features than the model, which reads {}",
                    self.scheme
                )));
            }
            let batch = objective.batch(graphs, &vec![Seed::new(0); graphs.len()], None)?;
            let mut weights = self.weights.clone();
            without_gradients(|| {
                Context::evaluate(&mut weights, |context| compute(objective, context, &batch))
            })
        };
        let (mut graphs, mut rows, mut values) = (graphs.into_iter().map(Graph::into_source), 0, Vec::new());
        loop {
            let (mut batch, mut elements) = (Vec::new(), 0);
            while let Some(graph) = (elements < BATCH_ELEMENTS).then(|| graphs.next()).flatten() {
                elements += 1 + graph.node_count() + graph.edge_count();
                batch.push(graph);
            }
            if batch.is_empty() {
                let cols = values
                    .len()
                    .checked_div(rows)
                    .map_or_else(|| run(&[Graph::empty(&schema)]).map(|x| x.cols()), Ok)?;
                return Ok(Matrix::new(rows, cols, values));
            }
            values.extend(run(&batch)?.to_vec());
            rows += batch.len();
        }
    }
}
