//! The fingerprint that similarity is measured on, made from a parsed molecule without the toolkit.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::molecule::{BondKind, Molecule};

/// 2,048 bits: position `i` is bit `i % 64` of word `i / 64`.
pub type Bits = [u64; 32];

const RADIUS: u32 = 2;

/// Boost's `hash_combine`, which RDKit's identifiers are made with.
fn combine(seed: u32, value: u32) -> u32 {
    seed ^ value.wrapping_add(0x9e37_79b9).wrapping_add(seed << 6).wrapping_add(seed >> 2)
}

/// RDKit's number for a type of bond.
fn code(kind: BondKind) -> u32 {
    match kind {
        BondKind::Single => 1,
        BondKind::Double => 2,
        BondKind::Triple => 3,
        BondKind::Aromatic => 12,
        BondKind::Other => 17,
    }
}

impl Molecule {
    /// The bits of the default [`Morgan`](super::Morgan) fingerprint (ECFP4), blind to isotopes as
    /// the network is. Screening needs them for every row, and this spares it a second parse.
    pub fn bits(&self) -> Bits {
        let (neighbours, mut bits) = (self.neighbours(), [0; 32]);
        let mut set = |identifier: u32| bits[identifier as usize / 64 % 32] |= 1 << (identifier % 64);
        let first = self.atoms.iter().zip(neighbours.iter()).map(|(atom, around)| {
            let drawn = around.iter().filter(|&&(other, _)| self.atoms[other].element == 1).count() as u32;
            let (degree, hydrogens) = (around.len() as u32, u32::from(atom.hydrogens));
            let facts = [atom.element.into(), degree + hydrogens, hydrogens + drawn, atom.charge as u32, 0];
            facts.into_iter().chain(atom.in_ring.then_some(1)).fold(0, combine)
        });
        let mut identifiers = first.collect_vec();
        identifiers.iter().copied().for_each(&mut set);
        let mut growing = neighbours.iter().positions(|around| !around.is_empty()).collect_vec();
        let mut seen = FxHashSet::default();
        for layer in 0..RADIUS {
            let grow = |&atom: &usize| {
                let around = neighbours[atom].iter();
                let pairs =
                    around.clone().map(|&(other, bond)| (code(self.bonds[bond].kind), identifiers[other]));
                let pairs = pairs.sorted_unstable().map(|(bond, other)| combine(combine(0, bond), other));
                let centres = around.filter(|_| layer > 0).map(|&(other, _)| other).chain([atom]);
                let bonds = centres.flat_map(|centre| &neighbours[centre]).map(|&(_, bond)| bond);
                (
                    pairs.fold(combine(layer, identifiers[atom]), combine),
                    atom,
                    bonds.sorted_unstable().dedup().collect_vec(),
                )
            };
            let grown = growing.iter().map(grow).sorted_unstable().collect_vec();
            growing.clear();
            // Of the environments that cover the same bonds, only the first counts.
            for (identifier, atom, bonds) in grown {
                identifiers[atom] = identifier;
                if seen.insert(bonds) {
                    set(identifier);
                    growing.push(atom);
                }
            }
        }
        bits
    }
}
