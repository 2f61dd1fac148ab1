use itertools::izip;
use rayon::prelude::*;

use super::vector::{add_scaled, dot, exp, simd};
use super::{block_rows, build, finish, update, values};
use crate::tensor::{Penalty, Tensor};
use crate::{Ragged, Result};

pub fn pair_dots(a: &Tensor, b: &Tensor, pairs: &[[usize; 2]]) -> Result<Tensor> {
    let (cols, shape, pairs) = (a.cols(), [pairs.len(), 1], pairs.to_vec());
    let result = build(shape, block_rows(cols), |first, block| {
        let [a, b] = [a, b].map(values);
        simd!(for (out, [i, j]) in block.iter_mut().zip(&pairs[first..]) {
            *out = dot(&a[i * cols..][..cols], &b[j * cols..][..cols]);
        });
    });
    finish(&[a, b], shape, result, move |pass| {
        for (side, gradient) in pass.gradients.iter_mut().enumerate() {
            let terms =
                pairs.iter().zip(&*pass.upstream).map(|(pair, &pull)| (pair[side], (pair[1 - side], pull)));
            let (partners, other) = (Ragged::grouped(gradient.len() / cols, terms), pass.inputs[1 - side]);
            update(gradient, cols, |first, block| {
                simd!(for (row, out) in (first..).zip(block.chunks_exact_mut(cols)) {
                    for &(partner, pull) in &partners[row] {
                        add_scaled(out, pull, &other[partner * cols..]);
                    }
                });
            });
        }
    })
}

pub fn penalise(dots: &Tensor, skipped: &[usize], penalty: Penalty) -> Result<Tensor> {
    let (cols, skipped) = (dots.cols(), skipped.to_vec());
    let row_sum =
        |(row, &skipped): (&[f32], &usize)| sum(&row[..skipped], penalty) + sum(&row[skipped + 1..], penalty);
    let sums: Vec<f64> =
        values(dots).par_chunks(cols).zip(&skipped).with_min_len(block_rows(cols)).map(row_sum).collect();
    finish(&[dots], [1, 1], vec![sums.iter().sum::<f64>() as f32], move |pass| {
        let (pull, dots) = (pass.upstream[0], pass.inputs[0]);
        update(&mut pass.gradients[0], cols, |first, block| {
            simd!(for (row, out) in (first..).zip(block.chunks_exact_mut(cols)) {
                let untouched = out[skipped[row]];
                for (out, &t) in izip!(&mut *out, &dots[row * cols..]) {
                    *out += pull * slope(t, penalty);
                }
                out[skipped[row]] = untouched;
            });
        });
    })
}

fn sum(dots: &[f32], penalty: Penalty) -> f64 {
    // `softplus(t) = max(t, 0) + ln(1 + exp(-|t|))`, and 64 factors of at most 2 can share one logarithm.
    let chunk_sum = |chunk: &[f32]| {
        let hinges: f32 = chunk.iter().map(|&t| if t < 0.0 { 0.0 } else { t }).sum();
        let mut factors = [1.0; 64];
        if penalty == Penalty::Softplus {
            simd!(for (factor, &t) in factors.iter_mut().zip(chunk) {
                *factor += decay(t);
            });
        }
        f64::from(hinges + factors.iter().product::<f32>().ln())
    };
    dots.chunks(64).map(chunk_sum).sum()
}

#[inline(always)]
fn slope(t: f32, penalty: Penalty) -> f32 {
    let decay = if penalty == Penalty::Softplus { decay(t) } else { 0.0 };
    (if t > 0.0 { 1.0 } else { decay }) / (1.0 + decay)
}

/// `exp(-|t|)`, kept well clear of subnormal numbers, which are slow.
#[inline(always)]
fn decay(t: f32) -> f32 {
    exp(-t.abs().min(40.0))
}
