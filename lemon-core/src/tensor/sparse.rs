//! The one sparse operation, which gathers, pools, embeds labels and passes messages.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use dfdx::prelude::{GatherTo, TensorFromVec};

use super::stock::{Backend, on_backend};
use super::tape::{adjoint, custom};
use super::threads::AnyThread;
use super::{Activation, Tensor, fusable, fused, require};
use crate::{Ragged, Result};

/// A constant sparse matrix: each output row is a weighted sum of input rows. Clones share their data.
///
/// It is collected from rows of `(input row, weight)`.
#[derive(Clone)]
pub struct Sparse(Arc<Entries>);

struct Entries {
    rows: Ragged<(u32, f32)>,
    /// One more than the highest input row.
    reach: usize,
    transposed: OnceLock<Ragged<(u32, f32)>>,
    /// The portable form, kept so that the layers of a step upload it once.
    uploaded: Mutex<Option<Arc<Uploaded>>>,
}

impl Sparse {
    /// The matrix that copies the input rows at `indices`.
    pub fn picking(indices: impl IntoIterator<Item = usize>) -> Self {
        indices.into_iter().map(|index| [(index, 1.0)]).collect()
    }

    /// The terms of each output row.
    pub fn rows(&self) -> &Ragged<(u32, f32)> {
        &self.0.rows
    }

    /// How many input rows it needs.
    pub fn reach(&self) -> usize {
        self.0.reach
    }

    /// The product with `sources`, whose rows are numbered as if they were stacked.
    pub fn apply(&self, sources: &[&Tensor]) -> Result<Tensor> {
        self.apply_layer(sources, None, Activation::None)
    }

    /// [`apply`](Self::apply), then a `bias` row and an activation.
    pub fn apply_layer(
        &self,
        sources: &[&Tensor],
        bias: Option<&Tensor>,
        activation: Activation,
    ) -> Result<Tensor> {
        let operands: Vec<&Tensor> = sources.iter().copied().chain(bias).collect();
        let fits = !sources.is_empty()
            && self.reach() <= sources.iter().map(|source| source.rows()).sum()
            && operands.iter().all(|operand| operand.cols() == sources[0].cols())
            && bias.is_none_or(|bias| bias.rows() == 1);
        require("sparse product", fits, &operands)?;
        let (device, shape) = (&sources[0].device, [self.rows().len(), sources[0].cols()]);
        let sources: Vec<&Tensor> = sources.iter().copied().filter(|source| !source.is_empty()).collect();
        if sources.is_empty() || self.rows().items().is_empty() {
            return activation.finish(device.zeros(shape)?, bias);
        }
        if fusable(&sources) {
            return fused::sparse(self, &sources, bias, activation);
        }
        let uploaded = self.upload(&sources)?;
        let kept = uploaded.clone();
        let forward = || {
            let mut terms = uploaded.blocks.iter().zip(&sources);
            terms.try_fold(device.zeros(shape)?, |sum, (block, source)| sum.add(&block.multiply(source, 0)?))
        };
        let backward = move |gradient: &Tensor| kept.blocks.iter().map(|b| b.multiply(gradient, 1)).collect();
        activation.finish(custom(&sources, forward, backward)?, bias)
    }

    /// For each input row below [`reach`](Self::reach), the output rows that it feeds.
    pub(super) fn transposed(&self) -> &Ragged<(u32, f32)> {
        self.0.transposed.get_or_init(|| {
            let rows = self.rows().iter().zip(0..);
            let terms =
                rows.flat_map(|(terms, row)| terms.iter().map(move |&(at, w)| (at as usize, (row, w))));
            Ragged::grouped(self.reach(), terms)
        })
    }

    fn upload(&self, sources: &[&Tensor]) -> Result<Arc<Uploaded>> {
        let mut slot = self.0.uploaded.lock().unwrap_or_else(PoisonError::into_inner);
        let fits = |uploaded: &&Arc<Uploaded>| {
            uploaded.blocks[0].weights.device == sources[0].device
                && uploaded.blocks.iter().map(|block| block.shape[1]).eq(sources.iter().map(|s| s.rows()))
        };
        if let Some(uploaded) = slot.as_ref().filter(fits) {
            return Ok(uploaded.clone());
        }
        let (mut blocks, mut first) = (Vec::new(), 0);
        for source in sources {
            blocks.push(Block::new(self, first, source)?);
            first += source.rows();
        }
        Ok(slot.insert(Arc::new(Uploaded { blocks })).clone())
    }
}

impl From<Ragged<(u32, f32)>> for Sparse {
    fn from(rows: Ragged<(u32, f32)>) -> Self {
        let reach = rows.items().iter().map(|&(input, _)| input as usize + 1).max().unwrap_or(0);
        Self(Arc::new(Entries { rows, reach, transposed: OnceLock::new(), uploaded: Mutex::new(None) }))
    }
}

impl<R: IntoIterator<Item = (usize, f32)>> FromIterator<R> for Sparse {
    fn from_iter<I: IntoIterator<Item = R>>(rows: I) -> Self {
        let narrow = |(input, weight)| (u32::try_from(input).unwrap_or(u32::MAX), weight);
        rows.into_iter().map(|row| row.into_iter().map(narrow)).collect::<Ragged<_>>().into()
    }
}

struct Uploaded {
    blocks: Vec<Block>,
}

/// The output row and the input row of each entry.
type Ends<D> = AnyThread<[dfdx::tensor::Tensor<(usize,), usize, D>; 2]>;

/// The entries that read one source, as lists on its device. Its size follows the entries alone,
/// so neither a hub nor a large batch pads it.
struct Block {
    shape: [usize; 2],
    /// [`Ends`] on the device, unless there are no entries.
    ends: Box<dyn std::any::Any + Send + Sync>,
    weights: Tensor,
}

impl Block {
    fn new(sparse: &Sparse, first: usize, source: &Tensor) -> Result<Self> {
        let (mut ends, mut weights) = ([Vec::new(), Vec::new()], Vec::new());
        for (row, terms) in sparse.rows().iter().enumerate() {
            for &(input, weight) in terms {
                if (first..first + source.rows()).contains(&(input as usize)) {
                    ends[0].push(row);
                    ends[1].push(input as usize - first);
                    weights.push(weight);
                }
            }
        }
        let ends: Box<dyn std::any::Any + Send + Sync> = match weights.len() {
            0 => Box::new(()),
            entries => on_backend!(source, |D| {
                let device = source.raw::<D>()?.device();
                let [outputs, inputs] = ends.map(|rows| device.try_tensor_from_vec(rows, (entries,)));
                Box::new(AnyThread([outputs.map_err(D::explain)?, inputs.map_err(D::explain)?]))
            }),
        };
        Ok(Self {
            shape: [sparse.rows().len(), source.rows()],
            ends,
            weights: source.device.column(weights)?,
        })
    }

    /// The product of the block (`to` = 0) or of its transpose (`to` = 1) with `values`.
    fn multiply(&self, values: &Tensor, to: usize) -> Result<Tensor> {
        let shape = [self.shape[to], values.cols()];
        on_backend!(values, |D| {
            let Some(AnyThread(ends)) = self.ends.downcast_ref::<Ends<D>>() else {
                return values.device.zeros(shape);
            };
            let gather = |table: &Tensor, end: usize| {
                let rows = table.raw::<D>()?.clone().try_gather(ends[end].clone());
                Ok(table.device.wrap(rows.map_err(D::explain)?))
            };
            adjoint(shape, |zeros| gather(zeros, to), &gather(values, 1 - to)?.mul(&self.weights)?)
        })
    }
}
