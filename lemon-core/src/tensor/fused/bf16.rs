//! The matrix product with both operands rounded to bfloat16 and all sums in float32, on AVX-512.
//!
//! `gemm` and `faer` have no such kernel. The instruction multiplies pairs of neighbours along the
//! depth, so both operands are first rounded into panels: [`LANES`] rows of the left one, or
//! columns of the right one, with a vector for each pair.

use std::arch::x86_64::*;
use std::cell::RefCell;

use bytemuck::{cast, cast_slice};

use super::product::Operand;

const LANES: usize = 16;
/// A tile's 8 x 3 vectors of sums and its operands fill the 32 registers.
const TILE_ROWS: usize = 8;
const TILE_PANELS: usize = 3;
/// The order that weaves two runs of [`LANES`] together.
const WEAVE: [u16; 2 * LANES] = [
    0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14,
    30, 15, 31,
];

thread_local! {
    static PANELS: RefCell<[Vec<__m512i>; 2]> = RefCell::default();
}

pub fn is_supported() -> bool {
    is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512bf16")
}

/// Where a tile's sums go.
#[derive(Clone, Copy)]
struct Target {
    first: *mut f32,
    row_stride: usize,
    /// The rows and columns from `first` to the matrix's ends.
    extent: [usize; 2],
    add: bool,
    factor: f32,
}

