use rayon::prelude::*;

use super::product::{Operand, RowBlocks};
use super::vector::{finish_rows, unfinish_rows};
use super::{add_parts, build, finish, values};
use crate::Result;
use crate::tensor::similarity::pieces;
use crate::tensor::{Activation, Tensor, tape};

/// `operands` are the input, the weight and perhaps a bias.
pub fn linear(operands: &[&Tensor], activation: Activation) -> Result<Tensor> {
    let ([rows, inputs], outputs) = (operands[0].shape, operands[1].rows());
    let blocks = RowBlocks::new(rows, inputs * outputs);
    let (share, precision) = (blocks.share(), tape::precision());
    let (x, weight) = (values(operands[0]), Operand::new(values(operands[1]), inputs));
    let bias = operands.get(2).map_or(&[][..], |bias| values(bias));
    let result = build([rows, outputs], blocks.rows, |first, block| {
        let x = &x[first * inputs..][..block.len() / outputs * inputs];
        precision.set_product(block, 1.0, Operand::new(x, inputs), weight.transposed());
        finish_rows(block, outputs, bias, activation);
    });
    finish(operands, [rows, outputs], result, move |pass| {
        let weight = Operand::new(pass.inputs[1], inputs);
        let [on_x, on_weight, on_bias @ ..] = pass.gradients else { return };
        // The first thread adds to the weight's gradient itself, and the others to one of their own.
        let mut partial = vec![(Vec::new(), vec![0.0; outputs]); rows.div_ceil(share)];
        std::mem::swap(&mut partial[0].0, on_weight);
        let shares = (
            pass.upstream.par_chunks_mut(share * outputs),
            pass.output.par_chunks(share * outputs),
            pass.inputs[0].par_chunks(share * inputs),
            on_x.par_chunks_mut(share * inputs),
            &mut partial,
        );
        shares.into_par_iter().for_each(|(upstream, output, x, on_x, (on_weight, on_bias))| {
            on_weight.resize(outputs * inputs, 0.0);
            for rows in pieces(0..x.len() / inputs, blocks.rows) {
                let [narrow, wide] = [inputs, outputs].map(|cols| rows.start * cols..rows.end * cols);
                unfinish_rows(
                    &mut upstream[wide.clone()],
                    &output[wide.clone()],
                    outputs,
                    on_bias,
                    activation,
                );
                let upstream = Operand::new(&upstream[wide], outputs);
                precision.add_product(&mut on_x[narrow.clone()], 1.0, upstream, weight);
                precision.add_product(
                    on_weight,
                    1.0,
                    upstream.transposed(),
                    Operand::new(&x[narrow], inputs),
                );
            }
        });
        std::mem::swap(&mut partial[0].0, on_weight);
        add_parts(on_weight, partial[1..].iter().map(|part| &part.0[..]));
        on_bias.iter_mut().for_each(|on_bias| add_parts(on_bias, partial.iter().map(|part| &part.1[..])));
    })
}
