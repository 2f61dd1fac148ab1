use cosmolkit::MorganFingerprintParams;

use super::toolkit::{Perceived, reason};
use super::{MoleculeFeatures, Parsed};

/// Morgan (ECFP) fingerprints as RDKit's generator makes them, its other settings at their defaults.
///
/// They are of the molecule that the rich features see, so the hydrogen of an imine is never an atom.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Morgan {
    /// How many bonds an atom's environment reaches.
    pub radius: u32,
    /// The number of positions that environments are folded into.
    pub size: u32,
}

impl Default for Morgan {
    fn default() -> Self {
        Self { radius: 2, size: 2048 }
    }
}

impl Morgan {
    /// Each occupied position, in rising order, with the number of environments that fall on it.
    pub fn counts(self, smiles: &str) -> Parsed<Vec<(u32, u32)>> {
        let mut params = MorganFingerprintParams::default();
        (params.generator.radius, params.generator.fp_size) = (self.radius, self.size);
        let molecule = Perceived::new(smiles, MoleculeFeatures::Rich)?.prepared()?;
        let counts = molecule.fingerprint_morgan_count_with_params(&params, None).map_err(reason)?;
        Ok(counts.nonzero_elements().iter().map(|(&position, &count)| (position, count as u32)).collect())
    }

    /// The bit fingerprint: position `i` is bit `i % 64` of word `i / 64`.
    pub fn bits(self, smiles: &str) -> Parsed<Vec<u64>> {
        let mut words = vec![0; self.size.div_ceil(64) as usize];
        for (position, _) in self.counts(smiles)? {
            words[position as usize / 64] |= 1 << (position % 64);
        }
        Ok(words)
    }
}
