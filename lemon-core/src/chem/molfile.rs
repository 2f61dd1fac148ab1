//! Connection tables, as SD files hold them.

use std::fmt::Display;

use cosmolkit::SdfReadParams;
use itertools::Itertools;

use super::toolkit::reason;
use super::{Parsed, limits};

/// The canonical SMILES of one V2000 or V3000 connection table.
pub fn smiles_of_molblock(block: &str) -> Parsed<String> {
    let block = block.split('\n').map(with_plain_unknown_atom).join("\n");
    // A table of few lines is within every limit, and need not be read twice.
    if block.lines().count() > 100 {
        let as_drawn = SdfReadParams { sanitize: false, remove_hs: false, ..SdfReadParams::default() };
        limits::check(
            cosmolkit::Molecule::from_mol_with_params(&block, &as_drawn).map_err(explain)?.topology(),
        )?;
    }
    let molecule = cosmolkit::Molecule::from_mol(&block).map_err(explain)?;
    Ok(String::from_utf8_lossy(molecule.to_smiles().map_err(reason)?.as_bytes()).into_owned())
}

/// The toolkit takes `*`, `R` and a numbered R group for search patterns, but `R#` for the unknown atom.
/// A group's number becomes its isotope, as in RDKit's `[1*]`.
fn with_plain_unknown_atom(line: &str) -> String {
    if let Some(groups) = line.strip_prefix("M  RGP") {
        return format!("M  ISO{groups}");
    }
    if line.starts_with("M  V30 ") {
        let line = line.replacen(" * ", " R# ", 1);
        return match line.split_once("RGROUPS=(1 ") {
            Some((before, after)) => format!("{before}MASS={}", after.replacen(')', "", 1)),
            None => line,
        };
    }
    match line.get(30..34) {
        Some(" *  " | " R  ") => format!("{} R# {}", &line[..30], &line[34..]),
        _ => line.to_owned(),
    }
}

fn explain(error: impl Display) -> String {
    match reason(error) {
        text if text.contains("search capability") => {
            "the record is a search query, not one molecule: it has \
            an atom such as A, Q or X, an atom list, a bond such as \"any\", or a condition on an atom"
                .into()
        }
        text => text,
    }
}
