use itertools::izip;

use super::vector::{add_scaled, dot, simd};
use super::{block_rows, build, finish, update, values};
use crate::tensor::Tensor;
use crate::{Result, Segments};

/// `factors` has an element per row, or one for all.
pub fn scale_rows(x: &Tensor, factors: &Tensor) -> Result<Tensor> {
    let cols = x.cols();
    let add_rows = move |first: usize, block: &mut [f32], all: &[f32], factors: &[f32]| {
        simd!(for (row, out) in (first..).zip(block.chunks_exact_mut(cols)) {
            add_scaled(out, factors[row % factors.len()], &all[row * cols..]);
        });
    };
    let result =
        build(x.shape, block_rows(cols), |first, block| add_rows(first, block, values(x), values(factors)));
    finish(&[x, factors], x.shape, result, move |pass| {
        let [on_x, on_factors] = pass.gradients else { return };
        update(on_x, cols, |first, block| add_rows(first, block, pass.upstream, pass.inputs[1]));
        let (rows, count) =
            ([pass.inputs[0], pass.upstream].map(|all| all.chunks_exact(cols)), on_factors.len());
        let [x, upstream] = rows;
        simd!(for (row, x, upstream) in izip!(0.., x, upstream) {
            on_factors[row % count] += dot(x, upstream);
        });
    })
}

/// Of equal maxima, the first gets the gradient.
pub fn group_maxima(x: &Tensor, groups: &Segments) -> Result<Tensor> {
    let (shape @ [_, cols], groups) = ([groups.len(), x.cols()], groups.clone());
    let result = build(shape, 8, |first, block| {
        for (group, out) in (first..).zip(block.chunks_exact_mut(cols)) {
            let rows = groups.range(group);
            out.fill(if rows.is_empty() { 0.0 } else { f32::NEG_INFINITY });
            simd!(for row in values(x)[rows.start * cols..rows.end * cols].chunks_exact(cols) {
                // Unlike `f32::max`, this lets a NaN through, so that divergence is noticed.
                izip!(&mut *out, row)
                    .for_each(|(out, &x)| *out = if x > *out || x.is_nan() { x } else { *out });
            });
        }
    });
    finish(&[x], shape, result, move |pass| {
        let per_group =
            izip!(groups.iter(), pass.output.chunks_exact(cols), pass.upstream.chunks_exact_mut(cols));
        for (rows, maxima, upstream) in per_group {
            simd!(for first in rows.map(|row| row * cols) {
                for (out, x, maximum, upstream) in
                    izip!(&mut pass.gradients[0][first..], &pass.inputs[0][first..], maxima, &mut *upstream)
                {
                    let share = if x == maximum { *upstream } else { 0.0 };
                    (*out, *upstream) = (*out + share, *upstream - share);
                }
            });
        }
    })
}
