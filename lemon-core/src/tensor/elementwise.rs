//! Arithmetic and reductions. They are cheap, so every device runs dfdx's own.

use dfdx::prelude::{Axis, BroadcastTo, HasShape, Rank0, ReshapeTo, SumTo, TryAdd, TryDiv, TryMul, TrySub};

use super::stock::{Backend, Raw, stock_op};
use super::{Tensor, require};
use crate::Result;

macro_rules! unary {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),*) = $stock:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self $(, $argument: f32)*) -> Result<Self> {
            if self.is_empty() {
                return Ok(self.clone());
            }
            stock_op!(x = self => x.$stock($($argument),*))
        }
    )*};
}

macro_rules! binary {
    ($($(#[$doc:meta])* $name:ident = $stock:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// An operand with one row or one column is repeated to fit the other.
        pub fn $name(&self, other: &Self) -> Result<Self> {
            let shape = common_shape(stringify!($name), self, other)?;
            if shape.contains(&0) {
                return self.device.zeros(shape);
            }
            // dfdx's backward pass refuses one tensor as both operands.
            let other = if self.is_same(other) { &other.shift(0.0)? } else { other };
            stock_op!(a = self, b = other => stretch(a, shape)?.$stock(stretch(b, shape)?))
        }
    )*};
}

impl Tensor {
    unary! {
        /// Each element times `factor`.
        scale(factor) = try_mul;
        /// Each element plus `amount`.
        shift(amount) = try_add;
        /// Each element limited to `low..=high`.
        clamp(low, high) = try_clamp;
        /// Each element to the power `exponent`.
        powf(exponent) = try_powf;
        /// Each element's absolute value.
        abs() = try_abs;
        /// Each element's exponential.
        exp() = try_exp;
        /// Each element's natural logarithm.
        ln() = try_ln;
        /// Each element, or zero if it is negative.
        relu() = try_relu;
        /// Each element's logistic function.
        sigmoid() = try_sigmoid;
        /// Each element's square root.
        sqrt() = try_sqrt;
        /// Each element's square.
        square() = try_square;
    }

    binary! {
        /// The sum of each pair of elements.
        add = try_add;
        /// The difference of each pair of elements.
        sub = try_sub;
        /// The product of each pair of elements.
        mul = try_mul;
        /// The quotient of each pair of elements.
        div = try_div;
        /// The larger of each pair of elements.
        maximum = try_maximum;
        /// The binary cross-entropy of each logit here against its probability in `other`.
        binary_cross_entropy = try_bce_with_logits;
    }

    /// `ln(1 + exp(x))` of each element, without overflow.
    pub fn softplus(&self) -> Result<Self> {
        self.binary_cross_entropy(&self.device.zeros([1, 1])?)
    }

    /// The logarithm of the softmax of each row.
    pub fn log_softmax(&self) -> Result<Self> {
        if self.is_empty() {
            return Ok(self.clone());
        }
        stock_op!(x = self => x.try_log_softmax::<Axis<1>>())
    }

    /// The sum of each row, as a column.
    pub fn row_sums(&self) -> Result<Self> {
        if self.is_empty() {
            return self.device.zeros([self.rows(), 1]);
        }
        stock_op!(x = self => x.try_sum::<(usize,), Axis<1>>()?.try_reshape_like(&(self.rows(), 1)))
    }

    /// The sum of each column, as a row.
    pub fn column_sums(&self) -> Result<Self> {
        if self.is_empty() {
            return self.device.zeros([1, self.cols()]);
        }
        stock_op!(x = self => x.try_sum::<(usize,), Axis<0>>()?.try_reshape_like(&(1, self.cols())))
    }

    /// The sum of all elements.
    pub fn sum(&self) -> Result<Self> {
        self.row_sums()?.column_sums()
    }

    /// The mean of all elements. The mean of nothing is zero.
    pub fn mean(&self) -> Result<Self> {
        self.sum()?.scale(1.0 / (self.rows() * self.cols()).max(1) as f32)
    }
}

fn common_shape(op: &'static str, a: &Tensor, b: &Tensor) -> Result<[usize; 2]> {
    let shape = [0, 1].map(|axis| if a.shape[axis] == 1 { b.shape[axis] } else { a.shape[axis] });
    require(op, (0..2).all(|axis| [1, shape[axis]].contains(&b.shape[axis])), &[a, b])?;
    Ok(shape)
}

/// Repeats a row, a column or a scalar to `shape`, without a copy.
fn stretch<D: Backend>(x: Raw<D>, [rows, cols]: [usize; 2]) -> Result<Raw<D>, D::Err> {
    let shape = (rows, cols);
    match *x.shape() {
        own if own == shape => Ok(x),
        (1, 1) => x.try_reshape_like(&Rank0::default())?.try_broadcast_like(&shape),
        (1, _) => x.try_reshape_like(&(cols,))?.try_broadcast_like::<_, Axis<0>>(&shape),
        _ => x.try_reshape_like(&(rows,))?.try_broadcast_like::<_, Axis<1>>(&shape),
    }
}
