use std::ops::{Index, Range};

/// A list of lists in two flat arrays.
#[derive(Clone, Debug, PartialEq)]
pub struct Ragged<T> {
    starts: Vec<usize>,
    items: Vec<T>,
}

impl<T> Default for Ragged<T> {
    fn default() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }
}

impl<T> Ragged<T> {
    /// The number of lists.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether there are no lists.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Appends a list.
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.starts.push(self.items.len());
    }

    /// The lists in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> + Clone {
        self.starts.windows(2).map(|bounds| &self.items[bounds[0]..bounds[1]])
    }

    /// The items of all lists, end to end.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// Where list `index` lies in [`items`](Self::items).
    pub fn span(&self, index: usize) -> Range<usize> {
        self.starts[index]..self.starts[index + 1]
    }
}

impl<T: Copy + Default> Ragged<T> {
    /// Sorts `(list, item)` pairs into `lists` lists, keeping their order within each.
    pub fn grouped(lists: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut starts = vec![0; lists + 1];
        pairs.clone().for_each(|(list, _)| starts[list + 1] += 1);
        for list in 0..lists {
            starts[list + 1] += starts[list];
        }
        let mut items = vec![T::default(); starts[lists]];
        let mut next = starts.clone();
        pairs.for_each(|(list, item)| {
            items[next[list]] = item;
            next[list] += 1;
        });
        Self { starts, items }
    }
}

impl Ragged<u32> {
    /// For each value below `values`, the lists that hold it.
    pub fn transposed(&self, values: usize) -> Self {
        let pairs = self.iter().zip(0..).flat_map(|(list, at)| list.iter().map(move |&v| (v as usize, at)));
        Self::grouped(values, pairs)
    }
}

impl<T> Index<usize> for Ragged<T> {
    type Output = [T];

    fn index(&self, index: usize) -> &[T] {
        &self.items[self.span(index)]
    }
}

impl<T, L: IntoIterator<Item = T>> FromIterator<L> for Ragged<T> {
    fn from_iter<I: IntoIterator<Item = L>>(lists: I) -> Self {
        let mut all = Self::default();
        lists.into_iter().for_each(|list| all.push(list));
        all
    }
}
