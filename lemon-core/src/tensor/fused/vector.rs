//! Loops over slices that the compiler vectorises. Each stops at the shortest of its slices.

use crate::tensor::Activation;

/// Compiles a block for AVX-512, AVX2 or NEON, and runs the best that the CPU has.
/// What the block calls must be inlined to share in that.
macro_rules! simd {
    ($body:expr) => {
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || $body,
        )
    };
}
pub(super) use simd;

const LANES: usize = 16;

pub fn add_to(total: &mut [f32], amount: &[f32]) {
    simd!(add_scaled(total, 1.0, amount));
}

#[inline(always)]
pub fn add_scaled(total: &mut [f32], factor: f32, amount: &[f32]) {
    for (total, amount) in total.iter_mut().zip(amount) {
        *total += factor * amount;
    }
}

/// Sums in [`LANES`] lanes, since the compiler may not reorder one sum.
#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let length = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..length].as_chunks::<LANES>(), b[..length].as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let mut sum = 0.0;
    for (a, b) in a_rest.iter().zip(b_rest) {
        sum += a * b;
    }
    sums.iter().fold(sum, |sum, lane| sum + lane)
}

/// `exp(x)` to a relative 3e-7, for `x` in -87..88. NaN stays NaN.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding 1.5 * 2^23 rounds to an integer and leaves it in the low bits.
    const ROUND: f32 = 12_582_912.0;
    // ln 2 in two parts, the first so short that its product with the integer is exact.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    let rounded = x * std::f32::consts::LOG2_E + ROUND;
    let twos = rounded - ROUND;
    let r = x - twos * LN_2[0] - twos * LN_2[1];
    let r2 = r * r;
    let tail = (0.5 + r * (1.0 / 6.0)) + r2 * ((1.0 / 24.0 + r * (1.0 / 120.0)) + r2 * (1.0 / 720.0));
    (1.0 + r + r2 * tail) * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}

/// Applies the activation in place. NaN stays NaN, so that a diverged run is noticed.
#[inline(always)]
pub fn activate(values: &mut [f32], activation: Activation) {
    if activation == Activation::Relu {
        for value in values {
            *value = if *value < 0.0 { 0.0 } else { *value };
        }
    }
}

/// Carries a gradient back through the activation, given the activated values.
#[inline(always)]
pub fn deactivate(gradient: &mut [f32], output: &[f32], activation: Activation) {
    if activation == Activation::Relu {
        for (gradient, &output) in gradient.iter_mut().zip(output) {
            *gradient = if output > 0.0 { *gradient } else { 0.0 };
        }
    }
}

/// Adds `bias`, which may be empty, to each row of a block, and activates it.
pub fn finish_rows(block: &mut [f32], cols: usize, bias: &[f32], activation: Activation) {
    simd!(for row in block.chunks_exact_mut(cols) {
        add_scaled(row, 1.0, bias);
        activate(row, activation);
    });
}

/// The backward pass of [`finish_rows`], in place.
pub fn unfinish_rows(
    block: &mut [f32],
    output: &[f32],
    cols: usize,
    bias: &mut [f32],
    activation: Activation,
) {
    simd!(for (row, output) in block.chunks_exact_mut(cols).zip(output.chunks_exact(cols)) {
        deactivate(row, output, activation);
        add_scaled(bias, 1.0, row);
    });
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_is_accurate_over_its_range() {
        for x in (-8700..8800).map(|step| step as f32 / 100.0) {
            assert!((f64::from(super::exp(x)) / f64::from(x).exp() - 1.0).abs() < 3e-7, "at {x}");
        }
        assert!(super::exp(f32::NAN).is_nan());
    }
}
