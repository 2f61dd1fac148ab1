//! The matrix product on one thread, and how kernels divide their rows around it.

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
    values: &'a [f32],
    shape: [usize; 2],
    strides: [isize; 2],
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

/// `out += factor * left * right`, with `out` row-major.
pub fn add_product(out: &mut [f32], factor: f32, left: Operand<'_>, right: Operand<'_>) {
    // SAFETY: the slice is initialised, and a unique borrow of the length given.
    unsafe { multiply(out.as_mut_ptr(), out.len(), true, factor, [left, right]) }
}

/// `out = factor * left * right`, with `out` row-major.
pub fn set_product(out: &mut [f32], factor: f32, left: Operand<'_>, right: Operand<'_>) {
    // SAFETY: the slice is a unique borrow of the length given.
    unsafe { multiply(out.as_mut_ptr(), out.len(), false, factor, [left, right]) }
}

/// Like [`set_product`], into a vector that takes the product's size without being zeroed first.
pub fn write_product(out: &mut Vec<f32>, factor: f32, left: Operand<'_>, right: Operand<'_>) {
    let length = left.shape[0] * right.shape[1];
    out.clear();
    out.reserve_exact(length);
    // SAFETY: the vector has room for `length` elements, and the product writes them all and reads none.
    unsafe {
        multiply(out.as_mut_ptr(), length, false, factor, [left, right]);
        out.set_len(length);
    }
}

/// # Safety
/// `out` must be valid for writing `length` elements, and with `add` for reading them, and must
/// overlap neither operand.
unsafe fn multiply(out: *mut f32, length: usize, add: bool, factor: f32, [left, right]: [Operand<'_>; 2]) {
    let ([rows, depth], cols) = (left.shape, right.shape[1]);
    assert!(depth == right.shape[0] && length == rows * cols, "the shapes of a product must agree");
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
