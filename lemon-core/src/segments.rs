use std::ops::Range;

/// A division of rows into consecutive runs, such as the nodes of each graph in a batch.
///
/// It is collected from the length of each run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segments {
    starts: Vec<usize>,
}

impl Segments {
    /// `count` runs of one row each.
    pub fn singles(count: usize) -> Self {
        Self { starts: (0..=count).collect() }
    }

    /// The number of runs.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether there are no runs.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of rows in all runs.
    pub fn rows(&self) -> usize {
        self.starts[self.len()]
    }

    /// The rows of one run.
    pub fn range(&self, segment: usize) -> Range<usize> {
        self.starts[segment]..self.starts[segment + 1]
    }

    /// The rows of each run.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
        self.starts.windows(2).map(|bounds| bounds[0]..bounds[1])
    }

    /// The run of each row.
    pub fn owners(&self) -> impl Iterator<Item = usize> + Clone {
        self.iter().enumerate().flat_map(|(segment, rows)| rows.map(move |_| segment))
    }
}

impl FromIterator<usize> for Segments {
    fn from_iter<I: IntoIterator<Item = usize>>(lengths: I) -> Self {
        let mut starts = vec![0];
        lengths.into_iter().for_each(|length| starts.push(starts[starts.len() - 1] + length));
        Self { starts }
    }
}
