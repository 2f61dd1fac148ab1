/// Maps values onto one side of a drawing.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    pub low: f64,
    pub high: f64,
    pixels: [f64; 2],
    whole_numbers: bool,
}

impl Scale {
    /// Covers the finite `values`, with a little room at both ends.
    pub fn new(values: impl Iterator<Item = f64>, pixels: [f64; 2]) -> Self {
        let values: Vec<f64> = values.filter(|value| value.is_finite()).collect();
        let low = values.iter().copied().reduce(f64::min).unwrap_or(0.0);
        let high = values.iter().copied().reduce(f64::max).unwrap_or(1.0);
        let is_flat = high - low <= 1e-9 * high.abs().max(1e-9);
        let room = if is_flat { (0.1 * high.abs()).max(0.1) } else { 0.05 * (high - low) };
        let whole_numbers = values.iter().all(|value| value.fract() == 0.0);
        Self { low: low - room, high: high + room, pixels, whole_numbers }
    }

    /// The position of `value`, to a tenth of a pixel.
    pub fn at(&self, value: f64) -> f64 {
        let [from, to] = self.pixels;
        (10.0 * (from + (to - from) * (value - self.low) / (self.high - self.low))).round() / 10.0
    }

    /// A few round values with their labels.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let rough = (self.high - self.low) / 7.0;
        let rough = if self.whole_numbers { rough.max(1.0) } else { rough };
        let magnitude = 10_f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * magnitude >= rough).unwrap_or(10.0)
            * magnitude;
        let decimals = (-(step.log10() + 1e-9).floor()).max(0.0) as usize;
        let values = (0..8).map(|tick| ((self.low / step).ceil() + f64::from(tick)) * step);
        let label = |value: f64| match decimals > 4 || step >= 1e5 {
            true => format!("{value:.1e}"),
            false => format!("{value:.decimals$}"),
        };
        values.filter(|&value| value <= self.high).map(|value| (value, label(value))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_inside() {
        let labels = |values: &[f64]| {
            let ticks = Scale::new(values.iter().copied(), [0.0, 100.0]).ticks();
            ticks.into_iter().map(|tick| tick.1).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(labels(&[-0.33, 0.51, f64::NAN]), "-0.2 0.0 0.2 0.4");
        assert_eq!(labels(&[1.0, 2.0, 3.0]), "1 2 3");
        assert_eq!(labels(&[0.0, 0.5, 1.0]), "0.0 0.2 0.4 0.6 0.8 1.0");
        assert_eq!(labels(&[1.0]), "1");
    }
}
