//! The same molecule gets the same answer.

use itertools::Itertools;
use lemon::random::{Seed, SliceRandom, Stream};

use super::{Sheet, TINY, assert_close, with_assay};

/// An atom's text, and its bonds in the order that its chirality refers to, each with its symbol and number.
type Atom = (String, Vec<(String, usize)>);

/// `smiles` with its atoms and bonds in random order: each atom stands alone, and each bond is a ring closure.
fn shuffled(smiles: &str, stream: &mut Stream) -> String {
    let (mut atoms, mut bonds) = (Vec::<Atom>::new(), 0);
    let (mut last, mut branches, mut rings, mut symbol) =
        (None::<usize>, Vec::new(), [None; 10], String::new());
    let mut characters = smiles.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '(' => branches.push(last),
            ')' => last = branches.pop().unwrap(),
            '.' => last = None,
            '=' | '#' | '/' | '\\' => symbol.push(character),
            '0'..='9' => {
                let ring = &mut rings[character as usize - '0' as usize];
                let bond = ring.take().unwrap_or_else(|| *ring.insert(bonds));
                atoms[last.unwrap()].1.push((std::mem::take(&mut symbol), bond));
                bonds += 1;
            }
            _ => {
                let mut text = character.to_string();
                match character {
                    '[' => text.extend(characters.by_ref().take_while_inclusive(|&next| next != ']')),
                    _ => text.extend(characters.next_if(|next| "lr".contains(*next))),
                }
                // A centre's hydrogen came after the atom before it, and now comes first.
                if last.is_some() && text.contains("@H") {
                    text =
                        if text.contains("@@") { text.replace("@@", "@") } else { text.replace('@', "@@") };
                }
                last.inspect(|&last| atoms[last].1.push((std::mem::take(&mut symbol), bonds)));
                atoms.push((text, last.map(|_| (String::new(), bonds)).into_iter().collect()));
                (last, bonds) = (Some(atoms.len() - 1), bonds + 1);
            }
        }
    }
    let mut labels = (10..10 + bonds).collect_vec();
    labels.shuffle(stream);
    atoms.shuffle(stream);
    let write = |(text, own): &Atom| {
        own.iter().fold(text.clone(), |text, (symbol, bond)| format!("{text}{symbol}%{}", labels[*bond]))
    };
    atoms.iter().map(write).join(".")
}

#[test]
fn atom_order_changes_no_embedding_or_prediction() {
    const SPELLINGS: usize = 8;
    let sandbox = with_assay(200);
    sandbox.ok(&format!("finetune assay.csv --target hit {TINY} --no-forest --out m"));
    let assay = Sheet::read(&sandbox, "assay.csv");
    let chosen = [
        "C[C@H](N)C(=O)O",
        "C[C@@H](N)C(=O)O",
        "C/C=C/CCl",
        "C/C=C\\CCl",
        "C[C@H]1CC[C@@H](O)CC1",
        "C[C@H]1CC[C@H](O)CC1",
        "CN1CC[C@]23c4c5ccc(O)c4O[C@H]2[C@@H](O)C=C[C@H]3[C@H]1C5",
        "CC1(C)S[C@@H]2[C@H](NC(=O)Cc3ccccc3)C(=O)N2[C@H]1C(=O)[O-].[K+]",
        "C1=CC=C2C(=C1)C=CN2",
    ];
    let molecules = chosen.into_iter().chain(assay.cells("smiles").into_iter().take(40)).collect_vec();
    let mut stream = Seed::new(7).stream();
    let spell = |&smiles: &&str| {
        (0..SPELLINGS)
            .map(|at| if at == 0 { smiles.into() } else { shuffled(smiles, &mut stream) })
            .collect_vec()
    };
    sandbox.write("in.smi", molecules.iter().flat_map(spell).join("\n"));
    sandbox.ok("embed in.smi --model m --strict --out embedded.csv");
    sandbox.ok("predict in.smi --model m --strict --out predicted.csv");
    let [embedded, predicted] = ["embedded.csv", "predicted.csv"].map(|name| Sheet::read(&sandbox, name));
    let columns = (0..32).map(|at| embedded.numbers(&format!("e{at}")));
    let columns = columns.chain(["pred_hit", "similarity"].map(|name| predicted.numbers(name))).collect_vec();
    let answer = |row: usize| columns.iter().map(|column| column[row]).collect_vec();
    for row in 0..molecules.len() * SPELLINGS {
        assert_close(&answer(row), &answer(row - row % SPELLINGS), 1e-4);
    }
    // The first three pairs are stereoisomers, which must not be the same molecule to the network.
    for pair in 0..3 {
        let [a, b] = [0, 1].map(|isomer| answer((2 * pair + isomer) * SPELLINGS));
        assert!(a.iter().zip(b).any(|(a, b)| (a - b).abs() > 1e-2), "{}", molecules[2 * pair]);
    }
}
