use std::borrow::Cow;

use super::{Molecule, MoleculeFeatures, Parsed, canonical_smiles};

/// The SMILES of the main fragment: an organic one if there is any, and of those the largest.
///
/// Its charges stay as they are.
pub fn strip_salts(smiles: &str) -> Parsed<Cow<'_, str>> {
    if !smiles.contains('.') {
        return Ok(smiles.into());
    }
    // A ring closure can bridge a dot, and then the pieces do not stand alone until rewritten.
    main_piece(smiles)
        .map(Cow::from)
        .or_else(|_| Ok(main_piece(&canonical_smiles(smiles)?)?.to_owned().into()))
}

fn main_piece(smiles: &str) -> Parsed<&str> {
    let mut best = ((false, 0, 0), smiles);
    for piece in smiles.split('.') {
        let molecule = Molecule::parse(piece, MoleculeFeatures::Rich)?;
        let organic = molecule.atoms.iter().any(|atom| atom.element == 6);
        // The identity settles a tie whatever the order of the pieces.
        best = best.max(((organic, molecule.atoms.len(), molecule.identity()), piece));
    }
    Ok(best.1)
}
