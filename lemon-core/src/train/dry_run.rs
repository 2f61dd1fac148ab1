//! Running a method on a few made-up graphs finds plugins that do not fit together, before any work.

use super::Objective;
use crate::Result;
use crate::data::{Label, Targets, Task, TaskKind};
use crate::graph::{Columns, Features, Graph, Schema};
use crate::nn::{Context, Weights};
use crate::random::Seed;
use crate::spec::Method;
use crate::tensor::Device;

/// Runs one forward pass of pre-training and of fine-tuning. A failure is an [`Error::Plugin`](crate::Error).
pub fn dry_run(method: &Method) -> Result<()> {
    let graphs = sample_graphs(&Schema { nodes: Columns::new(&[6, 3], 0), edges: Columns::new(&[4], 0) })?;
    let seeds: Vec<Seed> = (0..graphs.len()).map(|graph| Seed::new(0).at(graph)).collect();
    let tasks = vec![Task { name: "sample".into(), kind: TaskKind::Binary(["0".into(), "1".into()]) }];
    let targets =
        Targets::new(tasks.clone(), (0..graphs.len()).map(|row| Label::Exact((row % 2) as f32)).collect())?;
    let (pretraining, finetuning) = (Objective::pretraining(method), Objective::finetuning(method));
    let passes = |context: &mut Context<'_>| {
        if !method.losses.is_empty() {
            pretraining.terms(context, &pretraining.batch(&graphs, &seeds, None)?, false)?;
        }
        let batch = finetuning.batch(&graphs, &seeds, Some(targets))?;
        finetuning.predict(context, &batch, &tasks)?;
        finetuning.terms(context, &batch, false)
    };
    Context::train(&mut Weights::new(&Device::cpu(), 0), Seed::new(0), 0.0, passes).map(drop)
}

/// Small graphs with these columns: rings with a tail.
pub fn sample_graphs(schema: &Schema) -> Result<Vec<Graph>> {
    let table = |columns: &std::sync::Arc<Columns>, rows: u32| {
        let labels = (0..rows).flat_map(|row| columns.vocabulary.iter().map(move |size| row % size.max(&1)));
        let attributes = (0..rows as usize * columns.attributes).map(|at| (at % 3) as f32);
        Features::new(columns, rows as usize, labels.collect(), attributes.collect())
    };
    let graph = |nodes: u32| {
        let ends: Vec<[u32; 2]> = (1..nodes).map(|node| [node - 1, node]).chain([[0, 4]]).collect();
        Ok(Graph::new(table(&schema.nodes, nodes)?, table(&schema.edges, nodes)?, &ends)?.into_source())
    };
    [5, 9, 14].into_iter().map(graph).collect()
}
