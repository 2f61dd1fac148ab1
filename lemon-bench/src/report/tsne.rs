//! Maps of embeddings.

use bhtsne::{Neighbor, tSNE};
use itertools::Itertools;
use lemon_core::random::{Rng, Seed};
use maud::Markup;

use super::comparison::grouped;
use super::plot::{Chart, Series};
use crate::results::{Sample, SampleLabels};

const PERPLEXITY: usize = 30;
const EPOCHS: usize = 500;
/// Measured values are shown in this many bands of equal count.
const BANDS: usize = 5;

/// The sample coloured by label, unless it is too small to map.
pub(super) fn chart(title: String, sample: &Sample) -> Option<Markup> {
    let points = project(&sample.embeddings[..sample.embeddings.len().min(Sample::LIMIT)])?;
    let series = match &sample.labels {
        SampleLabels::Classes(classes) => {
            let classes = grouped(classes.iter().zip(points)).sorted_unstable_by(|a, _, b, _| a.cmp(b));
            classes.map(|(class, points)| Series::new(class, points)).collect_vec()
        }
        SampleLabels::Values(values) => {
            let sorted = values.iter().zip(points).sorted_by(|a, b| a.0.total_cmp(b.0)).collect_vec();
            let bands = sorted.chunks(sorted.len().div_ceil(BANDS).max(1)).map(|band| {
                let name = format!("{:.2} to {:.2}", band[0].0, band[band.len() - 1].0);
                Series::new(name, band.iter().map(|entry| entry.1).collect())
            });
            bands.collect()
        }
    };
    let ordered = matches!(sample.labels, SampleLabels::Values(_));
    Some(Chart { bare: true, ordered, ..Chart::new(title, "", "") }.scatter(&series))
}

/// Barnes-Hut t-SNE. Exact neighbours, a seeded start and one thread make it repeat exactly.
pub(super) fn project(embeddings: &[Vec<f32>]) -> Option<Vec<[f64; 2]>> {
    let perplexity = PERPLEXITY.min(embeddings.len().checked_sub(1)? / 3);
    if perplexity == 0 {
        return None;
    }
    let neighbours = nearest(embeddings, 3 * perplexity);
    let mut stream = Seed::new(0).named("t-SNE").stream();
    let start = (0..2 * embeddings.len()).map(|_| stream.random_range(-1e-4..1e-4)).collect_vec();
    let map = rayon::ThreadPoolBuilder::new().num_threads(1).build().ok()?.install(|| {
        let mut tsne = tSNE::<f64, _>::new(embeddings);
        tsne.perplexity(perplexity as f64).epochs(EPOCHS).initial_embedding(start);
        tsne.barnes_hut_with_neighbors(0.5, &neighbours).embedding()
    });
    Some(map.as_chunks().0.to_vec())
}

fn nearest(embeddings: &[Vec<f32>], count: usize) -> Vec<Vec<Neighbor<f64>>> {
    let neighbours = embeddings.iter().enumerate().map(|(row, own)| {
        let distance =
            |other: &Vec<f32>| own.iter().zip(other).map(|(a, b)| f64::from(a - b).powi(2)).sum::<f64>();
        let others = embeddings.iter().map(distance).enumerate().filter(|&(index, _)| index != row);
        let nearest = others.sorted_by(|a, b| a.1.total_cmp(&b.1)).take(count).collect_vec();
        // The perplexity fixes each row's scale anyway; this keeps the search for it from underflowing.
        let (closest, range) = (nearest[0].1, (nearest[count - 1].1 - nearest[0].1).max(f64::MIN_POSITIVE));
        let neighbour = |(index, squared): (usize, f64)| Neighbor {
            index,
            distance: ((squared - closest) / range).sqrt(),
        };
        nearest.into_iter().map(neighbour).collect()
    });
    neighbours.collect()
}
