//! The matrix product on one thread, and how kernels divide their rows around it.

use crate::tensor::Precision;

/// Rows per product: enough to repay packing the weights, few enough to stay in cache.
const PRODUCT_ROWS: usize = if cfg!(test) { 3 } else { 768 };
/// A product is quickest on whole vectors.
const ROW_STEP: usize = if cfg!(test) { 1 } else { 16 };
/// The multiply-adds below which another thread costs more than it saves.
const WORK_PER_THREAD: usize = if cfg!(test) { 16 } else { 1 << 19 };

/// How a layer's rows are cut into blocks, and the blocks dealt to the threads.
#[derive(Clone, Copy)]
pub struct RowBlocks {
    /// The rows of each block but the last.
    pub rows: usize,
    pub per_thread: usize,
}

impl RowBlocks {
    pub fn new(rows: usize, work_per_row: usize) -> Self {
        let threads = (rows * work_per_row / WORK_PER_THREAD).clamp(1, rayon::current_num_threads());
        let per_thread = rows.div_ceil(threads * PRODUCT_ROWS);
        Self { rows: rows.div_ceil(threads * per_thread).next_multiple_of(ROW_STEP), per_thread }
    }

    /// The rows of one thread.
    pub fn share(self) -> usize {
        self.rows * self.per_thread
    }
}

/// A row-major matrix in a slice, or its transpose.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub(super) values: &'a [f32],
    pub(super) shape: [usize; 2],
    pub(super) strides: [isize; 2],
}

impl<'a> Operand<'a> {
    /// The whole rows that `values` holds.
    pub fn new(values: &'a [f32], cols: usize) -> Self {
        Self { values, shape: [values.len() / cols, cols], strides: [cols as isize, 1] }
    }

    pub fn transposed(mut self) -> Self {
        self.shape.reverse();
        self.strides.reverse();
        self
    }
}

impl Precision {
    /// `out += factor * left * right`, with `out` row-major.
    pub(super) fn add_product(self, out: &mut [f32], factor: f32, left: Operand<'_>, right: Operand<'_>) {
        // SAFETY: the slice is initialised, and a unique borrow of the length given.
        unsafe { self.multiply(out.as_mut_ptr(), out.len(), true, factor, [left, right]) }
    }

    /// `out = factor * left * right`, with `out` row-major.
    pub(super) fn set_product(self, out: &mut [f32], factor: f32, left: Operand<'_>, right: Operand<'_>) {
        // SAFETY: the slice is a unique borrow of the length given.
        unsafe { self.multiply(out.as_mut_ptr(), out.len(), false, factor, [left, right]) }
    }

    /// Like [`set_product`](Self::set_product), into a vector that takes the product's size without being zeroed first.
    pub(super) fn write_product(
        self,
        out: &mut Vec<f32>,
        factor: f32,
        left: Operand<'_>,
        right: Operand<'_>,
    ) {
        let length = left.shape[0] * right.shape[1];
        out.clear();
        out.reserve_exact(length);
        // SAFETY: the vector has room for `length` elements, and the product writes them all and reads none.
        unsafe {
            self.multiply(out.as_mut_ptr(), length, false, factor, [left, right]);
            out.set_len(length);
        }
    }

    /// # Safety
    /// `out` must be valid for writing `length` elements, and with `add` for reading them, and must
    /// overlap neither operand.
    unsafe fn multiply(
        self,
        out: *mut f32,
        length: usize,
        add: bool,
        factor: f32,
        operands: [Operand<'_>; 2],
    ) {
        let [[rows, depth], [right_rows, cols]] = operands.map(|operand| operand.shape);
        assert!(depth == right_rows && length == rows * cols, "the shapes of a product must agree");
        #[cfg(target_arch = "x86_64")]
        if self == Self::Bf16 && super::bf16::is_supported() {
            // SAFETY: the CPU has the instructions, and the caller vouches for `out`.
            return unsafe { super::bf16::multiply(out, add, factor, operands) };
        }
        // SAFETY: the caller vouches for `out`.
        unsafe { multiply_f32(out, add, factor, operands) }
    }
}

/// # Safety
/// As for [`Precision::multiply`], with shapes that agree.
unsafe fn multiply_f32(out: *mut f32, add: bool, factor: f32, [left, right]: [Operand<'_>; 2]) {
    let ([rows, depth], cols) = (left.shape, right.shape[1]);
    // `gemm` cuts a last run of 9 to 15 columns in two slow halves, unless it gets that run alone.
    let cut = if cols % 16 > 8 { cols - cols % 16 } else { cols };
    for part in [0..cut, cut..cols].into_iter().filter(|part| !part.is_empty()) {
        // SAFETY: an `Operand`'s shape and strides address only its slice, `out` holds the result,
        // and `part` lies within the columns of both. Without depth, `right` is never read.
        unsafe {
            gemm::gemm(
                rows,
                part.len(),
                depth,
                out.wrapping_add(part.start),
                1,
                cols as isize,
                add,
                left.values.as_ptr(),
                left.strides[1],
                left.strides[0],
                right.values.as_ptr().wrapping_offset(part.start as isize * right.strides[1]),
                right.strides[1],
                right.strides[0],
                1.0,
                factor,
                false,
                false,
                false,
                gemm::Parallelism::None,
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Rng, Seed};
    use crate::tensor::Device;

    #[test]
    fn products_of_every_shape_and_layout_equal_naive_sums_of_the_rounded_operands() {
        let mut stream = Seed::new(5).stream();
        for _ in 0..300 {
            let [rows, depth, cols] = [40, 70, 120].map(|most| stream.random_range(1..most));
            let [flip_left, flip_right, add, bf16] = [(); 4].map(|()| stream.random::<bool>());
            let [left, right, before] = [rows * depth, depth * cols, rows * cols]
                .map(|count| (0..count).map(|_| stream.random_range(-1.0..1.0)).collect::<Vec<f32>>());
            let operand = |values, [rows, cols]: [usize; 2], flip| match flip {
                true => Operand::new(values, rows).transposed(),
                false => Operand::new(values, cols),
            };
            let (a, b) =
                (operand(&left, [rows, depth], flip_left), operand(&right, [depth, cols], flip_right));
            let (precision, mut ours) = (if bf16 { Precision::Bf16 } else { Precision::F32 }, before.clone());
            match add {
                true => precision.add_product(&mut ours, 0.5, a, b),
                false => precision.write_product(&mut ours, 0.5, a, b),
            }
            let at = |operand: Operand<'_>, row: usize, col: usize| {
                let value =
                    operand.values[row * operand.strides[0] as usize + col * operand.strides[1] as usize];
                if bf16 && Device::cpu().has_bf16() {
                    half::bf16::from_f32(value).to_f64()
                } else {
                    value.into()
                }
            };
            for (index, (&ours, &before)) in ours.iter().zip(&before).enumerate() {
                let sum: f64 = (0..depth).map(|k| at(a, index / cols, k) * at(b, k, index % cols)).sum();
                let expected = 0.5 * sum + if add { before.into() } else { 0.0 };
                assert!(
                    (f64::from(ours) - expected).abs() < 1e-5,
                    "{precision:?}, {rows} x {depth} x {cols}"
                );
            }
        }
    }

    #[test]
    fn a_product_without_depth_is_zero() {
        for precision in [Precision::F32, Precision::Bf16] {
            let mut out = [f32::NAN; 6];
            precision.set_product(&mut out, 1.0, Operand::new(&[], 2).transposed(), Operand::new(&[], 3));
            assert_eq!(out, [0.0; 6]);
        }
    }
}
