//! Hashes that tell molecules, and their scaffolds, apart however they are spelt.

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::molecule::{Atom, Bond, Molecule};

impl Molecule {
    /// A hash that all spellings of this molecule share. It sees charge, isotopes and configuration.
    pub fn identity(&self) -> u64 {
        let atom = |atom: &Atom| {
            let [low, high] = atom.isotope.to_le_bytes();
            xxh3_64(&[atom.element, atom.charge as u8, atom.hydrogens, atom.configuration, low, high])
        };
        let bond = |bond: &Bond| xxh3_64(&[bond.kind as u8, bond.in_ring.into(), bond.configuration]);
        self.hash(&vec![true; self.atoms.len()], atom, bond)
    }

    /// A hash of the elements and bonds of the Murcko scaffold. Molecules without a ring share one.
    pub fn scaffold_group(&self) -> u64 {
        let bond = |bond: &Bond| xxh3_64(&[bond.kind as u8, bond.in_ring.into()]);
        self.hash(&self.scaffold_atoms(), |atom| xxh3_64(&[atom.element]), bond)
    }

    /// Colour refinement over the `kept` atoms, run until no class of atoms splits any more.
    fn hash(&self, kept: &[bool], atom: impl Fn(&Atom) -> u64, bond: impl Fn(&Bond) -> u64) -> u64 {
        let mix = |a: u64, b: u64| xxh3_64(bytemuck::bytes_of(&[a.to_le(), b.to_le()]));
        let bonds = self.bonds.iter().map(|each| (each.ends.map(|end| end as usize), bond(each)));
        let bonds = bonds.filter(|&([u, v], _)| kept[u] && kept[v]).collect_vec();
        let mut colours = self.atoms.iter().map(atom).collect_vec();
        let mut classes = 0;
        loop {
            let mut around = vec![0u64; colours.len()];
            for &([u, v], bond) in &bonds {
                around[u] = around[u].wrapping_add(mix(colours[v], bond));
                around[v] = around[v].wrapping_add(mix(colours[u], bond));
            }
            colours.iter_mut().zip(around).for_each(|(colour, around)| *colour = mix(*colour, around));
            let sorted = kept.iter().positions(|&kept| kept).map(|atom| colours[atom]).sorted_unstable();
            let refined = sorted.clone().dedup().count();
            if refined <= classes {
                return sorted.fold(0, mix);
            }
            classes = refined;
        }
    }
}
