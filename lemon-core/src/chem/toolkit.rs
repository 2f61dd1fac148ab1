//! The toolkit's parser, run stage by stage so that the stages a molecule does not need are skipped.

use std::fmt::Display;

use cosmolkit::{
    AtomId, BondDirection, BondOrder, BondStereo, ChiralTag, CipDescriptor, CipLabelOptions, TopologyBlock,
};
use cosmolkit_core::{
    KekulizeError, RemoveHsParams, RingInfo, SanitizeError, SanitizeOperations, SanitizeParams,
    ValenceAssignment, ValenceModel, ValenceParams,
};
use cosmolkit_smiles::{SmilesParseParams, SmilesRecord};

use super::limits::{self, MAX_ATOMS};
use super::molecule::{Atom, Bond, BondKind, Molecule};
use super::{MoleculeFeatures, Parsed};

/// Bounds the search that names one molecule's ring stereocentres.
const MAX_CIP_STEPS: u32 = 1_250_000;

pub(super) fn reason(error: impl Display) -> String {
    error.to_string()
}

/// The canonical SMILES, with stereochemistry.
pub fn canonical_smiles(smiles: &str) -> Parsed<String> {
    write(&Perceived::new(smiles, MoleculeFeatures::Paper)?.record)
}

pub(super) fn write(record: &SmilesRecord) -> Parsed<String> {
    let text = cosmolkit_smiles::write_smiles(record).map_err(reason)?;
    Ok(String::from_utf8_lossy(text.as_bytes()).into_owned())
}

/// A sanitised molecule in the toolkit's own types.
pub(super) struct Perceived {
    pub record: SmilesRecord,
    valence: ValenceAssignment,
    rings: RingInfo,
    features: MoleculeFeatures,
}

impl Perceived {
    pub fn new(smiles: &str, features: MoleculeFeatures) -> Parsed<Self> {
        let params = SmilesParseParams::default();
        let mut record = parse(smiles, &params)?;
        let rich = features == MoleculeFeatures::Rich;
        if rich {
            // Map numbers break ties between substituents, and so would make up stereocentres.
            record.topology.atoms.iter_mut().for_each(|atom| atom.set_atom_map(None));
        }
        if record.topology.atoms.iter().any(|atom| atom.atomic_number() == 1) {
            record = without_hydrogens(record, rich)?;
        }
        let (mut valence, mut rings);
        (record.topology, valence, rings) = sanitise(record.topology)?;
        if smiles.contains(['@', '/', '\\', '|']) {
            record = cosmolkit_smiles::finalize_smiles_stereo(record, &params, &mut valence, &mut rings)
                .map_err(reason)?;
        }
        let (valence, rings) = valence.zip(rings).ok_or("the molecule could not be sanitised")?;
        Ok(Self { record, valence, rings, features })
    }

    /// The toolkit's full molecule type, with valences and rings assigned.
    pub fn prepared(&self) -> Parsed<cosmolkit::Molecule> {
        let SmilesRecord { topology, coordinates, properties } = self.record.clone();
        cosmolkit::Molecule::from_parts(topology, coordinates, properties)
            .and_then(|molecule| {
                let lenient = ValenceParams { model: ValenceModel::RdkitLike, strict: false };
                molecule.with_assigned_valence_with_params(&lenient)?.with_assigned_rings()
            })
            .map_err(reason)
    }

    pub fn molecule(&self) -> Parsed<Molecule> {
        let topology = &self.record.topology;
        let atoms =
            topology.atoms.iter().zip(&self.valence.implicit_hydrogens).map(|(atom, &implicit)| Atom {
                element: atom.atomic_number(),
                charge: atom.formal_charge(),
                hydrogens: atom.explicit_hydrogens().saturating_add(if atom.no_implicit() {
                    0
                } else {
                    implicit.max(0) as u8
                }),
                isotope: atom.isotope().unwrap_or(0),
                aromatic: atom.is_aromatic(),
                in_ring: self.rings.num_atom_rings(atom.id()) > 0,
                tag: match atom.chiral_tag() {
                    ChiralTag::Unspecified => 0,
                    ChiralTag::TetrahedralCw => 1,
                    ChiralTag::TetrahedralCcw => 2,
                    _ => 3,
                },
                configuration: configuration(atom),
            });
        let bonds = topology.bonds.iter().map(|bond| Bond {
            ends: [bond.begin(), bond.end()].map(|end| end.index() as u32),
            kind: match bond.order() {
                BondOrder::Single => BondKind::Single,
                BondOrder::Double => BondKind::Double,
                BondOrder::Triple => BondKind::Triple,
                BondOrder::Aromatic => BondKind::Aromatic,
                _ => BondKind::Other,
            },
            in_ring: self.rings.num_bond_rings(bond.id()) > 0,
            conjugated: bond.is_conjugated(),
            direction: match bond.direction() {
                BondDirection::EndUpRight => 1,
                BondDirection::EndDownRight => 2,
                _ => 0,
            },
            configuration: match bond.stereo() {
                BondStereo::E => 1,
                BondStereo::Z => 2,
                _ => 0,
            },
        });
        let mut molecule =
            Molecule { atoms: atoms.collect(), bonds: bonds.collect(), features: self.features };
        if self.features == MoleculeFeatures::Rich {
            self.name_ring_centres(&mut molecule.atoms)?;
        }
        Ok(molecule)
    }

