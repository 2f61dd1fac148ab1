//! A small made-up set, for trying lemon without a download. Its labels measure nothing.

use std::collections::HashSet;
use std::fmt::Write;

use lemon_core::data::{Hints, Source};
use lemon_core::random::{IndexedRandom, Rng, Seed};

pub(super) const NAME: &str = "synthetic";
const MOLECULES: usize = 600;

/// A piece of SMILES, and what it adds to the score.
type Piece = (&'static str, f64);

const GROUPS: [Piece; 12] = [
    ("C", 0.5),
    ("CC(C)", 1.2),
    ("F", 0.4),
    ("Cl", 1.0),
    ("Br", 1.2),
    ("FC(F)(F)", 1.4),
    ("O", -0.9),
    ("N", -1.1),
    ("CO", 0.0),
    ("N#C", -0.4),
    ("OC(=O)", -1.2),
    ("NS(=O)(=O)", -1.8),
];
/// Rings that the rest of the molecule hangs from at `~`.
const CORES: [Piece; 8] = [
    ("c1ccc(~)cc1", 0.8),
    ("c1cccc(~)c1", 0.8),
    ("c1ccc(~)nc1", -0.3),
    ("c1cnc(~)nc1", -0.9),
    ("c1ccc(~)s1", 0.6),
    ("c1ccc(~)o1", 0.1),
    ("C1CCC(~)CC1", 1.0),
    ("c1ccc3cc(~)ccc3c1", 1.7),
];
const LINKERS: [Piece; 7] =
    [("", 0.0), ("C", 0.3), ("CC", 0.6), ("OC", -0.1), ("NC(=O)", -1.0), ("/C=C/", 0.7), ("[C@H](O)", -0.8)];
const ENDS: [Piece; 8] = [
    ("c2ccccc2", 0.8),
    ("c2ccncc2", -0.3),
    ("c2cscn2", -0.1),
    ("c2cnc[nH]2", -0.9),
    ("C2CC2", 0.2),
    ("C2CCCC2", 0.8),
    ("C2CCOCC2", -0.6),
    ("C2CCNCC2", -1.0),
];

/// 600 generated molecules of two ring systems each.
///
/// The column `score` is a sum over each molecule's pieces plus noise. The default target `active`
/// says whether it is above 0.4.
pub fn synthetic() -> Source {
    let mut stream = Seed::new(0).named(NAME).stream();
    let (mut table, mut seen) = (String::from("smiles,active,score\n"), HashSet::new());
    while seen.len() < MOLECULES {
        let pieces =
            [&GROUPS[..], &CORES, &LINKERS, &ENDS].map(|all| *all.choose(&mut stream).expect("not empty"));
        let [group, core, linker, end] = pieces.map(|piece| piece.0);
        let smiles = format!("{group}{}", core.replace('~', &format!("{linker}{end}")));
        let score = pieces.iter().map(|piece| piece.1).sum::<f64>() + stream.random_range(-0.3..0.3);
        if seen.insert(smiles.clone()) {
            writeln!(table, "{smiles},{},{score:.2}", u8::from(score > 0.4))
                .expect("a string takes any text");
        }
    }
    Source::memory(NAME, table).named(NAME, Hints { targets: vec!["active".into()], ..Hints::default() })
}
