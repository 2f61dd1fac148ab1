use std::ops::Range;

use itertools::izip;
use rayon::prelude::*;

use super::product::Operand;
use super::vector::{add_scaled, dot, exp, simd};
use super::{add_parts, finish, values};
use crate::Result;
use crate::tensor::similarity::EXPONENTS;
use crate::tensor::{Negatives, Precision, Tensor, tape};

/// The most rows and columns of a tile.
const TILE: [usize; 2] = if cfg!(test) { [3, 4] } else { [384, 384] };
/// The scores kept for the backward pass (256 MiB). Tiles beyond them are computed again.
const KEPT_SCORES: usize = if cfg!(test) { 60 } else { 64 << 20 };

/// The tiles of one thread, whose rows no other thread has.
#[derive(Default)]
struct Share {
    rows: Range<usize>,
    tiles: Vec<Tile>,
}

struct Tile {
    rows: Range<usize>,
    cols: Range<usize>,
    /// Empty unless kept from the forward pass.
    scores: Vec<f32>,
}

/// The sums for the rows of `a`, then those for the rows of `b`, as one column.
pub fn negative_sums(negatives: &Negatives, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let (negatives, width, split) = (negatives.clone(), a.cols(), a.rows());
    let mut shares = divide(&negatives, a.rows() * b.rows() * width);
    let budget = if tape::is_recording() { KEPT_SCORES / shares.len() } else { 0 };
    let (operands, precision) = ([values(a), values(b)], tape::precision());
    let sum_share = |share: &mut Share| {
        let (mut sums, mut scores, mut kept) = (vec![0.0; split + b.rows()], Vec::new(), 0);
        let (row_sums, column_sums) = sums.split_at_mut(split);
        for tile in &mut share.tiles {
            let [row_counts, column_counts] = tile.counts(&negatives);
            tile.score(&mut scores, &negatives, operands, width, precision);
            simd!(for (scores, sum, &count) in
                izip!(scores.chunks_exact(tile.cols.len()), &mut row_sums[tile.rows.clone()], row_counts)
            {
                *sum += dot(scores, column_counts);
                add_scaled(&mut column_sums[tile.cols.clone()], count, scores);
            });
            kept += scores.len();
            if kept <= budget {
                tile.scores = std::mem::take(&mut scores);
            }
        }
        sums
    };
    let parts: Vec<_> = shares.par_iter_mut().map(sum_share).collect();
    let mut result = vec![0.0; split + b.rows()];
    add_parts(&mut result, parts.iter().map(Vec::as_slice));
    finish(&[a, b], [result.len(), 1], result, move |pass| {
        let [on_a, on_b] = pass.gradients else { return };
        let (operands, (by_row, by_column)) =
            ([pass.inputs[0], pass.inputs[1]], pass.upstream.split_at(split));
        let mut rest = &mut on_a[..];
        let on_rows: Vec<_> =
            shares.iter().filter_map(|share| rest.split_off_mut(..share.rows.len() * width)).collect();
        // The first thread adds to the gradient of `b` itself, and the others to one of their own.
        let mut partial = vec![Vec::new(); shares.len()];
        std::mem::swap(&mut partial[0], on_b);
        (shares, on_rows, &mut partial).into_par_iter().for_each(|(share, on_a, on_b)| {
            on_b.resize(operands[1].len(), 0.0);
            let mut pulls = Vec::new();
            for mut tile in share.tiles {
                match tile.scores.is_empty() {
                    true => tile.score(&mut pulls, &negatives, operands, width, precision),
                    false => pulls = std::mem::take(&mut tile.scores),
                }
                let [row_counts, column_counts] = tile.counts(&negatives);
                simd!(for (pulls, by_row, row_count) in
                    izip!(pulls.chunks_exact_mut(tile.cols.len()), &by_row[tile.rows.clone()], row_counts)
                {
                    for (pull, by_column, column_count) in
                        izip!(pulls, &by_column[tile.cols.clone()], column_counts)
                    {
                        *pull *= by_row * column_count + by_column * row_count;
                    }
                });
                let (pulls, [a, b]) = (Operand::new(&pulls, tile.cols.len()), tile.operands(operands, width));
                let on_a =
                    &mut on_a[(tile.rows.start - share.rows.start) * width..][..tile.rows.len() * width];
                precision.add_product(on_a, negatives.sharpness, pulls, b);
                precision.add_product(
                    &mut on_b[tile.cols.start * width..tile.cols.end * width],
                    negatives.sharpness,
                    pulls.transposed(),
                    a,
                );
            }
        });
        std::mem::swap(&mut partial[0], on_b);
        add_parts(on_b, partial[1..].iter().map(Vec::as_slice));
    })
}

/// Cuts the pairs into tiles, and deals runs of rows of about equal area to the threads.
fn divide(negatives: &Negatives, work: usize) -> Vec<Share> {
    let threads = (work / (TILE[0] * TILE[1] * 8)).clamp(1, rayon::current_num_threads());
    let rows = negatives.sides[0].groups.rows();
    let bands = negatives.bands(rows.div_ceil(rows.div_ceil(TILE[0]).next_multiple_of(threads)));
    let area = |[rows, cols]: &[Range<usize>; 2]| rows.len() * cols.len();
    let total = bands.iter().map(area).sum::<usize>();
    let (mut shares, mut done) = (vec![Share::default()], 0);
    for band in &bands {
        let [rows, cols] = band;
        if (done + area(band) / 2) * threads > total * shares.len() {
            let end = shares[shares.len() - 1].rows.end;
            shares.push(Share { rows: end..end, tiles: Vec::new() });
        }
        done += area(band);
        let share = shares.last_mut().expect("there is a first share");
        share.rows.end = rows.end;
        let tile = |cols| Tile { rows: rows.clone(), cols, scores: Vec::new() };
        share
            .tiles
            .extend(cols.clone().step_by(TILE[1]).map(|first| tile(first..cols.end.min(first + TILE[1]))));
    }
    shares
}

impl Tile {
    fn counts<'a>(&self, negatives: &'a Negatives) -> [&'a [f32]; 2] {
        [&negatives.sides[0].counts[self.rows.clone()], &negatives.sides[1].counts[self.cols.clone()]]
    }

    fn operands<'a>(&self, [a, b]: [&'a [f32]; 2], width: usize) -> [Operand<'a>; 2] {
        [(a, &self.rows), (b, &self.cols)]
            .map(|(all, rows)| Operand::new(&all[rows.start * width..rows.end * width], width))
    }

    /// Writes the score of each pair, and zero for those that are not negatives.
    fn score(
        &self,
        scores: &mut Vec<f32>,
        negatives: &Negatives,
        operands: [&[f32]; 2],
        width: usize,
        precision: Precision,
    ) {
        let ([a, b], offset) = (self.operands(operands, width), negatives.offset);
        precision.write_product(scores, negatives.sharpness, a, b.transposed());
        simd!(for score in scores.iter_mut() {
            let exponent = *score - offset;
            *score = exp(if exponent < EXPONENTS.start { EXPONENTS.start } else { exponent });
        });
        let inside = |col: usize| col.clamp(self.cols.start, self.cols.end) - self.cols.start;
        for (row, scores) in self.rows.clone().zip(scores.chunks_exact_mut(self.cols.len())) {
            let excluded = negatives.excluded(row);
            scores[inside(excluded.start)..inside(excluded.end)].fill(0.0);
        }
    }
}
