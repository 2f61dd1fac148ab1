//! Linear, relu, linear, a block of rows at a time.
//!
//! In a trained network about a quarter of the hidden units are zero for a whole block. Leaving
//! them out of five of the six products changes no result. The hidden layer is held with a row
//! per unit, so that leaving one out is a plain copy.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::product::{Operand, RowBlocks};
use super::vector::{activate, add_scaled, add_to, deactivate, dot, finish_rows, simd};
use super::{add_parts, block_rows, build, finish, update, values};
use crate::Result;
use crate::tensor::{Activation, Precision, Tensor, tape};

/// The hidden layer of one block.
struct Hidden {
    /// The units that are not zero throughout.
    live: Vec<usize>,
    /// A row per live unit.
    values: Vec<f32>,
}

/// `operands` are the input, then the weight and the bias of each layer.
pub fn mlp(operands: [&Tensor; 5]) -> Result<Tensor> {
    let ([rows, inputs], [outputs, units]) = (operands[0].shape, operands[3].shape);
    let [x, first, first_bias, second, second_bias] = operands.map(values);
    let (blocks, keep) = (RowBlocks::new(rows, (inputs + outputs) * units), tape::is_recording());
    let precision = tape::precision();
    let second =
        build([units, outputs], block_rows(outputs), |unit, block| add_columns(block, outputs, second, unit));
    let kept: Vec<OnceLock<Hidden>> = (0..rows.div_ceil(blocks.rows)).map(|_| OnceLock::new()).collect();
    let result = build([rows, outputs], blocks.rows, |row, block| {
        let height = block.len() / outputs;
        let hidden = Hidden::new(
            precision,
            first,
            first_bias,
            Operand::new(&x[row * inputs..][..height * inputs], inputs),
            inputs,
        );
        let second = hidden.rows_of(&second, outputs);
        precision.set_product(
            block,
            1.0,
            Operand::new(&hidden.values, height).transposed(),
            Operand::new(&second, outputs),
        );
        finish_rows(block, outputs, second_bias, Activation::None);
        if keep {
            kept[row / blocks.rows].get_or_init(|| hidden);
        }
    });
    finish(&operands, [rows, outputs], result, move |pass| {
        let [on_x, on_first, on_first_bias, on_second, on_second_bias] = pass.gradients else { return };
        let shares = (
            pass.upstream.par_chunks(blocks.share() * outputs),
            pass.inputs[0].par_chunks(blocks.share() * inputs),
            on_x.par_chunks_mut(blocks.share() * inputs),
            kept.par_chunks(blocks.per_thread),
        );
        let backward = |upstream: &[f32], x: &[f32], on_x: &mut [f32], kept: &[OnceLock<Hidden>]| {
            let mut sums = [units * inputs, units, units * outputs, outputs].map(|size| vec![0.0; size]);
            let ([on_first, on_first_bias, on_second, on_second_bias], mut on_hidden, mut part) =
                (&mut sums, Vec::new(), Vec::new());
            let [wide, narrow] = [outputs, inputs].map(|cols| blocks.rows * cols);
            let kept = kept.iter().filter_map(OnceLock::get);
            for (upstream, x, on_x, hidden) in
                itertools::izip!(upstream.chunks(wide), x.chunks(narrow), on_x.chunks_mut(narrow), kept)
            {
                let height = x.len() / inputs;
                simd!(for row in upstream.chunks_exact(outputs) {
                    add_scaled(on_second_bias, 1.0, row);
                });
                let upstream = Operand::new(upstream, outputs);
                precision.write_product(&mut part, 1.0, Operand::new(&hidden.values, height), upstream);
                hidden.add_rows_to(on_second, &part, outputs);
                precision.write_product(
                    &mut on_hidden,
                    1.0,
                    Operand::new(&hidden.rows_of(&second, outputs), outputs),
                    upstream.transposed(),
                );
                hidden.deactivate(&mut on_hidden, height, on_first_bias);
                let on_hidden = Operand::new(&on_hidden, height);
                precision.write_product(&mut part, 1.0, on_hidden, Operand::new(x, inputs));
                hidden.add_rows_to(on_first, &part, inputs);
                precision.add_product(
                    on_x,
                    1.0,
                    on_hidden.transposed(),
                    Operand::new(&hidden.rows_of(pass.inputs[1], inputs), inputs),
                );
            }
            sums
        };
        let parts: Vec<_> = shares
            .into_par_iter()
            .map(|(upstream, x, on_x, kept)| backward(upstream, x, on_x, kept))
            .collect();
        for (total, which) in [(on_first, 0), (on_first_bias, 1), (on_second_bias, 3)] {
            add_parts(total, parts.iter().map(|part| &part[which][..]));
        }
        update(on_second, units, |output, block| {
            parts.iter().for_each(|part| add_columns(block, units, &part[2], output))
        });
    })
}

impl Hidden {
    fn new(precision: Precision, weight: &[f32], bias: &[f32], x: Operand<'_>, inputs: usize) -> Self {
        let (mut values, mut live) = (Vec::new(), Vec::new());
        precision.write_product(&mut values, 1.0, Operand::new(weight, inputs), x.transposed());
        let height = values.len() / bias.len();
        simd!(for (unit, bias) in bias.iter().enumerate() {
            let row = &mut values[unit * height..][..height];
            row.iter_mut().for_each(|value| *value += bias);
            activate(row, Activation::Relu);
            if row.iter().fold(false, |any, &value| any | (value != 0.0)) {
                values.copy_within(unit * height..(unit + 1) * height, live.len() * height);
                live.push(unit);
            }
        });
        values.truncate(live.len() * height);
        Self { live, values }
    }

    /// The live units' rows of a matrix with a row per unit.
    fn rows_of(&self, matrix: &[f32], cols: usize) -> Vec<f32> {
        self.live.iter().map(|unit| &matrix[unit * cols..][..cols]).collect::<Vec<_>>().concat()
    }

    /// The reverse of [`rows_of`](Self::rows_of).
    fn add_rows_to(&self, matrix: &mut [f32], rows: &[f32], cols: usize) {
        self.live
            .iter()
            .zip(rows.chunks_exact(cols))
            .for_each(|(unit, row)| add_to(&mut matrix[unit * cols..], row));
    }

    /// Carries a gradient back through the relu and into the bias.
    fn deactivate(&self, gradient: &mut [f32], height: usize, on_bias: &mut [f32]) {
        let ones = vec![1.0; height];
        simd!({
            deactivate(gradient, &self.values, Activation::Relu);
            for (&unit, row) in self.live.iter().zip(gradient.chunks_exact(height)) {
                on_bias[unit] += dot(row, &ones);
            }
        });
    }
}

/// Adds the columns of `matrix` from `first` on to the rows of `block`, which are `length` long.
fn add_columns(block: &mut [f32], length: usize, matrix: &[f32], first: usize) {
    // Eight rows of the matrix at a time, so that both sides are read from cache.
    let cols = matrix.len() / length;
    for (band, rows) in matrix.chunks(8 * cols).enumerate() {
        for (col, out) in (first..).zip(block.chunks_exact_mut(length)) {
            out[8 * band..].iter_mut().zip(rows.chunks_exact(cols)).for_each(|(out, row)| *out += row[col]);
        }
    }
}
