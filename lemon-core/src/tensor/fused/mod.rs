//! Fused CPU kernels on dfdx's tape: threaded with rayon, and vectorised for the CPU they run on.
//!
//! Work is divided by sizes and the thread count alone, and partial sums are added in a fixed
//! order, so a run repeats to the bit.

#[cfg(target_arch = "x86_64")]
pub(super) mod bf16;
mod groups;
mod linear;
#[cfg(feature = "mimalloc")]
pub(super) mod memory;
mod mlp;
mod norm;
mod pairs;
mod product;
mod rowwise;
mod similarity;
mod sparse;
mod vector;

use dfdx::tensor::{Cpu, Gradients};
use rayon::prelude::*;

pub(super) use self::groups::{group_maxima, scale_rows};
pub(super) use self::linear::linear;
pub(super) use self::mlp::mlp;
pub(super) use self::norm::batch_norm;
pub(super) use self::pairs::{pair_dots, penalise};
pub(super) use self::rowwise::{adam, blend, dropout, join, row_dots, unit_rows};
pub(super) use self::similarity::negative_sums;
pub(super) use self::sparse::sparse;
use super::stock::Backend;
use super::{Tensor, tape};
use crate::Result;

/// Elements per task for kernels that only stream through memory: enough to outweigh handing
/// a task to another thread, and few enough to stay in the L2 cache.
const BLOCK: usize = if cfg!(test) { 24 } else { 32 << 10 };

/// The elements of a CPU tensor. Any other tensor has none.
pub(super) fn values(tensor: &Tensor) -> &[f32] {
    let Ok(raw) = tensor.raw::<Cpu>() else { return &[] };
    let first: *const f32 = &raw[[0, 0]];
    // SAFETY: dfdx offers no slice, only references to elements. A `Tensor` holds a contiguous,
    // row-major buffer of rows * cols elements that starts at [0, 0], is never written again,
    // and lives as long as the borrow.
    unsafe { std::slice::from_raw_parts(first, tensor.rows() * tensor.cols()) }
}

/// The rows of a block of [`BLOCK`] elements.
fn block_rows(cols: usize) -> usize {
    (BLOCK / cols).max(1)
}

/// Makes a matrix in parallel. `fill` gets the index of a block's first row and its zeroed elements.
fn build([rows, cols]: [usize; 2], block_rows: usize, fill: impl Fn(usize, &mut [f32]) + Sync) -> Vec<f32> {
    let mut matrix = Vec::with_capacity(rows * cols);
    // Zeroing a block just before it is filled costs nothing, unlike zeroing the whole on one thread.
    let blocks = matrix.spare_capacity_mut()[..rows * cols].par_chunks_mut(block_rows * cols);
    blocks.enumerate().for_each(|(index, block)| {
        block.fill(std::mem::MaybeUninit::new(0.0));
        // SAFETY: every element of the block was written on the line above.
        fill(index * block_rows, unsafe { block.assume_init_mut() });
    });
    // SAFETY: the blocks cover the first rows * cols elements, and each was initialised.
    unsafe { matrix.set_len(rows * cols) };
    matrix
}

/// Visits a matrix in parallel blocks, each with the index of its first row.
fn update(matrix: &mut [f32], cols: usize, visit: impl Fn(usize, &mut [f32]) + Sync) {
    let rows = block_rows(cols);
    matrix.par_chunks_mut(rows * cols).enumerate().for_each(|(index, block)| visit(index * rows, block));
}

/// Adds each of `parts` to `total`, in order.
fn add_parts<'a>(total: &mut [f32], parts: impl Iterator<Item = &'a [f32]> + Clone + Sync) {
    update(total, 1, |first, block| parts.clone().for_each(|part| vector::add_to(block, &part[first..])));
}

/// Moves a tensor's gradient out of dfdx's store. It is zero if nothing has fed it.
pub(super) fn take_gradient(gradients: &mut Gradients<f32, Cpu>, tensor: &Tensor) -> Result<Vec<f32>> {
    let slot = gradients.get_or_alloc_mut(tensor.raw::<Cpu>()?).map_err(Cpu::explain)?;
    let mut gradient = std::mem::take(&mut **slot);
    // The slot is already empty when one tensor is two operands.
    gradient.resize(tensor.rows() * tensor.cols(), 0.0);
    Ok(gradient)
}

/// What a kernel's backward pass works on.
struct Pass<'a> {
    inputs: Vec<&'a [f32]>,
    output: &'a [f32],
    /// The output's gradient, which the kernel may overwrite.
    upstream: &'a mut [f32],
    /// The inputs' gradients, to add to.
    gradients: &'a mut [Vec<f32>],
}

/// Wraps a kernel's result, and records its backward pass.
fn finish(
    inputs: &[&Tensor],
    shape: [usize; 2],
    result: Vec<f32>,
    backward: impl FnOnce(Pass<'_>) + 'static,
) -> Result<Tensor> {
    let result = inputs[0].device.tensor(shape, result)?;
    let (inputs, output): (Vec<Tensor>, _) = (inputs.iter().copied().cloned().collect(), result.clone());
    tape::record::<Cpu>(move |store| {
        let mut upstream = take_gradient(store, &output)?;
        let mut gradients: Vec<_> =
            inputs.iter().map(|input| take_gradient(store, input)).collect::<Result<_>>()?;
        backward(Pass {
            inputs: inputs.iter().map(values).collect(),
            output: values(&output),
            upstream: &mut upstream,
            gradients: &mut gradients,
        });
        for (input, mut gradient) in inputs.iter().zip(gradients) {
            let slot = store.get_or_alloc_mut(input.raw::<Cpu>()?).map_err(Cpu::explain)?;
            vector::add_to(&mut gradient, slot);
            **slot = gradient;
        }
        Ok(())
    });
    Ok(result)
}
