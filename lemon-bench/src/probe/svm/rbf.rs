use lemon_core::Matrix;
use rayon::prelude::*;

/// The squared distance between each pair of rows.
pub(super) fn squared_distances(points: &Matrix) -> Matrix {
    let (n, width) = (points.rows(), points.cols());
    let columns: Vec<f32> =
        (0..width).flat_map(|column| (0..n).map(move |row| points.row(row)[column])).collect();
    let mut distances = vec![0.0; n * n];
    // Differences, unlike dot products, lose no precision between near neighbours far from the origin.
    distances.par_chunks_mut(n).enumerate().for_each(|(row, distances)| {
        pulp::Arch::new().dispatch(|| {
            for (own, column) in points.row(row).iter().zip(columns.chunks(n)) {
                for (distance, other) in distances.iter_mut().zip(column) {
                    *distance += (own - other) * (own - other);
                }
            }
        });
    });
    Matrix::new(n, n, distances)
}

/// `exp(-gamma * distance)` with `gamma = 1 / (columns * variance of the training rows' entries)`.
pub(super) fn kernel(points: &Matrix, distances: &Matrix, train: &[usize]) -> Matrix {
    let entries = || train.iter().flat_map(|&row| points.row(row)).map(|&value| f64::from(value));
    let centre = crate::statistics::mean(entries()).unwrap_or(0.0);
    let variance = crate::statistics::mean(entries().map(|value| (value - centre).powi(2))).unwrap_or(0.0);
    let gamma = if variance > 0.0 { (1.0 / (points.cols() as f64 * variance)) as f32 } else { 1.0 };
    // Beyond this the value is below 1e-17, and soon a subnormal number, which is slow to multiply.
    let similarity = |&distance: &f32| if gamma * distance < 40.0 { (-gamma * distance).exp() } else { 0.0 };
    Matrix::new(distances.rows(), distances.cols(), distances.values().par_iter().map(similarity).collect())
}
