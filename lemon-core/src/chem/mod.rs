//! Molecules: from SMILES to graphs, scaffolds, fingerprints and drawings.
//!
//! This is the only module that names the chemistry toolkit. A molecule that cannot be read gives
//! its reason as a plain string, to which the caller adds the file and line.

mod bits;
mod depiction;
mod features;
mod fingerprint;
mod identity;
mod limits;
mod molecule;
mod molfile;
mod salts;
mod scaffold;
#[cfg(test)]
mod tests;
mod toolkit;

pub use self::bits::Bits;
pub use self::depiction::{Depiction, DrawnAtom, DrawnBond};
pub use self::features::MoleculeFeatures;
pub use self::fingerprint::Morgan;
pub use self::limits::MAX_ATOMS;
pub use self::molecule::{BondKind, Molecule};
pub use self::molfile::smiles_of_molblock;
pub use self::salts::strip_salts;
pub use self::scaffold::paper_scaffold;
pub use self::toolkit::canonical_smiles;

/// A value, or why the molecule cannot be read.
pub type Parsed<T> = Result<T, String>;
