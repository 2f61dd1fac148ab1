use rayon::prelude::*;

use super::vector::{add_scaled, finish_rows, simd, unfinish_rows};
use super::{add_parts, block_rows, build, finish, update, values};
use crate::tensor::{Activation, Sparse, Tensor};
use crate::{Result, Segments};

pub fn sparse(
    matrix: &Sparse,
    sources: &[&Tensor],
    bias: Option<&Tensor>,
    activation: Activation,
) -> Result<Tensor> {
    let shape @ [_, cols] = [matrix.rows().len(), sources[0].cols()];
    let inputs: Vec<&[f32]> = sources.iter().flat_map(|source| values(source).chunks_exact(cols)).collect();
    // Pooling sums many rows into few, so a task is sized by its terms.
    let rows_per_task =
        (4 * block_rows(cols) * shape[0] / matrix.rows().items().len()).clamp(1, block_rows(cols));
    let result = build(shape, rows_per_task, |first, block| {
        simd!(for (row, out) in (first..).zip(block.chunks_exact_mut(cols)) {
            add_terms(out, &matrix.rows()[row], |input| inputs[input]);
        });
        finish_rows(block, cols, bias.map_or(&[], values), activation);
    });
    let (matrix, source_count) = (matrix.clone(), sources.len());
    let operands: Vec<&Tensor> = sources.iter().copied().chain(bias).collect();
    finish(&operands, shape, result, move |pass| {
        let (on_sources, on_bias) = pass.gradients.split_at_mut(source_count);
        let size = block_rows(cols) * cols;
        if activation != Activation::None || !on_bias.is_empty() {
            let blocks = pass.upstream.par_chunks_mut(size).zip(pass.output.par_chunks(size));
            let unfinish = |(upstream, output): (&mut [f32], &[f32])| {
                let mut on_bias = vec![0.0; cols];
                unfinish_rows(upstream, output, cols, &mut on_bias, activation);
                on_bias
            };
            let parts: Vec<_> = blocks.map(unfinish).collect();
            on_bias.iter_mut().for_each(|on_bias| add_parts(on_bias, parts.iter().map(Vec::as_slice)));
        }
        let (feeds, upstream) = (matrix.transposed(), &*pass.upstream);
        let stack: Segments = on_sources.iter().map(|on_source| on_source.len() / cols).collect();
        on_sources.par_iter_mut().enumerate().for_each(|(source, on_source)| {
            let offset = stack.range(source).start;
            update(on_source, cols, |first, block| {
                simd!(
                    for (input, on_row) in (offset + first..feeds.len()).zip(block.chunks_exact_mut(cols)) {
                        add_terms(on_row, &feeds[input], |row| &upstream[row * cols..][..cols]);
                    }
                );
            });
        });
    })
}

/// Adds a weighted sum of rows to `out`, four at a time to spare its loads and stores.
#[inline(always)]
fn add_terms<'a>(out: &mut [f32], terms: &[(u32, f32)], row: impl Fn(usize) -> &'a [f32]) {
    let (fours, rest) = terms.as_chunks::<4>();
    for &[(a, wa), (b, wb), (c, wc), (d, wd)] in fours {
        for (out, a, b, c, d) in
            itertools::izip!(&mut *out, row(a as usize), row(b as usize), row(c as usize), row(d as usize))
        {
            *out += (wa * a + wb * b) + (wc * c + wd * d);
        }
    }
    for &(input, weight) in rest {
        add_scaled(out, weight, row(input as usize));
    }
}
