//! Random streams that are derived from names and positions, never handed on.
//!
//! A stream depends only on what it is for, so results do not depend on scheduling, ablations
//! stay paired, and resuming needs no generator state.

pub use rand::Rng;
use rand::SeedableRng;
pub use rand::seq::{IndexedRandom, SliceRandom};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A random number generator whose output is the same on every platform.
pub type Stream = rand_xoshiro::Xoshiro256PlusPlus;

/// A point in a tree of seeds.
///
/// ```
/// use lemon_core::random::{Rng, Seed};
///
/// let draw = |epoch| Seed::new(7).named("shuffle").at(epoch).stream().random::<u64>();
/// assert_eq!(draw(3), draw(3));
/// assert_ne!(draw(3), draw(4));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seed(u64);

impl Seed {
    /// The root for a user's seed.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// The child for one purpose.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        Self(xxh3_64_with_seed(name.as_bytes(), self.0))
    }

    /// The child for one of many, such as an epoch or a graph.
    #[must_use]
    pub fn at(self, index: usize) -> Self {
        Self(xxh3_64_with_seed(&(index as u64).to_le_bytes(), !self.0))
    }

    /// The stream that starts here.
    pub fn stream(self) -> Stream {
        Stream::seed_from_u64(self.0)
    }
}

/// `total` flags, of which `chosen` uniformly drawn ones are set (all, if there are fewer).
pub fn choose(stream: &mut Stream, total: usize, chosen: usize) -> Vec<bool> {
    let mut flags = vec![false; total];
    for index in rand::seq::index::sample(stream, total, chosen.min(total)) {
        flags[index] = true;
    }
    flags
}
