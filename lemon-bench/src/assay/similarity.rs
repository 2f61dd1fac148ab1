//! How familiar a molecule is to a model.

use lemon_core::chem::Bits;
use rayon::prelude::*;

/// Queries that share one pass over the known molecules, which may not fit in the cache.
const BLOCK: usize = 64;

/// For each query, its highest Tanimoto similarity to any of `known`.
pub(super) fn nearest(queries: &[Bits], known: &[Bits]) -> Vec<f32> {
    let block = |queries: &[Bits]| {
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                let sizes: Vec<u32> = queries.iter().map(|query| common(query, query)).collect();
                let mut best = vec![0.0f32; queries.len()];
                for other in known {
                    let other_size = common(other, other);
                    for ((query, size), best) in queries.iter().zip(&sizes).zip(&mut best) {
                        let both = common(query, other);
                        *best = best.max(both as f32 / (size + other_size - both) as f32);
                    }
                }
                best
            },
        )
    };
    queries.par_chunks(BLOCK).flat_map_iter(block).collect()
}

/// Inlined, so that it is compiled for the processor that `dispatch` finds.
#[inline(always)]
fn common(a: &Bits, b: &Bits) -> u32 {
    let mut count = 0u32;
    for word in 0..a.len() {
        count = count.wrapping_add((a[word] & b[word]).count_ones());
    }
    count
}

#[cfg(test)]
mod tests {
    use lemon_core::chem::{Molecule, MoleculeFeatures, Morgan};
    use lemon_core::data::{Dataset, ReadOptions};

    use super::*;
    use crate::catalog;

    fn bits(smiles: &str) -> Bits {
        Molecule::parse(smiles, MoleculeFeatures::Rich).unwrap().bits()
    }

    #[test]
    fn similarities_match_rdkit() {
        let known = ["CC(=O)Oc1ccccc1C(=O)O", "CCO"].map(bits);
        let found = nearest(&["OC(=O)c1ccccc1O", "OCC", "CCN", "[Na+]"].map(bits), &known);
        assert_eq!(found, [13.0 / 29.0, 1.0, 1.0 / 3.0, 0.0]);
    }

    #[test]
    fn the_quick_bits_are_the_toolkits() {
        let synthetic = Dataset::without_targets(&catalog::synthetic(), &ReadOptions::default()).unwrap();
        let odd = [
            "C",
            "CC",
            "C1CC1",
            "[NH4+].[O-]C=O",
            "N->[Pt](Cl)(Cl)<-N",
            "*c1ccccc1",
            "[H][H]",
            "C12C3C4C1C5C2C3C45",
        ];
        for smiles in synthetic.smiles.iter().map(String::as_str).chain(odd) {
            assert_eq!(bits(smiles)[..], Morgan::default().bits(smiles).unwrap(), "{smiles}");
        }
    }
}
