//! One tree. Gini impurity is the squared error of one-hot labels, so one criterion serves every task.

use std::ops::Range;

use itertools::Itertools;
use lemon_core::data::TaskKind;
use lemon_core::random::{IndexedRandom, Rng, SliceRandom, Stream};

use super::columns::Columns;

/// One task on the training rows.
pub(super) struct Problem<'a> {
    columns: &'a Columns,
    labelled: Vec<u32>,
    /// For each row, the output that it adds to and how much.
    responses: Vec<(usize, f64)>,
    outputs: usize,
    /// How many columns a split chooses from.
    candidates: usize,
}

impl<'a> Problem<'a> {
    pub fn new(columns: &'a Columns, kind: &TaskKind, labels: &[Option<f32>]) -> Self {
        let response = |label: f32| match kind {
            TaskKind::MultiClass(_) => (label as usize, 1.0),
            TaskKind::Binary(_) | TaskKind::Regression => (0, label.into()),
        };
        let width = columns.by_column.len();
        Self {
            columns,
            labelled: labels.iter().positions(Option::is_some).map(|row| row as u32).collect(),
            responses: labels.iter().map(|label| response(label.unwrap_or(0.0))).collect(),
            outputs: kind.outputs(),
            candidates: if *kind == TaskKind::Regression { width } else { width.isqrt() },
        }
    }
}

#[derive(Clone, Copy)]
enum Node {
    /// Where its prediction starts in the tree's `leaves`.
    Leaf(usize),
    /// Rows at or below the threshold go to the node `low`, and the others to the next.
    Split { feature: u32, threshold: f32, low: usize },
}

pub(super) struct Tree {
    nodes: Vec<Node>,
    leaves: Vec<f32>,
    outputs: usize,
}

impl Tree {
    pub fn grow(problem: &Problem, stream: Stream) -> Self {
        let mut tree = Self { nodes: vec![Node::Leaf(0)], leaves: Vec::new(), outputs: problem.outputs };
        let mut grower = Grower::new(problem, stream);
        let mut pending = vec![(0, 0..grower.rows.len())];
        while let Some((node, span)) = pending.pop() {
            let is_pure = grower.enter(node, span.clone());
            if let Some(cut) = if is_pure { None } else { grower.find_cut(node, span.clone()) } {
                let (low, middle) = (tree.nodes.len(), grower.partition(span.clone(), cut.bin));
                let feature = problem.columns.bins[cut.bin as usize].feature;
                tree.nodes[node] = Node::Split { feature, threshold: cut.threshold, low };
                tree.nodes.extend([Node::Leaf(0); 2]);
                pending.extend([(low, span.start..middle), (low + 1, middle..span.end)]);
            } else {
                tree.nodes[node] = Node::Leaf(tree.leaves.len());
                tree.leaves.extend(grower.total[1..].iter().map(|sum| (sum / grower.total[0]) as f32));
            }
        }
        tree
    }

    pub fn predict(&self, counts: &[(u32, f32)]) -> &[f32] {
        let mut node = 0;
        loop {
            match self.nodes[node] {
                Node::Leaf(start) => return &self.leaves[start..][..self.outputs],
                Node::Split { feature, threshold, low } => {
                    node = low + usize::from(lookup(counts, feature).is_some_and(|count| count > threshold));
                }
            }
        }
    }
}

fn lookup<T: Copy>(sorted: &[(u32, T)], key: u32) -> Option<T> {
    sorted.binary_search_by_key(&key, |entry| entry.0).ok().map(|at| sorted[at].1)
}

/// Sends the rows in `bin`, or in a higher bin of its column, to the high side.
#[derive(Clone, Copy)]
struct Cut {
    bin: u32,
    threshold: f32,
    merit: f64,
}

struct Grower<'a> {
    problem: &'a Problem<'a>,
    stream: Stream,
    /// How often the bootstrap drew each row.
    weights: Vec<f64>,
    /// The drawn rows; each node owns a span of them.
    rows: Vec<u32>,
    /// For each row, the last node that held it.
    row_owner: Vec<u32>,
    /// For each column, the last node that drew it.
    column_owner: Vec<u32>,
    shuffled_columns: Vec<u32>,
    /// The current node's weight, then its weighted sum of each output.
    total: Vec<f64>,
    /// The same for each bin, zero outside `filled`.
    histogram: Vec<f64>,
    filled: Vec<u32>,
}

impl<'a> Grower<'a> {
    fn new(problem: &'a Problem, mut stream: Stream) -> Self {
        let Columns { bins, by_row, by_column } = problem.columns;
        let mut weights = vec![0.0; by_row.len()];
        for _ in &problem.labelled {
            weights[problem.labelled[stream.random_range(0..problem.labelled.len())] as usize] += 1.0;
        }
        Self {
            problem,
            stream,
            rows: problem.labelled.iter().copied().filter(|&row| weights[row as usize] > 0.0).collect(),
            weights,
            row_owner: vec![u32::MAX; by_row.len()],
            column_owner: vec![u32::MAX; by_column.len()],
            shuffled_columns: (0..by_column.len() as u32).collect(),
            total: vec![0.0; problem.outputs + 1],
            histogram: vec![0.0; bins.len() * (problem.outputs + 1)],
            filled: Vec::new(),
        }
    }

