//! Means, spreads and confidence intervals.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The mean, unless there are no values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// Repeated measurements of one quantity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// Their mean.
    pub mean: f64,
    /// Their sample standard deviation (divided by `count - 1`), if there are at least two.
    pub sd: Option<f64>,
    /// How many there are.
    pub count: usize,
}

impl Summary {
    /// The summary, unless there are no values.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let values: Vec<f64> = values.into_iter().collect();
        let (mean, count) = (mean(values.iter().copied())?, values.len());
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        Some(Self { mean, sd: (count > 1).then(|| (squares / (count - 1) as f64).sqrt()), count })
    }

    /// Student's 95% confidence interval for the mean, if there are at least two values.
    pub fn interval(&self) -> Option<[f64; 2]> {
        let (sd, count) = (self.sd?, self.count as f64);
        let margin = StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(0.975) * sd / count.sqrt();
        Some([self.mean - margin, self.mean + margin])
    }

    /// Whether it has an [interval](Self::interval) that lies wholly on one side of zero.
    pub fn excludes_zero(&self) -> bool {
        self.interval().is_some_and(|[low, high]| low > 0.0 || high < 0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_matches_scipy() {
        let summary = Summary::of([1.0, 2.5, 2.0, 4.0, 0.5]).unwrap();
        let [low, high] = summary.interval().unwrap();
        assert!((summary.sd.unwrap() - 1.875f64.sqrt()).abs() < 1e-12);
        assert!((low - 0.299_781_5).abs() < 1e-6 && (high - 3.700_218_5).abs() < 1e-6, "{low} {high}");
        assert_eq!(Summary::of([1.0]).unwrap().interval(), None);
    }
}
