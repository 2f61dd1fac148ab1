use lemon_core::graph::Graph;
use lemon_core::random::Rng;
use lemon_core::spec::{NonNegative, Ratio};
use lemon_core::{Draw, Learning, Result, Trial, View};
use serde::{Deserialize, Serialize};

/// JOAO's choice among views, which after each epoch shifts towards those with a high loss `l`:
///
/// `p <- the distribution nearest to p + l - gamma (p - uniform)`
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct AdaptiveChoice {
    /// The views to choose from.
    pub views: Vec<Box<dyn View>>,
    /// Whether `p` is over ordered pairs of views. Write the same choice twice in a row: the one
    /// in an even slot takes the first of the pair, and the other the second.
    pub pairs: bool,
    /// The pull towards the uniform distribution.
    pub gamma: NonNegative,
    /// The share of an epoch's batches, at least one, on which each loss is estimated.
    pub sample: Ratio,
}

impl Default for AdaptiveChoice {
    fn default() -> Self {
        Self { views: Vec::new(), pairs: true, gamma: NonNegative::new(0.1), sample: Ratio::new(0.1) }
    }
}

impl AdaptiveChoice {
    fn chances(&self, learned: &[f32]) -> Vec<f32> {
        let options = self.views.len().pow(1 + u32::from(self.pairs));
        if learned.is_empty() { vec![1.0 / options as f32; options] } else { learned.to_vec() }
    }
}

#[typetag::serde]
impl View for AdaptiveChoice {
    fn apply(&self, graph: &Graph, draw: &mut Draw) -> Result<Graph> {
        let (chances, count) = (self.chances(draw.learned()), self.views.len().max(1));
        let mut left: f32 = if self.pairs { draw.joint().random() } else { draw.random() };
        let option = chances.iter().position(|chance| {
            left -= chance;
            left < 0.0
        });
        // Rounding can leave the chances a little short of 1.
        let option = option.or_else(|| chances.iter().rposition(|&chance| chance > 0.0)).unwrap_or(0);
        let first = self.pairs && draw.slot().is_multiple_of(2);
        crate::nested::apply_chosen(
            &self.views,
            if first { option / count } else { option % count },
            graph,
            draw,
        )
    }

    fn learning(&self) -> Option<&dyn Learning> {
        Some(self)
    }
}

impl Learning for AdaptiveChoice {
    fn after_epoch(&self, learned: &[f32], trial: Trial<'_>) -> Result<Vec<f32>> {
        let chances = self.chances(learned);
        let uniform = 1.0 / chances.len() as f32;
        let step = |(option, chance): (usize, &f32)| {
            let certain: Vec<f32> = (0..chances.len()).map(|other| f32::from(other == option)).collect();
            Ok(chance + trial(&certain, self.sample)? - self.gamma.get() * (chance - uniform))
        };
        Ok(nearest_distribution(&chances.iter().enumerate().map(step).collect::<Result<Vec<_>>>()?))
    }
}

/// The projection on the simplex: all values fall by one amount and stop at zero.
fn nearest_distribution(values: &[f32]) -> Vec<f32> {
    let mut sorted = values.to_vec();
    sorted.sort_by(|a, b| b.total_cmp(a));
    let (mut excess, mut fall) = (-1.0, f32::MIN);
    for (value, count) in sorted.iter().zip(1u32..) {
        excess += value;
        fall = fall.max(excess / count as f32);
    }
    values.iter().map(|value| (value - fall).max(0.0)).collect()
}

#[test]
fn chances_move_towards_the_higher_losses() {
    let views = (0..3).map(|_| Box::new(crate::Identity) as Box<dyn View>).collect();
    let choice = AdaptiveChoice { views, pairs: false, gamma: NonNegative::new(0.6), ..Default::default() };
    let trial = |certain: &[f32], _| Ok(certain.iter().zip([2.0, 2.4, 0.5]).map(|(p, loss)| p * loss).sum());
    // The step gives 2.4, 2.8 and 0.7, and a fall of 2.1 leaves a sum of 1.
    let chances = choice.after_epoch(&[0.5, 0.5, 0.0], &trial).unwrap();
    assert!(
        chances.iter().zip([0.3, 0.7, 0.0]).all(|(ours, exact)| (ours - exact).abs() < 1e-5),
        "{chances:?}"
    );
}
