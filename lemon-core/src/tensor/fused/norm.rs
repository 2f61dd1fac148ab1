use itertools::izip;
use rayon::prelude::*;

use super::vector::{activate, add_scaled, add_to, deactivate, simd};
use super::{add_parts, block_rows, build, finish, update, values};
use crate::Result;
use crate::tensor::layers::NORM_EPSILON;
use crate::tensor::{Activation, Moments, Statistics, Tensor};

pub fn batch_norm(
    operands: [&Tensor; 3],
    statistics: Statistics<'_>,
    activation: Activation,
) -> Result<(Tensor, Moments)> {
    let ([x, scale, shift], [rows, cols]) = (operands.map(values), operands[0].shape);
    // `counts` stays empty for stored statistics, which do not depend on the rows.
    let (counts, [mean, variance]) = match statistics {
        Statistics::Stored(stored) => (Vec::new(), [stored.first.to_vec(), stored.second.to_vec()]),
        Statistics::Batch(counts) => {
            let counts = counts.map_or_else(|| vec![1.0; rows], <[f32]>::to_vec);
            let moments = column_moments(x, cols, &counts);
            (counts, moments)
        }
    };
    let inverse_spread: Vec<f32> = variance.iter().map(|v| 1.0 / (v + NORM_EPSILON).sqrt()).collect();
    let factor: Vec<f32> = izip!(scale, &inverse_spread).map(|(scale, inverse)| scale * inverse).collect();
    let result = build([rows, cols], block_rows(cols), |first, block| {
        simd!(for (out, x) in block.chunks_exact_mut(cols).zip(x[first * cols..].chunks_exact(cols)) {
            for (out, x, mean, factor, shift) in izip!(&mut *out, x, &mean, &factor, shift) {
                *out = (x - mean) * factor + shift;
            }
            activate(out, activation);
        });
    });
    let as_row = |values| operands[0].device.tensor([1, cols], values);
    let moments = Moments { first: as_row(mean.clone())?, second: as_row(variance)? };
    let output = finish(&operands, [rows, cols], result, move |pass| {
        let [on_x, on_scale, on_shift] = pass.gradients else { return };
        let (x, size) = (pass.inputs[0], block_rows(cols) * cols);
        let blocks = (pass.upstream.par_chunks_mut(size), pass.output.par_chunks(size), x.par_chunks(size));
        let sum_block = |(upstream, output, x): (&mut [f32], &[f32], &[f32])| {
            let mut sums = vec![0.0; 2 * cols];
            let (plain, standardised) = sums.split_at_mut(cols);
            simd!({
                deactivate(upstream, output, activation);
                for (upstream, x) in upstream.chunks_exact(cols).zip(x.chunks_exact(cols)) {
                    add_scaled(plain, 1.0, upstream);
                    for (sum, upstream, x, mean, inverse) in
                        izip!(&mut *standardised, upstream, x, &mean, &inverse_spread)
                    {
                        *sum += upstream * (x - mean) * inverse;
                    }
                }
            });
            sums
        };
        let (parts, mut sums): (Vec<_>, _) =
            (blocks.into_par_iter().map(sum_block).collect(), vec![0.0; 2 * cols]);
        add_parts(&mut sums, parts.iter().map(Vec::as_slice));
        let (plain, standardised) = sums.split_at(cols);
        add_to(on_shift, plain);
        add_to(on_scale, standardised);
        let slope: Vec<f32> =
            izip!(standardised, &inverse_spread).map(|(sum, inverse)| sum * inverse).collect();
        let total = counts.iter().map(|&count| f64::from(count)).sum::<f64>() as f32;
        update(on_x, cols, |first, block| {
            simd!(for (row, on_x) in (first..).zip(block.chunks_exact_mut(cols)) {
                // A row moves the mean and the variance by its share of the batch.
                let share = counts.get(row).map_or(0.0, |count| count / total);
                let (upstream, x) = (&pass.upstream[row * cols..], &x[row * cols..]);
                for (on_x, upstream, x, mean, factor, plain, slope) in
                    izip!(on_x, upstream, x, &mean, &factor, plain, &slope)
                {
                    *on_x += factor * (upstream - share * (plain + (x - mean) * slope));
                }
            });
        });
    })?;
    Ok((output, moments))
}

/// The weighted mean and biased variance of each column.
///
/// Each block is centred on its own mean while it is in cache, and blocks merge in float64, so
/// that one pass over memory loses no digits to a large mean.
fn column_moments(x: &[f32], cols: usize, counts: &[f32]) -> [Vec<f32>; 2] {
    let blocks = x.par_chunks(block_rows(cols) * cols).zip(counts.par_chunks(block_rows(cols)));
    let blocks: Vec<(f64, Vec<f32>, Vec<f32>)> = blocks
        .map(|(x, counts)| {
            let (mut mean, mut squares, total) =
                (vec![0.0; cols], vec![0.0; cols], counts.iter().sum::<f32>());
            simd!({
                for (row, count) in x.chunks_exact(cols).zip(counts) {
                    add_scaled(&mut mean, count / total, row);
                }
                for (row, count) in x.chunks_exact(cols).zip(counts) {
                    for (square, x, mean) in izip!(&mut squares, row, &mean) {
                        *square += count * (x - mean) * (x - mean);
                    }
                }
            });
            (f64::from(total), mean, squares)
        })
        .collect();
    let total: f64 = blocks.iter().map(|block| block.0).sum();
    let merged = (0..cols).map(|col| {
        let mean = blocks.iter().map(|(count, mean, _)| count * f64::from(mean[col])).sum::<f64>() / total;
        let squares = blocks.iter().map(|(count, own_mean, squares)| {
            f64::from(squares[col]) + count * (f64::from(own_mean[col]) - mean).powi(2)
        });
        (mean as f32, (squares.sum::<f64>() / total) as f32)
    });
    merged.unzip::<_, _, Vec<_>, Vec<_>>().into()
}
