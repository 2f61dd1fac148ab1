use itertools::Itertools;

/// The ROC curve of `(score, is positive)` pairs: `[false positive rate, true positive rate]` from
/// `[0, 0]` to `[1, 1]`, a point per distinct score. `None` unless both classes are present.
pub fn roc_curve(scored: impl IntoIterator<Item = (f32, bool)>) -> Option<Vec<[f64; 2]>> {
    let counts = counts_above(scored.into_iter().collect())?;
    let [negatives, positives] = *counts.last()?;
    Some(counts.iter().map(|[wrong, right]| [wrong / negatives, right / positives]).collect())
}

pub(super) fn roc_auc(scored: Vec<(f32, bool)>) -> Option<f64> {
    let steps = roc_curve(scored)?.into_iter().tuple_windows();
    Some(steps.map(|(from, to)| (to[0] - from[0]) * (to[1] + from[1]) / 2.0).sum())
}

pub(super) fn average_precision(scored: Vec<(f32, bool)>) -> Option<f64> {
    let counts = counts_above(scored)?;
    let steps = counts.iter().tuple_windows().map(|(from, to)| (to[1] - from[1]) * to[1] / (to[0] + to[1]));
    Some(steps.sum::<f64>() / counts.last()?[1])
}

/// The negatives and positives at or above each threshold, from the highest down.
fn counts_above(mut scored: Vec<(f32, bool)>) -> Option<Vec<[f64; 2]>> {
    scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let mut seen = [0.0; 2];
    let mut counts = vec![seen];
    for tied in scored.chunk_by(|a, b| a.0 == b.0) {
        tied.iter().for_each(|&(_, positive)| seen[usize::from(positive)] += 1.0);
        counts.push(seen);
    }
    (seen[0] > 0.0 && seen[1] > 0.0).then_some(counts)
}