    /// Sums up a node, and tells whether its rows all have one label.
    fn enter(&mut self, node: usize, span: Range<usize>) -> bool {
        let (rows, responses) = (&self.rows[span], &self.problem.responses);
        self.total.fill(0.0);
        for &row in rows {
            let (weight, (output, value)) = (self.weights[row as usize], responses[row as usize]);
            self.total[0] += weight;
            self.total[1 + output] += weight * value;
            self.row_owner[row as usize] = node as u32;
        }
        rows.iter().map(|&row| responses[row as usize]).all_equal()
    }

    fn find_cut(&mut self, node: usize, span: Range<usize>) -> Option<Cut> {
        let draws_all = self.problem.candidates == self.shuffled_columns.len();
        if draws_all {
            self.fill_by_row(span.clone(), None);
        } else {
            self.draw_and_fill(node as u32, span.clone());
        }
        let mut cuts = self.drain_cuts().into_iter().max_set_by(|a, b| a.merit.total_cmp(&b.merit));
        if cuts.is_empty() && !draws_all {
            // No drawn column varies here. Drawing on until one does picks one of those at random.
            self.fill_by_row(span, None);
            cuts = self.drain_cuts();
        }
        cuts.choose(&mut self.stream).copied()
    }

    /// Draws the node's candidate columns and fills the histogram, by column or by row, whichever reads less.
    fn draw_and_fill(&mut self, node: u32, span: Range<usize>) {
        let Columns { by_row, by_column, .. } = self.problem.columns;
        let drawn =
            self.shuffled_columns.partial_shuffle(&mut self.stream, self.problem.candidates).0.to_vec();
        let column_entries: usize = drawn.iter().map(|&column| by_column[column as usize].len()).sum();
        if column_entries > span.len() * by_row.items().len() / by_row.len() {
            drawn.iter().for_each(|&column| self.column_owner[column as usize] = node);
            return self.fill_by_row(span, Some(node));
        }
        for column in drawn {
            for &(row, bin) in &by_column[column as usize] {
                if self.row_owner[row as usize] == node {
                    self.add(row, bin);
                }
            }
        }
    }

    /// Fills the histogram for the columns that `drawn_by` drew, or for all.
    fn fill_by_row(&mut self, span: Range<usize>, drawn_by: Option<u32>) {
        let by_row = &self.problem.columns.by_row;
        for at in span {
            let row = self.rows[at];
            for &(column, bin) in &by_row[row as usize] {
                if drawn_by.is_none_or(|node| self.column_owner[column as usize] == node) {
                    self.add(row, bin);
                }
            }
        }
    }

    #[inline]
    fn add(&mut self, row: u32, bin: u32) {
        let (weight, (output, value)) = (self.weights[row as usize], self.problem.responses[row as usize]);
        let sums = &mut self.histogram[bin as usize * self.total.len()..];
        if sums[0] == 0.0 {
            self.filled.push(bin);
        }
        sums[0] += weight;
        sums[1 + output] += weight * value;
    }

    /// The best cut of each column that varies in this node. Empties the histogram.
    fn drain_cuts(&mut self) -> Vec<Cut> {
        let (bins, width) = (&self.problem.columns.bins, self.total.len());
        self.filled.sort_unstable();
        let mut high = vec![0.0; width];
        let columns = self.filled.chunk_by(|&a, &b| bins[a as usize].column == bins[b as usize].column);
        let cuts = columns.filter_map(|column| {
            high.fill(0.0);
            let cuts = column.iter().enumerate().rev().filter_map(|(at, &bin)| {
                let sums = &mut self.histogram[bin as usize * width..][..width];
                high.iter_mut().zip(sums).for_each(|(high, sum)| *high += std::mem::take(sum));
                let low_weight = self.total[0] - high[0];
                let sides = high.iter().zip(&self.total).skip(1);
                let merit =
                    sides.map(|(sum, total)| sum * sum / high[0] + (total - sum).powi(2) / low_weight).sum();
                let below = at.checked_sub(1).map_or(0.0, |at| bins[column[at] as usize].value);
                let threshold =
                    below.midpoint(bins[bin as usize].value).min(bins[bin as usize].value.next_down());
                (low_weight > 0.0).then_some(Cut { bin, threshold, merit })
            });
            cuts.max_by(|a, b| a.merit.total_cmp(&b.merit))
        });
        let cuts = cuts.collect();
        self.filled.clear();
        cuts
    }

    /// Moves the rows of the high side to the end of `span`, and returns where they start.
    fn partition(&mut self, span: Range<usize>, cut: u32) -> usize {
        let Columns { bins, by_row, by_column } = self.problem.columns;
        let column = bins[cut as usize].column;
        let (start, rows) = (span.start, &mut self.rows[span]);
        let entries = &by_column[column as usize];
        // A search in each row costs about as much as marking this many of the column's entries.
        if entries.len() > 16 * rows.len() {
            let is_low = |row: &u32| lookup(&by_row[*row as usize], column).is_none_or(|bin| bin < cut);
            return start + itertools::partition(rows, is_low);
        }
        let node = self.row_owner[rows[0] as usize];
        entries
            .iter()
            .filter(|entry| entry.1 >= cut)
            .for_each(|entry| self.row_owner[entry.0 as usize] = u32::MAX);
        start + itertools::partition(rows, |row| self.row_owner[*row as usize] == node)
    }
}
