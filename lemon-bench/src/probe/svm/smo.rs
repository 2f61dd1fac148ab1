//! Sequential minimal optimisation, choosing pairs by second-order gain (Fan, Chen and Lin, 2005).

use lemon_core::Matrix;
use pulp::{Arch, Simd, WithSimd};

/// Arrays are padded to a multiple of the widest vector.
const PADDING: usize = 16;
/// Stands in for the zero curvature between two identical rows.
const MIN_CURVATURE: f32 = 1e-12;
/// Steps per variable before the solver checks which variables still matter.
const STEPS_PER_VARIABLE: usize = 10;

/// One signed weight of the dual problem.
pub(super) struct Variable {
    pub row: usize,
    pub weight: f64,
    pub slope: f64,
    pub min: f64,
    pub max: f64,
}

impl Variable {
    pub fn can_rise(&self) -> bool {
        self.weight < self.max
    }

    pub fn can_fall(&self) -> bool {
        self.weight > self.min
    }
}

/// The kernel among some variables, packed a row at a time as steps ask for it.
#[derive(Default)]
pub(super) struct Block {
    columns: Vec<u32>,
    starts: Vec<Option<usize>>,
    values: Vec<f32>,
}

impl Block {
    /// Moves the weights of `active` until their slopes are within `goal`, and counts the steps.
    pub fn optimise(&mut self, kernel: &Matrix, active: &mut [Variable], goal: f32) -> usize {
        self.columns = active.iter().map(|variable| variable.row as u32).collect();
        self.columns.resize(active.len().next_multiple_of(PADDING), 0);
        self.starts = vec![None; active.len()];
        self.values.clear();
        Arch::new().dispatch(Descent { block: self, kernel, active, goal })
    }

    fn pack(&mut self, kernel: &Matrix, index: usize) -> usize {
        *self.starts[index].get_or_insert_with(|| {
            let row = kernel.row(self.columns[index] as usize);
            self.values.extend(self.columns.iter().map(|&column| row[column as usize]));
            self.values.len() - self.columns.len()
        })
    }

    fn row(&self, start: usize) -> &[f32] {
        &self.values[start..][..self.columns.len()]
    }
}

struct Descent<'a> {
    block: &'a mut Block,
    kernel: &'a Matrix,
    active: &'a mut [Variable],
    goal: f32,
}

impl WithSimd for Descent<'_> {
    type Output = usize;

    // No multiply-add is fused and ties go to the first index, so every vector width gives the same steps.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        let Self { block, kernel, active, goal } = self;
        let padded = |value: &dyn Fn(&Variable) -> f32, padding: f32| {
            let mut values: Vec<f32> = active.iter().map(value).collect();
            values.resize(block.columns.len(), padding);
            values
        };
        // Added to a score, a barrier rules out the variables that are at that bound.
        let barrier = |open: bool| if open { 0.0 } else { f32::NEG_INFINITY };
        let mut rise = padded(&|v| barrier(v.can_rise()), barrier(false));
        let mut fall = padded(&|v| barrier(v.can_fall()), barrier(false));
        let mut slopes = padded(&|v| (v.slope - active[0].slope) as f32, 0.0);
        let diagonal = padded(&|v| kernel.row(v.row)[v.row], 0.0);
        let positions: Vec<f32> = (0..slopes.len()).map(|index| index as f32).collect();
        let positions = vectors::<S>(&positions);

        let (mut length, mut up, mut down) = (0.0, block.pack(kernel, 0), 0);
        let limit = STEPS_PER_VARIABLE * active.len();
        for step in 0..limit {
            let mut steepest = ArgMax::new(simd);
            let moved = vectors::<S>(block.row(up)).iter().zip(vectors::<S>(block.row(down)));
            let scale = simd.splat_f32s(length as f32);
            let lanes = S::as_mut_simd_f32s(&mut slopes).0.iter_mut().zip(moved);
            for ((slope, (&up, &down)), (&barrier, &at)) in
                lanes.zip(vectors::<S>(&rise).iter().zip(positions))
            {
                *slope = simd.sub_f32s(*slope, simd.mul_f32s(scale, simd.sub_f32s(up, down)));
                steepest.offer(simd.add_f32s(*slope, barrier), at);
            }
            let Some(i) = steepest.position() else { return step };
            up = block.pack(kernel, i);

            let (mut best, mut widest) = (ArgMax::new(simd), simd.splat_f32s(0.0));
            let [top, own, zero, floor] = [slopes[i], diagonal[i], 0.0, MIN_CURVATURE];
            let [top, own, zero, floor] =
                [simd.splat_f32s(top), simd.splat_f32s(own), simd.splat_f32s(zero), simd.splat_f32s(floor)];
            let shape = vectors::<S>(block.row(up)).iter().zip(vectors::<S>(&diagonal));
            let lanes = vectors::<S>(&slopes).iter().zip(shape);
            for ((&slope, (&shared, &other)), (&barrier, &at)) in
                lanes.zip(vectors::<S>(&fall).iter().zip(positions))
            {
                let gap = simd.max_f32s(simd.add_f32s(simd.sub_f32s(top, slope), barrier), zero);
                let curvature = simd.add_f32s(simd.sub_f32s(own, shared), simd.sub_f32s(other, shared));
                best.offer(simd.div_f32s(simd.mul_f32s(gap, gap), simd.max_f32s(curvature, floor)), at);
                widest = simd.max_f32s(widest, gap);
            }
            let Some(j) = best.position().filter(|_| simd.reduce_max_f32s(widest) >= goal) else {
                return step;
            };
            down = block.pack(kernel, j);

            let shared = block.row(up)[j];
            let curvature = ((diagonal[i] - shared) + (diagonal[j] - shared)).max(MIN_CURVATURE);
            let (headroom, legroom) = (active[i].max - active[i].weight, active[j].weight - active[j].min);
            length = f64::from((slopes[i] - slopes[j]) / curvature).min(headroom).min(legroom);
            active[i].weight = if length == headroom { active[i].max } else { active[i].weight + length };
            active[j].weight = if length == legroom { active[j].min } else { active[j].weight - length };
            for index in [i, j] {
                (rise[index], fall[index]) =
                    (barrier(active[index].can_rise()), barrier(active[index].can_fall()));
            }
        }
        limit
    }
}

#[inline(always)]
fn vectors<S: Simd>(values: &[f32]) -> &[S::f32s] {
    S::as_simd_f32s(values).0
}

/// The largest value offered in each lane, and where it stood.
struct ArgMax<S: Simd> {
    simd: S,
    values: S::f32s,
    positions: S::f32s,
}

impl<S: Simd> ArgMax<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self { simd, values: simd.splat_f32s(f32::NEG_INFINITY), positions: simd.splat_f32s(f32::INFINITY) }
    }

    #[inline(always)]
    fn offer(&mut self, values: S::f32s, positions: S::f32s) {
        let larger = self.simd.greater_than_f32s(values, self.values);
        self.positions = self.simd.select_f32s(larger, positions, self.positions);
        self.values = self.simd.max_f32s(self.values, values);
    }

    /// The first position of the largest value, unless all were ruled out.
    #[inline(always)]
    fn position(&self) -> Option<usize> {
        let simd = self.simd;
        let leads = simd.equal_f32s(self.values, simd.splat_f32s(simd.reduce_max_f32s(self.values)));
        let first =
            simd.reduce_min_f32s(simd.select_f32s(leads, self.positions, simd.splat_f32s(f32::INFINITY)));
        first.is_finite().then_some(first as usize)
    }
}
