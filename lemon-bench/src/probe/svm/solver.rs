//! The dual of a two-class C-SVM.
//!
//! With signed weights `w_i = y_i * alpha_i` it maximises `y.w - w.K.w / 2` subject to `sum(w) = 0`
//! and `0 <= y_i * w_i <= C`. The slope `y_i - (K w)_i` is kept for every row of the kernel, also
//! for rows that do not train, so predicting them costs nothing more.

use lemon_core::Matrix;

use super::smo::{Block, Variable};

/// The largest violation of the optimality conditions that counts as solved, as in LIBSVM.
const TOLERANCE: f64 = 1e-3;
/// Stops a kernel too ill-scaled for single precision to reach the tolerance.
const STEP_LIMIT: usize = 10_000_000;

pub(super) struct Solver<'a> {
    kernel: &'a Matrix,
    /// +1 or -1 for the rows that train, else 0.
    signs: Vec<f64>,
    weights: Vec<f64>,
    slopes: Vec<f64>,
    c: f64,
    block: Block,
}

impl<'a> Solver<'a> {
    pub fn new(kernel: &'a Matrix, signs: Vec<f64>) -> Self {
        let (weights, slopes) = (vec![0.0; signs.len()], signs.clone());
        Self { kernel, signs, weights, slopes, c: 1.0, block: Block::default() }
    }

    /// Solves for `c`, starting from the last solution.
    ///
    /// Each round optimises only the variables that could still move, on a packed copy of their
    /// kernel, and then brings all slopes up to date in double precision.
    pub fn solve(&mut self, c: f64) {
        self.rescale(c);
        let mut steps = 0;
        while steps < STEP_LIMIT {
            let (top, bottom) = self.extremes();
            if top - bottom < TOLERANCE {
                break;
            }
            let movable =
                |v: &Variable| (v.can_rise() && v.slope > bottom) || (v.can_fall() && v.slope < top);
            let mut active: Vec<Variable> = self.variables().filter(movable).collect();
            let goal = (0.3 * (top - bottom)).max(0.9 * TOLERANCE);
            match self.block.optimise(self.kernel, &mut active, goal as f32) {
                0 => break,
                taken => steps += taken,
            }
            self.accept(&active);
        }
    }

    /// The decision value of each of `rows`, which must not have trained. Positive means the +1 class.
    pub fn decisions(&self, rows: &[usize]) -> impl Iterator<Item = f64> {
        let free = self.variables().filter(|v| v.can_rise() && v.can_fall()).map(|v| v.slope);
        let (top, bottom) = self.extremes();
        let bias = crate::statistics::mean(free).unwrap_or((top + bottom) / 2.0);
        rows.iter().map(move |&row| bias - self.slopes[row])
    }

    /// Scaling keeps the solution feasible, and keeps at their bound the many weights that stay there.
    fn rescale(&mut self, c: f64) {
        for ((weight, slope), sign) in self.weights.iter_mut().zip(&mut self.slopes).zip(&self.signs) {
            *weight = *weight / self.c * c;
            *slope = sign + (*slope - sign) / self.c * c;
        }
        self.c = c;
    }

    fn variables(&self) -> impl Iterator<Item = Variable> {
        (0..self.signs.len()).filter(|&row| self.signs[row] != 0.0).map(|row| {
            let bound = self.signs[row] * self.c;
            let (weight, slope) = (self.weights[row], self.slopes[row]);
            Variable { row, weight, slope, min: bound.min(0.0), max: bound.max(0.0) }
        })
    }

    /// The steepest slope among weights that can rise, and the flattest among those that can fall.
    fn extremes(&self) -> (f64, f64) {
        self.variables().fold((f64::NEG_INFINITY, f64::INFINITY), |(top, bottom), v| {
            (
                if v.can_rise() { top.max(v.slope) } else { top },
                if v.can_fall() { bottom.min(v.slope) } else { bottom },
            )
        })
    }

    fn accept(&mut self, active: &[Variable]) {
        for &Variable { row, weight, .. } in active {
            let change = weight - std::mem::replace(&mut self.weights[row], weight);
            if change != 0.0 {
                pulp::Arch::new().dispatch(|| {
                    for (slope, &similarity) in self.slopes.iter_mut().zip(self.kernel.row(row)) {
                        *slope -= change * f64::from(similarity);
                    }
                });
            }
        }
    }
}
