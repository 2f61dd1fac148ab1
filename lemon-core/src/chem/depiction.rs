use super::toolkit::{Perceived, reason, symbol};
use super::{BondKind, MoleculeFeatures, Parsed};

/// A molecule laid out in the plane. Atom `i` is node `i` of its graph, and bond `i` is edge `i`.
#[derive(Clone, Debug, PartialEq)]
pub struct Depiction {
    /// The atoms.
    pub atoms: Vec<DrawnAtom>,
    /// The bonds.
    pub bonds: Vec<DrawnBond>,
}

/// An atom of a [`Depiction`].
#[derive(Clone, Debug, PartialEq)]
pub struct DrawnAtom {
    /// The element's symbol, or `*`.
    pub symbol: &'static str,
    /// The formal charge.
    pub charge: i8,
    /// The hydrogens that are not drawn as atoms.
    pub hydrogens: u8,
    /// Where it stands. A bond is about 1.5 long, and y points up.
    pub position: [f64; 2],
}

/// A bond of a [`Depiction`].
#[derive(Clone, Debug, PartialEq)]
pub struct DrawnBond {
    /// Its atoms.
    pub ends: [usize; 2],
    /// Its type.
    pub kind: BondKind,
    /// How many lines it has in one Kekulé form.
    pub lines: u8,
}

impl Depiction {
    /// Lays out the molecule that `features` reads from `smiles`.
    pub fn new(smiles: &str, features: MoleculeFeatures) -> Parsed<Self> {
        let perceived = Perceived::new(smiles, features)?;
        let (molecule, prepared) = (perceived.molecule()?, perceived.prepared()?);
        let laid_out = prepared.with_2d_coordinates().map_err(reason)?;
        let positions = laid_out.coordinates_2d().ok_or("the molecule could not be laid out")?;
        let kekule = prepared.with_kekulized_bonds().map_err(reason)?;
        let atoms = molecule.atoms.iter().zip(positions).map(|(atom, &position)| DrawnAtom {
            symbol: symbol(atom.element),
            charge: atom.charge,
            hydrogens: atom.hydrogens,
            position,
        });
        let bonds = molecule.bonds.iter().zip(kekule.bonds()).map(|(bond, kekule)| DrawnBond {
            ends: bond.ends.map(|end| end as usize),
            kind: bond.kind,
            lines: match kekule.order() {
                cosmolkit::BondOrder::Double => 2,
                cosmolkit::BondOrder::Triple => 3,
                _ => 1,
            },
        });
        Ok(Self { atoms: atoms.collect(), bonds: bonds.collect() })
    }
}
