//! The losses that take a [`Pairing`](crate::Pairing), at every level.

use lemon_core::graph::{Origin, Part};

use super::*;

/// Anchors, samples, and the sample that is each anchor's positive.
struct Naive(Table, Table, Vec<usize>);

impl Naive {
    /// The mean over anchors of `value(anchor, positive, negatives)`.
    fn per_anchor(&self, value: impl Fn(&[f64], &[f64], Vec<&Vec<f64>>) -> f64) -> f64 {
        let others =
            |own: usize| self.1.iter().enumerate().filter(|(j, _)| *j != own).map(|(_, row)| row).collect();
        mean(self.0.iter().zip(&self.2).map(|(anchor, &own)| value(anchor, &self.1[own], others(own))))
    }

    /// The columns of the anchors and of their positives, less their means.
    fn centred_columns(&self) -> [Table; 2] {
        [self.0.clone(), self.2.iter().map(|&own| self.1[own].clone()).collect()].map(|table| {
            let column =
                |k: usize| table.iter().map(|row| row[k] - mean(table.iter().map(|row| row[k]))).collect();
            (0..WIDTH).map(column).collect()
        })
    }
}

/// Compares a loss, whose RON has `PAIRS` for its pairing, with `naive` at each level and in both directions.
fn check(ron: &str, naive: impl Fn(&Naive) -> f64) {
    let input = encoded(&[3, 2, 4, 1, 5], |graph| graph.keep_nodes(|node| node != 1));
    let [graphs, nodes] = [|e: &Encoding| e.readout.clone(), |e: &Encoding| e.layers[0].dense().unwrap()]
        .map(|part| [0, 1].map(|slot| rows(&part(&input.1[slot]))));
    let kept = (0..nodes[0].len())
        .filter(|&v| input.0.views[1].graph().node_origins().contains(&Origin::Node(v as u32)));
    let common = [kept.map(|node| nodes[0][node].clone()).collect(), nodes[1].clone()];
    let aligned = |tables: &[Table; 2], a: usize| {
        Naive(tables[a].clone(), tables[1 - a].clone(), (0..tables[a].len()).collect())
    };
    let owners = |a: usize| input.0.views[a].segments(Part::Nodes).owners().collect();
    for (level, directions) in [
        ("Graphs", [0, 1].map(|a| aligned(&graphs, a))),
        ("Nodes", [0, 1].map(|a| aligned(&common, a))),
        ("NodesToGraphs", [0, 1].map(|a| Naive(nodes[a].clone(), graphs[1 - a].clone(), owners(a)))),
    ] {
        for count in [1, 2] {
            let pairs = format!("pairs: (level: {level}, heads: None, symmetric: {})", count == 2);
            let expected = mean(directions[..count].iter().map(&naive));
            assert_close(&terms(&ron.replace("PAIRS", &pairs), &input).0, &[expected]);
        }
    }
    assert_close(&terms(&ron.replace("PAIRS", "pairs: ()"), &paths(&[3])).0, &[0.0]);
}

#[test]
fn info_nce_follows_its_equation_plain_debiased_and_hard() {
    for (t, prior, beta) in [(0.2, 0.0, 0.0), (0.5, 0.3, 0.0), (0.5, 0.1, 1.5), (0.05, 0.0, 3.0)] {
        check(&format!("InfoNce(PAIRS, temperature: {t}, prior: {prior:?}, hardness: {beta:?})"), |pairs| {
            pairs.per_anchor(|anchor, positive, negatives| {
                let p = score(anchor, positive, t);
                let moment = |power: f64| mean(negatives.iter().map(|n| score(anchor, n, t).powf(power)));
                let typical =
                    ((moment(1.0 + beta) / moment(beta) - prior * p) / (1.0 - prior)).max((-1.0 / t).exp());
                -(p / (p + negatives.len() as f64 * typical)).ln()
            })
        });
    }
}

#[test]
fn jensen_shannon_follows_its_equation() {
    check("JensenShannon(PAIRS)", |pairs| {
        pairs.per_anchor(|anchor, positive, negatives| {
            softplus(-dot(anchor, positive)) + mean(negatives.iter().map(|n| softplus(dot(anchor, n))))
                - 4f64.ln()
        })
    });
}

#[test]
fn triplet_follows_its_equation() {
    let distance = |a: &[f64], b: &[f64]| {
        a.iter().zip(b).map(|(x, y)| (x / dot(a, a).sqrt() - y / dot(b, b).sqrt()).powi(2)).sum::<f64>()
    };
    check("Triplet(PAIRS, margin: 0.3)", |pairs| {
        pairs.per_anchor(|a, p, negatives| {
            mean(negatives.iter().map(|n| (distance(a, p) - distance(a, n) + 0.3).max(0.0)))
        })
    });
}

fn cells() -> impl Iterator<Item = (usize, usize)> {
    (0..WIDTH * WIDTH).map(|cell| (cell / WIDTH, cell % WIDTH))
}

#[test]
fn barlow_twins_follows_its_equation() {
    check("BarlowTwins(PAIRS, redundancy: 0.4)", |pairs| {
        let ([a, b], n) = (pairs.centred_columns(), pairs.0.len() as f64);
        // Batch norm adds its epsilon to each variance.
        let deviation = |column: &[f64]| (dot(column, column) / n + 1e-5).sqrt();
        let c = |i: usize, j: usize| dot(&a[i], &b[j]) / n / deviation(&a[i]) / deviation(&b[j]);
        cells().map(|(i, j)| if i == j { (1.0 - c(i, j)).powi(2) } else { 0.4 * c(i, j).powi(2) }).sum()
    });
}

#[test]
fn vic_reg_follows_its_equation() {
    check("VicReg(PAIRS, invariance: 2, variance: 3, covariance: 5)", |pairs| {
        let regulariser = |columns: Table| {
            let c = |i: usize, j: usize| dot(&columns[i], &columns[j]) / (pairs.0.len() - 1) as f64;
            let cost = |(i, j)| {
                if i == j { 3.0 * (1.0 - (c(i, i) + 1e-4).sqrt()).max(0.0) } else { 5.0 * c(i, j).powi(2) }
            };
            cells().map(cost).sum::<f64>() / WIDTH as f64
        };
        2.0 * pairs.per_anchor(|a, p, _| mean(a.iter().zip(p).map(|(a, p)| (a - p).powi(2))))
            + pairs.centred_columns().map(regulariser).iter().sum::<f64>()
    });
}

#[test]
fn each_row_passes_the_head_of_its_choice() {
    let (x, choices, mut weights) = (sample(5, 0), [2, 0, 2, 1, 0], Weights::new(&Device::cpu(), 0));
    let project =
        |context: &mut Context<'_>| crate::Heads::PerChoice.project(context, 0, &x, &choices, WIDTH);
    let ours = rows(&Context::evaluate(&mut weights, project).unwrap());
    for ((ours, x), choice) in ours.iter().zip(rows(&x)).zip(choices) {
        let hidden = relu(linear(&weights, &format!("head.{choice}.hidden."), &x));
        assert_close(ours, &linear(&weights, &format!("head.{choice}.output."), &hidden));
    }
}
