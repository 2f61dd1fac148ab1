//! Numbers that refuse a value out of range while the spec is read, so the error has its position.

use serde::{Deserialize, Serialize};

use crate::tensor::MIN_TEMPERATURE;

macro_rules! ranged {
    ($($(#[$doc:meta])* $name:ident: $value:ident if $holds:expr, $range:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(try_from = "f32", into = "f32")]
        pub struct $name(f32);

        impl $name {
            /// For defaults written in code.
            ///
            /// # Panics
            /// If the value is out of range.
            pub const fn new($value: f32) -> Self {
                assert!($value.is_finite() && $holds, concat!("the value must be ", $range));
                Self($value)
            }

            /// The number.
            pub const fn get(self) -> f32 {
                self.0
            }
        }

        impl TryFrom<f32> for $name {
            type Error = String;

            fn try_from($value: f32) -> Result<Self, String> {
                let holds = $value.is_finite() && $holds;
                holds.then_some(Self($value)).ok_or_else(|| format!("{} is out of range: it must be {}", $value, $range))
            }
        }

        impl From<$name> for f32 {
            fn from(value: $name) -> Self {
                value.0
            }
        }
    )*};
}

ranged! {
    /// A share, from 0 to 1.
    Ratio: value if matches!(value, 0.0..=1.0), "from 0 to 1";
    /// A probability that cannot be certain, such as dropout's.
    Rate: value if matches!(value, 0.0..1.0), "at least 0 and below 1";
    /// A number above 0.
    Positive: value if value > 0.0, "above 0";
    /// A number of at least 0.
    NonNegative: value if value >= 0.0, "at least 0";
    /// The temperature of a contrastive loss.
    Temperature: value if value >= MIN_TEMPERATURE, "at least 0.01";
}

impl Ratio {
    /// This share of `total`, rounded down.
    pub fn of(self, total: usize) -> usize {
        // In binary 0.7 is a little under seven tenths, yet 0.7 of 10 must be 7.
        let share = f64::from(self.0) * total as f64 * (1.0 + f64::from(f32::EPSILON));
        (share as usize).min(total)
    }
}

/// A whole number from `MIN` to `MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "usize", into = "usize")]
pub struct Whole<const MIN: usize, const MAX: usize>(usize);

/// A number of things, at least one.
pub type Count = Whole<1, 1_000_000_000>;
/// The width of a layer.
pub type Width = Whole<1, 2048>;
/// A number of layers.
pub type Depth = Whole<1, 32>;

impl<const MIN: usize, const MAX: usize> Whole<MIN, MAX> {
    /// For defaults written in code.
    ///
    /// # Panics
    /// If the value is out of range.
    pub const fn new(value: usize) -> Self {
        assert!(MIN <= value && value <= MAX, "the value is out of range");
        Self(value)
    }

    /// The number.
    pub const fn get(self) -> usize {
        self.0
    }
}

impl<const MIN: usize, const MAX: usize> TryFrom<usize> for Whole<MIN, MAX> {
    type Error = String;

    fn try_from(value: usize) -> Result<Self, String> {
        let holds = (MIN..=MAX).contains(&value);
        holds
            .then_some(Self(value))
            .ok_or_else(|| format!("{value} is out of range: it must be from {MIN} to {MAX}"))
    }
}

impl<const MIN: usize, const MAX: usize> From<Whole<MIN, MAX>> for usize {
    fn from(value: Whole<MIN, MAX>) -> Self {
        value.0
    }
}
