//! Graph kernels: baselines that need no training, for [`crate::probe::svm`].

mod graphlet;
#[cfg(test)]
mod tests;
mod weisfeiler_lehman;

use lemon_core::graph::GraphSet;
use lemon_core::{Matrix, Ragged, Result};
use rayon::prelude::*;

use crate::probe::svm;

/// The Weisfeiler-Lehman subtree kernel (Shervashidze et al., 2011), scaled to a diagonal of ones.
///
/// Graphs are compared by how often each node colour occurs, at the start and after each of
/// `iterations` refinements. Nodes start from their labels; edge labels and attributes are not used.
/// Each refinement takes one pass over the edges, and colours are exact, not hashes.
pub fn weisfeiler_lehman(graphs: &GraphSet, iterations: usize) -> Result<Matrix> {
    svm::check_size(graphs.len())?;
    Ok(cosines(&weisfeiler_lehman::colour_counts(graphs, iterations)))
}

/// The graphlet kernel (Shervashidze et al., 2009), scaled to a diagonal of ones.
///
/// Graphs are compared by their exact counts of the 11 graphs on four nodes as induced subgraphs.
/// Labels are not used. Counting never visits all sets of four, so for sparse graphs it is linear
/// in the edges, hubs or not.
pub fn graphlet(graphs: &GraphSet) -> Result<Matrix> {
    svm::check_size(graphs.len())?;
    let counts = (0..graphs.len()).into_par_iter().map(|index| graphlet::counts(&graphs.get(index)));
    let counts = counts.collect::<Vec<_>>().into_iter();
    Ok(cosines(&counts.map(|counts| (0..).zip(counts.map(|count| count as f64))).collect()))
}

/// The cosine between each two sparse rows of `(feature, count)`. A row of zeros is like no other.
fn cosines(rows: &Ragged<(u32, f64)>) -> Matrix {
    let n = rows.len();
    let width = rows.items().iter().map(|&(feature, _)| feature as usize + 1).max().unwrap_or(0);
    let entries = rows.iter().zip(0_u32..).flat_map(|(entries, row)| {
        entries.iter().map(move |&(feature, count)| (feature as usize, (row, count)))
    });
    let holders = Ragged::grouped(width, entries);
    let norms: Vec<f64> =
        rows.iter().map(|row| row.iter().map(|entry| entry.1 * entry.1).sum::<f64>().sqrt()).collect();
    let mut cosines = vec![0.0; n * n];
    cosines.par_chunks_mut(n.max(1)).enumerate().for_each(|(row, cosines)| {
        let mut products = vec![0.0; n];
        for &(feature, count) in &rows[row] {
            holders[feature as usize]
                .iter()
                .for_each(|&(other, theirs)| products[other as usize] += count * theirs);
        }
        for ((cosine, product), norm) in cosines.iter_mut().zip(products).zip(&norms) {
            *cosine = if product == 0.0 { 0.0 } else { (product / (norm * norms[row])) as f32 };
        }
    });
    Matrix::new(n, n, cosines)
}
