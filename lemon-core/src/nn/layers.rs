use super::{Context, Init, Messages, Mixture, Rows};
use crate::Result;
use crate::graph::Features;
use crate::tensor::{Activation, Moments, Sparse, Statistics, Tensor, without_gradients};

const NORM_MOMENTUM: f32 = 0.1;

/// A linear layer's weights.
pub struct Linear {
    /// Outputs x inputs.
    pub weight: Tensor,
    /// One row.
    pub bias: Tensor,
}

impl Linear {
    /// The layer of this scope. It starts as PyTorch's does.
    pub fn new(context: &mut Context<'_>, inputs: usize, outputs: usize) -> Result<Self> {
        let init = Init::Uniform(1.0 / (inputs.max(1) as f32).sqrt());
        Ok(Self {
            weight: context.parameter("weight", [outputs, inputs], init)?,
            bias: context.parameter("bias", [1, outputs], init)?,
        })
    }

    /// Applies it to each row.
    pub fn apply(&self, x: &Tensor, activation: Activation) -> Result<Tensor> {
        x.linear(&self.weight, Some(&self.bias), activation)
    }

    /// Applies it to each sum of a mixture.
    pub fn apply_to_sums(&self, sums: Mixture, activation: Activation) -> Result<Rows> {
        sums.linear(&self.weight, Some(&self.bias), activation)
    }
}

/// Linear, relu, linear.
pub fn mlp(context: &mut Context<'_>, x: &Tensor, hidden: usize, outputs: usize) -> Result<Tensor> {
    let [first, second] = two_layers(context, [x.cols(), hidden, outputs])?;
    x.mlp(first.each_ref(), second.each_ref())
}

/// The weight and the bias of each layer of an MLP with these widths.
fn two_layers(context: &mut Context<'_>, [inputs, hidden, outputs]: [usize; 3]) -> Result<[[Tensor; 2]; 2]> {
    let first = Linear::new(&mut context.scope("hidden"), inputs, hidden)?;
    let second = Linear::new(&mut context.scope("output"), hidden, outputs)?;
    Ok([first, second].map(|layer| [layer.weight, layer.bias]))
}

/// The sum of one embedding table per label column, and of a linear map of the attributes.
pub fn embed(context: &mut Context<'_>, features: &Features, width: usize) -> Result<Rows> {
    let columns = features.columns();
    let (mut sources, mut firsts, mut stacked) = (Vec::new(), Vec::new(), 0);
    for (column, &size) in columns.vocabulary.iter().enumerate() {
        let table = context.parameter(&format!("labels.{column}"), [size as usize, width], Init::Xavier)?;
        sources.push(Rows::vocabulary(table));
        firsts.push(stacked);
        stacked += size as usize;
    }
    let continuous = columns.attributes > 0 || sources.is_empty();
    if continuous {
        let weight = context.parameter("attributes", [width, columns.attributes], Init::Xavier)?;
        let values = context
            .device()
            .tensor([features.len(), columns.attributes], features.all_attributes().to_vec())?;
        sources.push(values.dots(&weight)?.into());
    }
    let terms = |row: usize| {
        let labels = features.labels(row).iter().zip(&firsts).map(|(&label, first)| first + label as usize);
        labels.chain(continuous.then_some(stacked + row)).map(|source| (source, 1.0))
    };
    let sums: Sparse = (0..features.len()).map(terms).collect();
    Mixture::new(&sums, &sources.iter().collect::<Vec<_>>())?.rows()
}

/// Batch norm, then an activation. Training updates the stored statistics that evaluation uses.
pub fn batch_norm(context: &mut Context<'_>, rows: &Rows, activation: Activation) -> Result<Rows> {
    let shape = [1, rows.cols()];
    let scale = context.parameter("weight", shape, Init::Constant(1.0))?;
    let shift = context.parameter("bias", shape, Init::Constant(0.0))?;
    let stored = Moments {
        first: context.buffer("running_mean", shape, Init::Constant(0.0))?,
        second: context.buffer("running_var", shape, Init::Constant(1.0))?,
    };
    // One row has no variance to normalise by.
    if !context.is_training() || rows.len() < 2 {
        return rows.map(|x| Ok(x.batch_norm(Statistics::Stored(&stored), [&scale, &shift], activation)?.0));
    }
    let (counts, unbias) = (rows.counts(), rows.len() as f32 / (rows.len() - 1) as f32);
    rows.map(|x| {
        let (output, seen) =
            x.batch_norm(Statistics::Batch(counts.as_deref()), [&scale, &shift], activation)?;
        without_gradients(|| {
            context.set_buffer("running_mean", stored.first.blend(&seen.first, NORM_MOMENTUM)?);
            context
                .set_buffer("running_var", stored.second.blend(&seen.second.scale(unbias)?, NORM_MOMENTUM)?);
            Ok(output)
        })
    })
}

/// GIN's update: the neighbourhood's sum with a learned self-loop, through an MLP of twice the width.
pub fn gin_update(
    context: &mut Context<'_>,
    messages: &Messages,
    states: &Rows,
    attributes: &Rows,
    outputs: usize,
) -> Result<Rows> {
    let width = states.cols();
    let self_loop = context.parameter("self_loop", [1, width], Init::Uniform(0.2))?;
    let [first, second] = two_layers(context, [width, 2 * width, outputs])?;
    messages.pass(states, attributes, &self_loop)?.mlp(first.each_ref(), second.each_ref())
}
