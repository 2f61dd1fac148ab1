use std::ops::Range;

use lemon_core::data::{Label, Task, TaskKind};
use lemon_core::nn::{Context, Linear, mlp};
use lemon_core::random::Rng;
use lemon_core::spec::Rate;
use lemon_core::tensor::{Activation, Tensor};
use lemon_core::{Batch, Encoding, Error, Loss, Result, Term};
use serde::{Deserialize, Serialize};

/// Predicts every task from the embedding, and averages the loss over the labels that are present:
/// cross-entropy for classes, and squared error for numbers. A prediction on the right side of a
/// censored label costs nothing.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct Supervised {
    /// Whether the head has a hidden layer as wide as one readout, as in the code of LEMON's
    /// authors, or is one linear layer, as in their paper.
    pub hidden: bool,
    /// The share of the embedding that is dropped in training.
    pub dropout: Rate,
}

impl Default for Supervised {
    fn default() -> Self {
        Self { hidden: false, dropout: Rate::new(0.0) }
    }
}

#[typetag::serde]
impl Loss for Supervised {
    fn terms(&self, context: &mut Context<'_>, batch: &Batch, encodings: &[Encoding]) -> Result<Vec<Term>> {
        let targets = batch.targets.as_ref();
        let targets =
            targets.ok_or_else(|| Error::unsuitable("it needs labels, so it can only be the `head`"))?;
        let (outputs, device) = (self.outputs(context, targets.tasks(), encodings)?, context.device());
        let mut total = device.zeros([1, 1])?;
        for Block { kind, tasks, columns } in blocks(targets.tasks()) {
            let outputs = outputs.slice(0..targets.len(), columns)?;
            let labels = || (0..targets.len()).flat_map(|row| &targets.row(row)[tasks.clone()]).copied();
            let table =
                |cell: &dyn Fn(Label) -> f32| device.tensor(outputs.shape(), labels().map(cell).collect());
            let values = || table(&|label| label.number().unwrap_or(0.0));
            let losses = match kind {
                TaskKind::Binary(_) => outputs
                    .binary_cross_entropy(&values()?)?
                    .mul(&table(&|label| (label != Label::Missing).into())?)?,
                TaskKind::MultiClass(classes) => {
                    let minus_one_hot =
                        |label| (0..classes.len()).map(move |c| -f32::from(label == Label::Exact(c as f32)));
                    outputs
                        .log_softmax()?
                        .mul(&device.tensor(outputs.shape(), labels().flat_map(minus_one_hot).collect())?)?
                }
                TaskKind::Regression => {
                    let error = outputs.sub(&values()?)?;
                    let too_high =
                        table(&|label| matches!(label, Label::Exact(_) | Label::AtMost(_)).into())?;
                    let too_low =
                        table(&|label| matches!(label, Label::Exact(_) | Label::AtLeast(_)).into())?;
                    error.relu()?.mul(&too_high)?.add(&error.scale(-1.0)?.relu()?.mul(&too_low)?)?.square()?
                }
            };
            total = total.add(&losses.sum()?)?;
        }
        let present =
            (0..targets.len()).flat_map(|row| targets.row(row)).filter(|&&label| label != Label::Missing);
        Ok(vec![Term::new("supervised", 1.0, total.scale(1.0 / present.count().max(1) as f32)?)])
    }

    fn predict(&self, context: &mut Context<'_>, tasks: &[Task], encodings: &[Encoding]) -> Result<Tensor> {
        let outputs = self.outputs(context, tasks, encodings)?;
        let convert = |Block { kind, columns, .. }| {
            let outputs = outputs.slice(0..outputs.rows(), columns)?;
            match kind {
                TaskKind::Binary(_) => outputs.sigmoid(),
                TaskKind::MultiClass(_) => outputs.log_softmax()?.exp(),
                TaskKind::Regression => Ok(outputs),
            }
        };
        Tensor::join(
            &blocks(tasks).into_iter().map(convert).collect::<Result<Vec<_>>>()?.iter().collect::<Vec<_>>(),
        )
    }
}

impl Supervised {
    fn outputs(&self, context: &mut Context<'_>, tasks: &[Task], encodings: &[Encoding]) -> Result<Tensor> {
        let (embedding, outputs) =
            (Encoding::embedding(encodings)?, tasks.iter().map(|task| task.kind.outputs()).sum());
        let embedding = match context.is_training() && self.dropout.get() > 0.0 {
            true => embedding.dropout(self.dropout.get(), context.stream().random())?,
            false => embedding,
        };
        match self.hidden {
            true => mlp(context, &embedding, encodings[0].readout.cols(), outputs),
            false => Linear::new(context, embedding.cols(), outputs)?.apply(&embedding, Activation::None),
        }
    }
}

/// Neighbouring tasks that one set of operations can serve, so that 600 assays cost no more calls than one.
struct Block<'a> {
    kind: &'a TaskKind,
    tasks: Range<usize>,
    columns: Range<usize>,
}

fn blocks(tasks: &[Task]) -> Vec<Block<'_>> {
    let alike = |a: &Task, b: &Task| {
        matches!(
            (&a.kind, &b.kind),
            (TaskKind::Binary(_), TaskKind::Binary(_)) | (TaskKind::Regression, TaskKind::Regression)
        )
    };
    let (mut task, mut column) = (0, 0);
    let block = |run| {
        let run: &[Task] = run;
        let (tasks, columns) = (task..task + run.len(), column..column + run.len() * run[0].kind.outputs());
        (task, column) = (tasks.end, columns.end);
        Block { kind: &run[0].kind, tasks, columns }
    };
    tasks.chunk_by(alike).map(block).collect()
}