    /// The parser's quick ranking leaves centres such as those of 1,4-dimethylcyclohexane unnamed.
    /// Only they get the full Cahn-Ingold-Prelog rules, which are many times slower.
    fn name_ring_centres(&self, atoms: &mut [Atom]) -> Parsed<()> {
        let is_unnamed =
            |&index: &usize| matches!(atoms[index].tag, 1 | 2) && atoms[index].configuration == 0;
        let unnamed: Vec<usize> = (0..atoms.len()).filter(is_unnamed).collect();
        if unnamed.is_empty() {
            return Ok(());
        }
        let options = CipLabelOptions::default()
            .with_atoms(unnamed.iter().copied().map(AtomId::new))
            .with_max_recursive_iterations(MAX_CIP_STEPS);
        // A cage so symmetric that the search gives up keeps its centres unnamed.
        if let Ok(named) = self.prepared()?.with_cip_labels_with_options(&options) {
            for index in unnamed {
                atoms[index].configuration = configuration(&named.topology().atoms[index]);
            }
        }
        Ok(())
    }
}

fn configuration(atom: &cosmolkit::Atom) -> u8 {
    match atom.cip_descriptor() {
        Ok(Some(CipDescriptor::R)) => 1,
        Ok(Some(CipDescriptor::S)) => 2,
        Ok(Some(CipDescriptor::LowerR)) => 3,
        Ok(Some(CipDescriptor::LowerS)) => 4,
        _ => 0,
    }
}

fn parse(smiles: &str, params: &SmilesParseParams) -> Parsed<SmilesRecord> {
    if smiles.is_empty() {
        return Err("the SMILES is empty".into());
    }
    // The toolkit would take `CC O` for ethane with a name.
    let is_extension = |rest: &str| rest.starts_with('|') && rest.ends_with('|');
    if smiles.split_once(char::is_whitespace).is_some_and(|(_, rest)| !is_extension(rest.trim())) {
        return Err("the SMILES has a space in it".into());
    }
    if let Some(stranger) = smiles.chars().find(|character| !character.is_ascii() || character.is_control()) {
        return Err(format!("{stranger:?} cannot be part of a SMILES"));
    }
    if smiles.len() > 20 * MAX_ATOMS {
        return Err(limits::too_many_atoms());
    }
    let record = cosmolkit_smiles::parse_smiles(smiles, params).map_err(reason)?;
    limits::check(&record.topology).map(|()| record)
}

/// RDKit keeps the hydrogen atom that fixes an imine's geometry. `all` folds that one in too, so
/// that drawing a molecule's hydrogens never changes its graph.
fn without_hydrogens(record: SmilesRecord, all: bool) -> Parsed<SmilesRecord> {
    let params = RemoveHsParams {
        update_explicit_count: true,
        sanitize: false,
        remove_defining_bond_stereo: all,
        remove_dummy_neighbors: all,
        remove_nontetrahedral_neighbors: all,
        ..RemoveHsParams::default()
    };
    let SmilesRecord { topology, coordinates, properties } = record;
    let left = cosmolkit_core::remove_hydrogens_with_params(topology, coordinates, properties, &params)
        .map_err(reason)?;
    Ok(SmilesRecord { topology: left.topology, coordinates: left.coordinates, properties: left.properties })
}

/// Whether RDKit accepted this atom at the valences of the published benchmarks, and no longer does.
fn is_grandfathered(atom: &cosmolkit::Atom) -> bool {
    matches!((atom.atomic_number(), atom.formal_charge()), (13, _) | (5, -2) | (32, 1))
}

fn sanitise(topology: TopologyBlock) -> Parsed<(TopologyBlock, Option<ValenceAssignment>, Option<RingInfo>)> {
    let lenient = topology.atoms.iter().any(is_grandfathered);
    let skipped = if lenient { SanitizeOperations::PROPERTIES.bits() } else { 0 };
    let operations = SanitizeOperations::from_bits(0xfff & !skipped).map_err(reason)?;
    let done =
        cosmolkit_core::sanitize_owned_topology(topology, &SanitizeParams { operations }).map_err(explain)?;
    for atom in done.topology.atoms.iter().filter(|atom| lenient && !is_grandfathered(atom)) {
        if cosmolkit_core::calculate_explicit_valence_for_topology(&done.topology, atom.id(), true, false)
            .is_err()
        {
            return Err(too_many_bonds(atom.id(), atom.atomic_number()));
        }
    }
    Ok((done.topology, done.final_valence.or(done.non_strict_valence), done.final_rings))
}

pub(super) fn symbol(element: u8) -> &'static str {
    cosmolkit::Element::from_atomic_number(element).map_or("*", cosmolkit::Element::symbol)
}

fn too_many_bonds(atom: AtomId, element: u8) -> String {
    format!(
        "the valence of atom {} ({}) is too high; is a charge missing?",
        atom.index() + 1,
        symbol(element)
    )
}

fn explain(error: SanitizeError) -> String {
    use cosmolkit_core::{PropertyCacheError::Valence, ValenceError::InvalidValence};
    match error {
        SanitizeError::Properties { source: Valence(InvalidValence { atom, atomic_number, .. }), .. } => {
            too_many_bonds(atom, atomic_number)
        }
        SanitizeError::Kekulize { source: KekulizeError::NotKekulizable { .. }, .. } => {
            "an aromatic ring has no Kekulé form; is an [nH] or a charge missing?".into()
        }
        SanitizeError::Kekulize { source: KekulizeError::AromaticAtomOutsideRing { atom }, .. } => {
            format!("atom {} is written as aromatic but is in no ring", atom.index() + 1)
        }
        other => reason(other),
    }
}
