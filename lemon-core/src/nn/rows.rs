//! Computing each distinct row once.
//!
//! Nodes with equal neighbourhoods have equal states, and in a batch of molecules most do for the
//! first layers. A layer's input is a sparse sum of earlier rows, so two nodes are equal exactly
//! when their sums have the same terms. Nothing is approximated: batch norm weighs each row by
//! its count, and gradients add up over the nodes that share a row.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::tensor::{Activation, Side, Sparse, Tensor};
use crate::{Error, Ragged, Result, Segments};

/// A matrix stored as a table of rows, and the table row of each of its own.
#[derive(Clone, Debug)]
pub struct Rows {
    table: Tensor,
    /// Absent when the table is the matrix.
    index: Option<Arc<[u32]>>,
    /// Whether sums of these rows are likely to repeat, and so worth comparing.
    repeats: bool,
}

impl From<Tensor> for Rows {
    fn from(table: Tensor) -> Self {
        Self { table, index: None, repeats: false }
    }
}

impl Rows {
    /// A table that many rows will draw on, such as an embedding table.
    pub fn vocabulary(table: Tensor) -> Self {
        // A GPU is quicker to repeat the work than the host is to find the repeats.
        Self { repeats: table.device().is_fused(), table, index: None }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.index.as_ref().map_or(self.table.rows(), |index| index.len())
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.table.cols()
    }

    /// The matrix with every row written out.
    pub fn dense(&self) -> Result<Tensor> {
        match &self.index {
            Some(index) => self.table.gather(index.iter().map(|&row| row as usize)),
            None => Ok(self.table.clone()),
        }
    }

    /// Applies `op`, which must treat each row on its own, to each distinct row once.
    pub fn map(&self, op: impl FnOnce(&Tensor) -> Result<Tensor>) -> Result<Self> {
        let table = op(&self.table)?;
        if table.rows() != self.table.rows() {
            return Err(Error::Shape { op: "map", detail: format!("{:?} became {table:?}", self.table) });
        }
        Ok(Self { table, ..self.clone() })
    }

    /// The rows at `picks`, with zeros for `None`.
    pub fn select(&self, picks: &[Option<u32>]) -> Result<Self> {
        if picks.len() == self.len() && picks.iter().zip(0..).all(|(&pick, row)| pick == Some(row)) {
            return Ok(self.clone());
        }
        let terms = picks.iter().map(|pick| pick.map(|row| (row as usize, 1.0)));
        Mixture::new(&terms.collect(), &[self])?.rows()
    }

    /// The distinct rows within each group, as negatives, and the place of each row among them.
    pub fn distinct_within(&self, groups: &Segments) -> Result<(Tensor, Side, Vec<usize>)> {
        let Some(index) = self.index.as_ref().filter(|index| index.len() == groups.rows()) else {
            return Ok((self.dense()?, groups.clone().into(), (0..self.len()).collect()));
        };
        let (mut kept, mut counts, mut places) = (Vec::new(), Vec::new(), Vec::new());
        let mut latest = vec![None; self.table.rows()];
        let sizes = groups.iter().map(|rows| {
            let first = kept.len();
            for &row in &index[rows] {
                let place = latest[row as usize].filter(|&place| place >= first).unwrap_or_else(|| {
                    kept.push(row as usize);
                    counts.push(0.0);
                    kept.len() - 1
                });
                latest[row as usize] = Some(place);
                counts[place] += 1.0;
                places.push(place);
            }
            kept.len() - first
        });
        let groups = sizes.collect();
        Ok((self.table.gather(kept)?, Side { groups, counts }, places))
    }

    /// How many rows each row of the table stands for.
    pub(super) fn counts(&self) -> Option<Vec<f32>> {
        let mut counts = vec![0u32; self.table.rows()];
        self.index.as_ref()?.iter().for_each(|&row| counts[row as usize] += 1);
        Some(counts.into_iter().map(|count| count as f32).collect())
    }
}

/// Weighted sums of rows that are not computed yet, with equal sums already merged.
pub struct Mixture {
    sums: Sparse,
    tables: Vec<Tensor>,
    index: Option<Arc<[u32]>>,
}

