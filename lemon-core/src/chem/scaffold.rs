//! Murcko scaffolds: the rings, the chains between them, and the atoms doubly bound to either.

use cosmolkit::{AtomId, ChiralTag};
use itertools::Itertools;

use super::molecule::{BondKind, Molecule};
use super::toolkit::{self, Perceived, reason};
use super::{MoleculeFeatures, Parsed};

impl Molecule {
    /// The rings and the chains between them, found by peeling loose ends in linear time.
    fn framework(&self) -> Vec<bool> {
        let neighbours = self.neighbours();
        let mut kept = vec![true; self.atoms.len()];
        let mut degrees = neighbours.iter().map(<[_]>::len).collect_vec();
        let mut loose = degrees.iter().positions(|&degree| degree < 2).collect_vec();
        while let Some(atom) = loose.pop() {
            kept[atom] = false;
            for &(neighbour, _) in &neighbours[atom] {
                degrees[neighbour] -= 1;
                if kept[neighbour] && degrees[neighbour] == 1 {
                    loose.push(neighbour);
                }
            }
        }
        kept
    }

    /// Which atoms belong to the scaffold.
    pub(super) fn scaffold_atoms(&self) -> Vec<bool> {
        let framework = self.framework();
        let mut kept = framework.clone();
        for bond in self.bonds.iter().filter(|bond| bond.kind == BondKind::Double) {
            if bond.ends.iter().any(|&end| framework[end as usize]) {
                bond.ends.iter().for_each(|&end| kept[end as usize] = true);
            }
        }
        kept
    }
}

/// The scaffold's SMILES with stereochemistry, as RDKit writes it for the published splits.
///
/// It depends on the spelling of `smiles`; [`Molecule::scaffold_group`] does not.
pub fn paper_scaffold(smiles: &str) -> Parsed<String> {
    let perceived = Perceived::new(smiles, MoleculeFeatures::Paper)?;
    let molecule = perceived.molecule()?;
    let (kept, framework) = (molecule.scaffold_atoms(), molecule.framework());
    if !kept.contains(&true) {
        return Ok(String::new());
    }
    let mut record = perceived.record;
    let pairs = molecule.bonds.iter().map(|bond| bond.ends.map(|end| end as usize));
    for [stump, _] in pairs.flat_map(|[u, v]| [[u, v], [v, u]]).filter(|&[u, v]| framework[u] && !kept[v]) {
        let atom = &mut record.topology.atoms[stump];
        if atom.is_aromatic() && (atom.atomic_number() != 6 || atom.formal_charge() == 1) {
            atom.set_explicit_hydrogens(1);
        } else if atom.no_implicit() || atom.chiral_tag() != ChiralTag::Unspecified {
            atom.set_no_implicit(false);
            atom.set_explicit_hydrogens(0);
            atom.set_chiral_tag(ChiralTag::Unspecified);
        }
    }
    let mut edit = record.topology.into_batch_edit().map_err(reason)?;
    for atom in kept.iter().positions(|&kept| !kept) {
        edit.remove_atom(AtomId::new(atom)).map_err(reason)?;
    }
    record.topology = edit.finish().map_err(reason)?.0;
    record.topology.atoms.iter_mut().try_for_each(|atom| atom.clear_computed_props()).map_err(reason)?;
    record.topology.bonds.iter_mut().try_for_each(|bond| bond.clear_computed_props()).map_err(reason)?;
    (record.coordinates, record.properties) = Default::default();
    toolkit::write(&record)
}