/// # Safety
/// The CPU must pass [`is_supported`]. `out` must be valid for writing the row-major product, and
/// with `add` for reading it.
#[target_feature(enable = "avx512bw,avx512bf16")]
pub unsafe fn multiply(out: *mut f32, add: bool, factor: f32, [left, right]: [Operand<'_>; 2]) {
    let ([rows, depth], cols) = (left.shape, right.shape[1]);
    let pairs = depth.div_ceil(2);
    let mut buffers = PANELS.take();
    let [left_buffer, right_buffer] = &mut buffers;
    let (left, right) = (pack(left_buffer, left), pack(right_buffer, right.transposed()));
    for row in (0..rows).step_by(TILE_ROWS) {
        let left: &[[i32; LANES]] = cast_slice(&left[row / LANES * pairs..][..pairs]);
        let half = row % LANES / TILE_ROWS;
        let mut col = 0;
        while col < cols {
            let (first, right) = (out.wrapping_add(row * cols + col), &right[col / LANES * pairs..]);
            let target = Target { first, row_stride: cols, extent: [rows - row, cols - col], add, factor };
            // One panel alone has too few sums to hide the instruction's latency, so four go as two and two.
            // SAFETY: the target lies within `out`, and each tile is given the panels that it reads.
            col += unsafe {
                match (cols - col).div_ceil(LANES) {
                    1 => tile::<1>(left, half, right, target),
                    2 | 4 => tile::<2>(left, half, right, target),
                    _ => tile::<TILE_PANELS>(left, half, right, target),
                }
            };
        }
    }
    PANELS.set(buffers);
}

/// Multiplies one half of a left panel by `N` right panels. Returns the columns that it covered.
///
/// # Safety
/// The target's extent must be valid as in [`multiply`], and reach into all `N` panels.
#[target_feature(enable = "avx512bw,avx512bf16")]
unsafe fn tile<const N: usize>(left: &[[i32; LANES]], half: usize, right: &[__m512i], to: Target) -> usize {
    let right: [&[__m512i]; N] = std::array::from_fn(|panel| &right[panel * left.len()..][..left.len()]);
    let mut sums = [[_mm512_setzero_ps(); N]; TILE_ROWS];
    for (pair, left) in left.iter().enumerate() {
        for (sums, &left) in sums.iter_mut().zip(&left.as_chunks::<TILE_ROWS>().0[half & 1]) {
            for (sum, right) in sums.iter_mut().zip(right) {
                *sum = _mm512_dpbf16_ps(*sum, cast(_mm512_set1_epi32(left)), cast(right[pair]));
            }
        }
    }
    let factor = _mm512_set1_ps(to.factor);
    for (row, sums) in sums.into_iter().enumerate() {
        for (panel, sum) in sums.into_iter().enumerate() {
            let inside = if row < to.extent[0] { first_lanes(to.extent[1] - panel * LANES) } else { 0 };
            let place = to.first.wrapping_add(row * to.row_stride + panel * LANES);
            // SAFETY: the mask leaves out every lane beyond the target's extent.
            unsafe {
                let old = if to.add { _mm512_maskz_loadu_ps(inside, place) } else { _mm512_setzero_ps() };
                _mm512_mask_storeu_ps(place, inside, _mm512_fmadd_ps(sum, factor, old));
            }
        }
    }
    N * LANES
}

/// Rounds the rows of `operand` into panels, padded with zeros.
#[target_feature(enable = "avx512bw,avx512bf16")]
fn pack<'a>(buffer: &'a mut Vec<__m512i>, operand: Operand<'_>) -> &'a [__m512i] {
    let [rows, depth] = operand.shape;
    let (panels, pairs) = (rows.div_ceil(LANES), depth.div_ceil(2));
    buffer.resize(buffer.len().max(panels * pairs), _mm512_setzero_si512());
    let blocks = pairs.div_ceil(LANES);
    let mut place = |panel: usize, block: usize, vectors: [__m512i; LANES]| {
        let rest = &mut buffer[panel * pairs..][block * LANES..pairs];
        match rest.first_chunk_mut() {
            Some(whole) => *whole = vectors,
            None => rest.copy_from_slice(&vectors[..rest.len()]),
        }
    };
    // Either way the operand is read in the order that it is stored.
    let mut vectors = [_mm512_setzero_si512(); LANES];
    if operand.strides[1] == 1 {
        for (panel, block) in itertools::iproduct!(0..panels, 0..blocks) {
            let [first_row, first] = [panel * LANES, 2 * block * LANES];
            for (row, vector) in (first_row..).zip(&mut vectors) {
                let [low, high] = [first, first + LANES];
                *vector = round(
                    load(operand, [rows, depth], [row, low]),
                    load(operand, [rows, depth], [row, high]),
                );
            }
            place(panel, block, transpose(vectors));
        }
    } else {
        for (block, panel) in itertools::iproduct!(0..blocks, 0..panels) {
            for (pair, vector) in (block * LANES..).zip(&mut vectors) {
                let even = load(operand, [depth, rows], [2 * pair, panel * LANES]);
                let odd = load(operand, [depth, rows], [2 * pair + 1, panel * LANES]);
                *vector = _mm512_permutexvar_epi16(cast(WEAVE), round(even, odd));
            }
            place(panel, block, vectors);
        }
    }
    &buffer[..panels * pairs]
}

/// The values from `[row, col]` along a row of the operand as it is `stored`, with zeros past its ends.
#[inline]
#[target_feature(enable = "avx512bw,avx512bf16")]
fn load(operand: Operand<'_>, stored: [usize; 2], [row, col]: [usize; 2]) -> __m512 {
    let inside = if row < stored[0] { first_lanes(stored[1].saturating_sub(col)) } else { 0 };
    // SAFETY: an operand's slice holds its whole rows, and the mask leaves out every lane beyond them.
    unsafe { _mm512_maskz_loadu_ps(inside, operand.values.as_ptr().wrapping_add(row * stored[1] + col)) }
}

#[inline]
fn first_lanes(count: usize) -> __mmask16 {
    ((1u32 << count.min(LANES)) - 1) as __mmask16
}

/// `low` then `high`, each value rounded to the nearest bfloat16.
#[inline]
#[target_feature(enable = "avx512bw,avx512bf16")]
fn round(low: __m512, high: __m512) -> __m512i {
    cast(_mm512_cvtne2ps_pbh(high, low))
}

/// Weaving the first eight vectors with the last eight, four times over, transposes all sixteen.
#[inline]
#[target_feature(enable = "avx512bw,avx512bf16")]
fn transpose(mut vectors: [__m512i; LANES]) -> [__m512i; LANES] {
    let [low, high]: [__m256i; 2] = cast(WEAVE);
    let (low, high) = (_mm512_cvtepu16_epi32(low), _mm512_cvtepu16_epi32(high));
    for _ in 0..LANES.ilog2() {
        let before = vectors;
        for index in 0..LANES / 2 {
            let (a, b) = (before[index], before[index + LANES / 2]);
            vectors[2 * index] = _mm512_permutex2var_epi32(a, low, b);
            vectors[2 * index + 1] = _mm512_permutex2var_epi32(a, high, b);
        }
    }
    vectors
}