impl Mixture {
    /// The product of `sums` with `sources`, whose rows are numbered as if they were stacked.
    pub fn new(sums: &Sparse, sources: &[&Rows]) -> Result<Self> {
        let tables: Vec<Tensor> = sources.iter().map(|source| source.table.clone()).collect();
        let available: usize = sources.iter().map(|source| source.len()).sum();
        if sources.is_empty() || sums.reach() > available {
            let detail = format!("it reads {} rows, but the sources have {available}", sums.reach());
            return Err(Error::Shape { op: "mixture", detail });
        }
        let repeats = sources.iter().all(|source| source.repeats);
        if !repeats && sources.iter().all(|source| source.index.is_none()) {
            return Ok(Self { sums: sums.clone(), tables, index: None });
        }
        let (mut table_rows, mut first) = (Vec::with_capacity(available), 0);
        for source in sources {
            let end = first + source.table.rows() as u32;
            match &source.index {
                Some(index) => table_rows.extend(index.iter().map(|row| first + row)),
                None => table_rows.extend(first..end),
            }
            first = end;
        }
        if !repeats {
            let renumber = |&(row, weight): &(u32, f32)| (table_rows[row as usize], weight);
            let sums: Ragged<_> = sums.rows().iter().map(|terms| terms.iter().map(renumber)).collect();
            return Ok(Self { sums: sums.into(), tables, index: None });
        }
        let (sums, index) = distinct_sums(sums.rows(), &table_rows);
        Ok(Self { sums: sums.into(), tables, index: Some(index.into()) })
    }

    /// The sums.
    pub fn rows(self) -> Result<Rows> {
        let table = self.sums.apply(&self.tables.iter().collect::<Vec<_>>())?;
        Ok(self.with_table(table))
    }

    /// The sums after a linear layer. The two commute, so the layer goes first when the sources
    /// have far fewer rows than the sums.
    pub fn linear(self, weight: &Tensor, bias: Option<&Tensor>, activation: Activation) -> Result<Rows> {
        if !self.projects_first(weight) {
            return self.rows()?.map(|sums| sums.linear(weight, bias, activation));
        }
        let projected = self.tables.iter().map(|table| table.dots(weight)).collect::<Result<Vec<_>>>()?;
        let table = self.sums.apply_layer(&projected.iter().collect::<Vec<_>>(), bias, activation)?;
        Ok(self.with_table(table))
    }

    /// The sums after linear, relu, linear, with each layer given as its weight and its bias.
    pub fn mlp(self, first: [&Tensor; 2], second: [&Tensor; 2]) -> Result<Rows> {
        if !self.projects_first(first[0]) {
            return self.rows()?.map(|sums| sums.mlp(first, second));
        }
        let hidden = self.linear(first[0], Some(first[1]), Activation::Relu)?;
        hidden.map(|hidden| hidden.linear(second[0], Some(second[1]), Activation::None))
    }

    /// Compares the two orders in multiply-adds of a dense product. A sparse term costs about 16,
    /// and one more call about 30 rows.
    fn projects_first(&self, weight: &Tensor) -> bool {
        let ([outputs, inputs], sums) = (weight.shape(), self.sums.rows());
        let cost = |rows: usize, summed_width: usize| {
            rows * inputs * outputs + 16 * sums.items().len() * summed_width
        };
        // The other order can fuse what follows, so this one must win clearly.
        5 * cost(self.tables.iter().map(|table| table.rows() + 30).sum(), outputs)
            < 4 * cost(sums.len(), inputs)
    }

    fn with_table(self, table: Tensor) -> Rows {
        Rows { table, repeats: self.index.is_some(), index: self.index }
    }
}

/// The distinct sums once their terms point at table rows, and which of them each sum is.
fn distinct_sums(sums: &Ragged<(u32, f32)>, table_rows: &[u32]) -> (Ragged<(u32, f32)>, Vec<u32>) {
    const SUMS_PER_TASK: usize = 1024;
    // A term is one word, row above weight, which sorts, hashes and compares quickly.
    let pack = |row: u32, weight: f32| u64::from(row) << 32 | u64::from(weight.to_bits());
    let unpack = |term: &u64| ((term >> 32) as u32, f32::from_bits(*term as u32));
    let canonical = |first: usize| {
        let (mut keys, mut terms) = (Ragged::default(), Vec::new());
        for sum in first..sums.len().min(first + SUMS_PER_TASK) {
            terms.extend(sums[sum].iter().map(|&(row, weight)| pack(table_rows[row as usize], weight)));
            terms.sort_unstable();
            terms.dedup_by(|next, kept| {
                let ((next_row, more), (row, weight)) = (unpack(next), unpack(kept));
                if next_row == row {
                    *kept = pack(row, weight + more);
                }
                next_row == row
            });
            keys.push(terms.drain(..));
        }
        keys
    };
    let keys: Vec<Ragged<u64>> =
        (0..sums.len()).into_par_iter().step_by(SUMS_PER_TASK).map(canonical).collect();
    let mut seen = FxHashMap::with_capacity_and_hasher(sums.len(), Default::default());
    let mut distinct = Ragged::default();
    let index = keys.iter().flat_map(Ragged::iter).map(|key| {
        *seen.entry(key).or_insert_with(|| {
            distinct.push(key.iter().map(unpack));
            distinct.len() as u32 - 1
        })
    });
    let index = index.collect();
    (distinct, index)
}
