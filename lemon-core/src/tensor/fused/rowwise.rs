//! Kernels that treat each row or element on its own.

use itertools::izip;

use super::vector::{add_scaled, dot, simd};
use super::{BLOCK, block_rows, build, finish, update, values};
use crate::tensor::layers::{DropoutMask, MIN_LENGTH};
use crate::tensor::{AdamStep, Moments, Tensor};
use crate::{Result, Segments};

pub fn row_dots(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let [rows, cols] = a.shape;
    let result = build([rows, 1], block_rows(cols), |first, block| {
        let [a, b] = [a, b].map(|x| values(x)[first * cols..].chunks_exact(cols));
        simd!(for (out, a, b) in izip!(block, a, b) {
            *out = dot(a, b);
        });
    });
    finish(&[a, b], [rows, 1], result, move |pass| {
        for (gradient, other) in pass.gradients.iter_mut().zip(pass.inputs.iter().rev()) {
            update(gradient, cols, |first, block| {
                simd!(for (row, out) in (first..).zip(block.chunks_exact_mut(cols)) {
                    add_scaled(out, pass.upstream[row], &other[row * cols..]);
                });
            });
        }
    })
}

pub fn unit_rows(x: &Tensor) -> Result<Tensor> {
    let cols = x.cols();
    let result = build(x.shape, block_rows(cols), |first, block| {
        simd!(
            for (out, x) in block.chunks_exact_mut(cols).zip(values(x)[first * cols..].chunks_exact(cols)) {
                add_scaled(out, 1.0 / dot(x, x).sqrt().max(MIN_LENGTH), x);
            }
        );
    });
    finish(&[x], x.shape, result, move |pass| {
        update(&mut pass.gradients[0], cols, |first, block| {
            let [x, unit, upstream] = [pass.inputs[0], pass.output, pass.upstream]
                .map(|all| all[first * cols..].chunks_exact(cols));
            simd!(for (out, x, unit, upstream) in izip!(block.chunks_exact_mut(cols), x, unit, upstream) {
                let inverse = 1.0 / dot(x, x).sqrt().max(MIN_LENGTH);
                add_scaled(out, inverse, upstream);
                add_scaled(out, -inverse * dot(unit, upstream), unit);
            });
        });
    })
}

pub fn dropout(x: &Tensor, mask: DropoutMask) -> Result<Tensor> {
    let add_masked = move |first: usize, out: &mut [f32], all: &[f32]| {
        simd!(for (index, (out, value)) in out.iter_mut().zip(&all[first..]).enumerate() {
            *out += value * mask.factor((first as u32).wrapping_add(index as u32));
        });
    };
    let result = build([x.rows() * x.cols(), 1], BLOCK, |first, block| add_masked(first, block, values(x)));
    finish(&[x], x.shape, result, move |pass| {
        update(&mut pass.gradients[0], 1, |first, block| add_masked(first, block, pass.upstream));
    })
}

pub fn blend(from: &Tensor, to: &Tensor, share: f32) -> Result<Tensor> {
    let result = build([from.rows() * from.cols(), 1], BLOCK, |at, block| {
        simd!(for (out, from, to) in izip!(block, &values(from)[at..], &values(to)[at..]) {
            *out = from + share * (to - from);
        });
    });
    finish(&[from, to], from.shape, result, move |pass| {
        for (gradient, share) in pass.gradients.iter_mut().zip([1.0 - share, share]) {
            simd!(add_scaled(gradient, share, pass.upstream));
        }
    })
}

pub fn join(parts: &[&Tensor], shape @ [_, cols]: [usize; 2]) -> Result<Tensor> {
    let spans: Segments = parts.iter().map(|part| part.cols()).collect();
    let result = build(shape, block_rows(cols), |first, block| {
        for (row, out) in (first..).zip(block.chunks_exact_mut(cols)) {
            for (part, span) in parts.iter().zip(spans.iter()) {
                out[span].copy_from_slice(&values(part)[row * part.cols()..][..part.cols()]);
            }
        }
    });
    finish(parts, shape, result, move |pass| {
        for (gradient, span) in pass.gradients.iter_mut().zip(spans.iter()) {
            for (out, upstream) in gradient.chunks_exact_mut(span.len()).zip(pass.upstream.chunks_exact(cols))
            {
                add_scaled(out, 1.0, &upstream[span.start..]);
            }
        }
    })
}

/// `operands` are the weight, its gradient and the two moments.
pub fn adam(step: AdamStep, operands: [&Tensor; 4]) -> Result<(Tensor, Moments)> {
    let [weight, gradient, first, second] = operands.map(values);
    let [keep_first, keep_second] = AdamStep::BETAS;
    let flat = [weight.len(), 1];
    // A moment that only decays would turn subnormal, which is many times slower to compute with.
    let flush = |moment: f32| if moment.abs() < 1e-30 { 0.0 } else { moment };
    let first = build(flat, BLOCK, |at, block| {
        simd!(for (out, old, gradient) in izip!(block, &first[at..], &gradient[at..]) {
            *out = flush(keep_first * old + (1.0 - keep_first) * gradient);
        });
    });
    let second = build(flat, BLOCK, |at, block| {
        simd!(for (out, old, gradient) in izip!(block, &second[at..], &gradient[at..]) {
            *out = flush(keep_second * old + (1.0 - keep_second) * gradient * gradient);
        });
    });
    let weight = build(flat, BLOCK, |at, block| {
        simd!(for (out, old, first, second) in izip!(block, &weight[at..], &first[at..], &second[at..]) {
            *out = step.shrink * old
                - step.rate * first / (second.sqrt() * step.root_correction + AdamStep::EPSILON);
        });
    });
    let wrap = |values| operands[0].device.tensor(operands[0].shape, values);
    Ok((wrap(weight)?, Moments { first: wrap(first)?, second: wrap(second)? }))
}
