//! The labels that atoms and bonds carry into the network.

use std::str::FromStr;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::molecule::{Atom, Bond, BondKind, Molecule};
use crate::graph::{Columns, Features, Graph, Schema};

/// What the network is told about each atom and bond.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum MoleculeFeatures {
    /// Element and chiral tag; bond type and slash. They depend on the spelling and miss charge.
    Paper,
    /// Element, charge, hydrogens, ring or aromatic, R/S; bond type, ring and conjugation, E/Z.
    /// They depend on the molecule alone.
    #[default]
    Rich,
}

/// 118 elements, the unknown atom `*`, and the mask.
const ELEMENTS: u32 = 120;

impl MoleculeFeatures {
    /// The label columns.
    pub fn schema(self) -> &'static Schema {
        fn labels(nodes: &[u32], edges: &[u32]) -> Schema {
            Schema { nodes: Columns::new(nodes, 0), edges: Columns::new(edges, 0) }
        }
        static PAPER: LazyLock<Schema> = LazyLock::new(|| labels(&[ELEMENTS, 4], &[6, 3]));
        static RICH: LazyLock<Schema> = LazyLock::new(|| labels(&[ELEMENTS, 7, 5, 3, 5], &[6, 4, 3]));
        match self {
            Self::Paper => &PAPER,
            Self::Rich => &RICH,
        }
    }

    fn describe_atom(self, atom: &Atom, labels: &mut Vec<u32>) {
        let element = atom.element.checked_sub(1).unwrap_or(118);
        match self {
            Self::Paper => labels.extend([element, atom.tag].map(u32::from)),
            Self::Rich => {
                // 0, +1, -1, +2, -2, and beyond: neutral is 0, which is what a masked atom shows.
                let charge = 2 * atom.charge.unsigned_abs().min(3) - u8::from(atom.charge > 0);
                let ring = if atom.aromatic { 2 } else { u8::from(atom.in_ring) };
                labels.extend(
                    [element, charge, atom.hydrogens.min(4), ring, atom.configuration].map(u32::from),
                );
            }
        }
    }

    fn describe_bond(self, bond: &Bond, labels: &mut Vec<u32>) {
        match self {
            Self::Paper => {
                let kind = if bond.kind == BondKind::Other { BondKind::Single } else { bond.kind };
                labels.extend([kind as u32, bond.direction.into()]);
            }
            Self::Rich => {
                let setting = 2 * u32::from(bond.in_ring) + u32::from(bond.conjugated);
                labels.extend([bond.kind as u32, setting, bond.configuration.into()]);
            }
        }
    }
}

impl FromStr for MoleculeFeatures {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            "paper" => Ok(Self::Paper),
            "rich" => Ok(Self::Rich),
            _ => Err(crate::suggestion(text, ["rich", "paper"])),
        }
    }
}

impl Molecule {
    /// The molecule as a source graph: node `i` is atom `i`, and edge `i` is bond `i`.
    pub fn graph(&self) -> Graph {
        let schema = self.features.schema();
        let mut atoms = Vec::with_capacity(self.atoms.len() * schema.nodes.vocabulary.len());
        let mut bonds = Vec::with_capacity(self.bonds.len() * schema.edges.vocabulary.len());
        self.atoms.iter().for_each(|atom| self.features.describe_atom(atom, &mut atoms));
        self.bonds.iter().for_each(|bond| self.features.describe_bond(bond, &mut bonds));
        let ends: Vec<_> = self.bonds.iter().map(|bond| bond.ends).collect();
        let build = || {
            let nodes = Features::new(&schema.nodes, self.atoms.len(), atoms, Vec::new())?;
            Graph::new(nodes, Features::new(&schema.edges, ends.len(), bonds, Vec::new())?, &ends)
        };
        build().expect("every label is clamped to its column").into_source()
    }
}
