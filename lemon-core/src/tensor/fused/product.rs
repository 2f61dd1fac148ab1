//! The matrix product on one thread. The kernels around it divide the work.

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
    multiply(out, true, factor, left, right);
}

/// `out = factor * left * right`, with `out` row-major.
pub fn set_product(out: &mut [f32], factor: f32, left: Operand<'_>, right: Operand<'_>) {
    multiply(out, false, factor, left, right);
}

fn multiply(out: &mut [f32], add: bool, factor: f32, left: Operand<'_>, right: Operand<'_>) {
    let ([rows, depth], cols) = (left.shape, right.shape[1]);
    assert!(depth == right.shape[0] && out.len() == rows * cols, "the shapes of a product must agree");
    // SAFETY: an `Operand`'s shape and strides address only its slice, `out` was just checked to
    // hold the result, and as a unique borrow it overlaps neither.
    unsafe {
        gemm::gemm(
            rows,
            cols,
            depth,
            out.as_mut_ptr(),
            1,
            cols as isize,
            add,
            left.values.as_ptr(),
            left.strides[1],
            left.strides[0],
            right.values.as_ptr(),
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
