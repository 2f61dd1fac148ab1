use super::{MoleculeFeatures, Parsed, toolkit};
use crate::Ragged;

/// The type of a bond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are chemistry's own")]
pub enum BondKind {
    Single,
    Double,
    Triple,
    Aromatic,
    /// A dative bond, or any order above three.
    Other,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Atom {
    /// The atomic number, or 0 for `*`.
    pub element: u8,
    pub charge: i8,
    pub hydrogens: u8,
    pub isotope: u16,
    pub aromatic: bool,
    pub in_ring: bool,
    /// The chiral tag, which depends on the spelling: none, clockwise, anticlockwise, other.
    pub tag: u8,
    /// The configuration, which does not: none, R, S, r, s.
    pub configuration: u8,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Bond {
    pub ends: [u32; 2],
    pub kind: BondKind,
    pub in_ring: bool,
    pub conjugated: bool,
    /// The slash, which depends on the spelling: none, up, down.
    pub direction: u8,
    /// The configuration, which does not: none, E, Z.
    pub configuration: u8,
}

/// The atoms and bonds of a molecule in the order of its SMILES, with hydrogens as counts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Molecule {
    pub(super) atoms: Vec<Atom>,
    pub(super) bonds: Vec<Bond>,
    pub(super) features: MoleculeFeatures,
}

impl Molecule {
    /// Reads a SMILES, working out as much as `features` needs.
    pub fn parse(smiles: &str, features: MoleculeFeatures) -> Parsed<Self> {
        toolkit::Perceived::new(smiles, features)?.molecule()
    }

    /// For each atom, its neighbours and the bonds to them.
    pub(super) fn neighbours(&self) -> Ragged<(usize, usize)> {
        let ends = self.bonds.iter().map(|bond| bond.ends.map(|end| end as usize)).enumerate();
        Ragged::grouped(self.atoms.len(), ends.flat_map(|(bond, [u, v])| [(u, (v, bond)), (v, (u, bond))]))
    }
}
