use lemon_core::graph::{Features, Graph};
use lemon_core::spec::Ratio;
use lemon_core::{Draw, Error, Ragged, Result, View};
use serde::{Deserialize, Serialize};

/// Walks are followed until each node's rest, per neighbour, is under this share of the threshold.
const TOLERANCE: f64 = 0.1;

/// MVGRL's view: personalised PageRank as weighted edges. With self-loops in `A`,
///
/// `S = restart (I - (1 - restart) D^-1/2 A D^-1/2)^-1` and `weight_uv = S_uv / sqrt(S_uu S_vv)`
///
/// Old edges stay, and new ones are masked. It is computed locally, in time linear in the graph.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct Diffusion {
    /// The chance that a walk returns to its start, the paper's alpha. At least 0.01.
    pub restart: Ratio,
    /// The least `S_uv` that makes a new edge. At least 0.0001.
    pub threshold: Ratio,
}

impl Default for Diffusion {
    fn default() -> Self {
        Self { restart: Ratio::new(0.2), threshold: Ratio::new(0.01) }
    }
}

#[typetag::serde]
impl View for Diffusion {
    fn apply(&self, graph: &Graph, _: &mut Draw) -> Result<Graph> {
        if self.restart.get() < 0.01 || self.threshold.get() < 1e-4 {
            return Err(Error::unsuitable(
                "`restart` must be at least 0.01, and `threshold` at least 0.0001",
            ));
        }
        let (neighbours, threshold) = (graph.neighbours(), f64::from(self.threshold.get()));
        let mut walks = Walks::new(&neighbours, self.restart.get().into(), TOLERANCE * threshold);
        let rows: Vec<_> = (0..graph.node_count()).map(|start| walks.row(start, threshold)).collect();
        let entry = |u: usize, v: usize| {
            rows[u].binary_search_by_key(&v, |entry| entry.0).map_or(0.0, |at| rows[u][at].1)
        };
        let pairs = rows.iter().enumerate().flat_map(|(u, row)| row.iter().map(move |&(v, _)| [u, v]));
        let pairs: Vec<[usize; 2]> = pairs.filter(|&[u, v]| u < v || u > v && entry(v, u) == 0.0).collect();
        let mut view = graph.add_edges(&pairs, &Features::masked(graph.links().columns(), pairs.len()))?;
        for (edge, [u, v]) in view.edges().collect::<Vec<_>>().into_iter().enumerate() {
            // Both estimates fall short, so the larger is the better.
            let weight = entry(u, v).max(entry(v, u)) / (entry(u, u) * entry(v, v)).sqrt();
            view.links_mut().set_weight(edge, weight as f32);
        }
        Ok(view)
    }
}

/// Spreads probability from one start at a time. All nodes of a round move at once, so the result
/// does not depend on how nodes are numbered.
struct Walks<'a> {
    neighbours: &'a Ragged<usize>,
    restart: f64,
    tolerance: f64,
    /// For each node, all that has arrived there, and the part of it that has not moved on.
    arrived: Vec<f64>,
    resting: Vec<f64>,
}

impl<'a> Walks<'a> {
    fn new(neighbours: &'a Ragged<usize>, restart: f64, tolerance: f64) -> Self {
        let zeros = vec![0.0; neighbours.len()];
        Self { neighbours, restart, tolerance, arrived: zeros.clone(), resting: zeros }
    }

    /// The entries of a row of `S` that reach `threshold` or belong to `start` or its neighbours, in order.
    fn row(&mut self, start: usize, threshold: f64) -> Vec<(usize, f64)> {
        let degree = |node: usize| (self.neighbours[node].len() + 1) as f64;
        let (mut reached, mut moving, mut ready) = (vec![start], vec![(start, 1.0)], Vec::new());
        self.arrived[start] = 1.0;
        let mut near = 0;
        while !moving.is_empty() {
            for (node, mass) in moving.drain(..) {
                let share = (1.0 - self.restart) * mass / degree(node);
                for &next in self.neighbours[node].iter().chain([&node]) {
                    if self.arrived[next] == 0.0 {
                        reached.push(next);
                    }
                    let (before, enough) = (self.resting[next], self.tolerance * degree(next));
                    self.arrived[next] += share;
                    self.resting[next] += share;
                    if before < enough && self.resting[next] >= enough {
                        ready.push(next);
                    }
                }
            }
            near = if near == 0 { reached.len() } else { near };
            moving.extend(ready.drain(..).map(|node| (node, std::mem::take(&mut self.resting[node]))));
        }
        let mut row = Vec::new();
        for (order, node) in reached.into_iter().enumerate() {
            self.resting[node] = 0.0;
            let value = self.restart
                * std::mem::take(&mut self.arrived[node])
                * (degree(start) / degree(node)).sqrt();
            row.extend((order < near || value >= threshold).then_some((node, value)));
        }
        row.sort_unstable_by_key(|entry| entry.0);
        row
    }
}

#[test]
fn matches_the_dense_series() {
    let graph = Graph::from_edges(7, &[[0, 1], [1, 2], [2, 0], [2, 3], [3, 4], [4, 5]]).unwrap();
    let neighbours = graph.neighbours();
    let root = |node: usize| (neighbours[node].len() as f32 + 1.0).sqrt();
    let mut exact = [[0.0; 7]; 7];
    for _ in 0..100 {
        let step = |u: usize, v: usize| {
            let around = neighbours[u].iter().chain([&u]).map(|&w| exact[w][v] / (root(u) * root(w)));
            0.2 * f32::from(u == v) + 0.8 * around.sum::<f32>()
        };
        exact = std::array::from_fn(|u| std::array::from_fn(|v| step(u, v)));
    }
    let [fine, coarse] = ["Diffusion(threshold: 0.0001)", "Diffusion(threshold: 0.05)"]
        .map(|ron| crate::testing::draws(ron, &graph).remove(0));
    assert_eq!(fine.edge_count(), 15);
    for (edge, [u, v]) in fine.edges().enumerate() {
        assert!((fine.links().weight(edge) - exact[u][v] / (exact[u][u] * exact[v][v]).sqrt()).abs() < 1e-3);
        assert_eq!(fine.links().is_masked(edge), edge >= 6);
    }
    assert!((7..15).contains(&coarse.edge_count()) && coarse.edges().all(|[u, v]| exact[u][v] >= 0.05));
}
