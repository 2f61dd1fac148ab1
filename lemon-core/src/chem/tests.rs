use cosmolkit::RandomSmilesWriteParams;
use itertools::Itertools;

use super::MoleculeFeatures::{Paper, Rich};
use super::*;
use crate::graph::{Element, Graph};

/// Stereocentres in and between rings, charges, fused and bridged rings, salts and an imine.
const MOLECULES: [&str; 20] = [
    "C[C@H](N)C(=O)O",
    "C/C=C/C=C\\C(=O)[O-].[Na+]",
    "C[C@H]1CC[C@@H](C)CC1",
    "C[C@H]1CC[C@H](C)CC1",
    "O[C@H]1C[C@@H](C1)N1CCCC1",
    "C1CC[C@H]2CCCC[C@@H]2C1",
    "OC[C@H](O)[C@H](O)[C@H](O)CO",
    "CN1[C@H]2CC[C@@H]1C[C@H](O)C2",
    "Cn1cnc2c1c(=O)n(C)c(=O)n2C",
    "c1ccc2[nH]ccc2c1",
    "c1ccc2cccc2cc1",
    "c1cc2ccc3cccc4ccc(c1)c2c34",
    "[O-][n+]1ccccc1[N+](=O)[O-]",
    "C[S@](=O)c1ccccc1",
    "CC1(C)S[C@@H]2[C@H](NC(=O)Cc3ccccc3)C(=O)N2[C@H]1C(=O)O",
    "C[C@]12CC[C@H]3[C@@H](CCc4cc(O)ccc34)[C@@H]1CC[C@@H]2O",
    "O/N=C(\\C)c1ccco1",
    "NC(=N)c1ccccc1",
    "[2H][C@](C)(O)c1ccccc1",
    "C1CCC/C=C/CCCC1",
];

fn graph(smiles: &str, features: MoleculeFeatures) -> Graph {
    Molecule::parse(smiles, features).unwrap_or_else(|reason| panic!("{smiles}: {reason}")).graph()
}

fn same_graph(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|smiles| graph(smiles, Rich).to_petgraph());
    let same = |a: &Element, b: &Element| a.labels == b.labels;
    petgraph::algo::is_isomorphic_matching(&a, &b, same, same)
}

/// The molecule in random atom orders, aromatic and Kekulé, with and without hydrogen atoms, and through a molfile.
fn spellings(smiles: &str, seed: u32) -> Vec<String> {
    let molecule = cosmolkit::Molecule::from_smiles(smiles).unwrap();
    let mut all = Vec::new();
    for form in [molecule.with_hydrogens().unwrap(), molecule] {
        for kekule in [false, true] {
            let params = RandomSmilesWriteParams { kekule, ..RandomSmilesWriteParams::default() };
            let written = form.to_random_smiles_with_params(6, seed, &params).unwrap();
            all.extend(written.into_iter().map(|text| String::from_utf8(text.into_bytes()).unwrap()));
        }
        all.push(smiles_of_molblock(&form.with_2d_coordinates().unwrap().to_mol().unwrap()).unwrap());
    }
    all
}

#[test]
fn rich_features_and_scaffold_groups_depend_on_the_molecule_alone() {
    let keys = |smiles: &str| {
        let molecule = Molecule::parse(smiles, Rich).unwrap();
        (molecule.identity(), molecule.scaffold_group(), Morgan::default().counts(smiles).unwrap())
    };
    for (smiles, seed) in MOLECULES.into_iter().zip(1..) {
        let spellings = spellings(smiles, seed);
        assert!(spellings.iter().unique().count() > 5);
        for other in spellings {
            assert!(same_graph(smiles, &other), "{smiles} and {other}");
            assert_eq!(keys(smiles), keys(&other), "{smiles} and {other}");
        }
    }
    assert!(MOLECULES.iter().map(|smiles| keys(smiles).0).all_unique());
}

#[test]
fn rich_features_see_through_notation() {
    assert!(same_graph("CN(=O)=O", "C[N+]([O-])=O"));
    assert!(same_graph("[CH3:1][C@H]([CH3:2])O", "CC(C)O"));
    assert!(same_graph("[H]/N=C(/C)c1ccccc1", "N=C(C)c1ccccc1"));
}

#[test]
fn rich_features_tell_isomers_and_charges_apart() {
    for [a, b] in [
        ["C[C@H](N)C(=O)O", "C[C@@H](N)C(=O)O"],
        ["C[C@H](N)C(=O)O", "CC(N)C(=O)O"],
        ["C[S@](=O)c1ccccc1", "C[S@@](=O)c1ccccc1"],
        ["C/C=C/C", "C/C=C\\C"],
        ["C[C@H]1CC[C@@H](C)CC1", "C[C@H]1CC[C@H](C)CC1"],
        ["C1CC[C@H]2CCCC[C@@H]2C1", "C1CC[C@H]2CCCC[C@H]2C1"],
        ["CC(=O)O", "CC(=O)[O-]"],
    ] {
        assert!(!same_graph(a, b), "{a} and {b}");
    }
}

#[test]
fn a_star_is_the_unknown_element() {
    for features in [Paper, Rich] {
        let graph = graph("*c1ccccc1", features);
        assert_eq!((graph.node_count(), graph.nodes().labels(0)[0]), (7, 118));
    }
}

#[test]
fn dative_bonds_are_single_in_the_paper_and_a_type_of_their_own_otherwise() {
    for (features, expected) in [(Paper, [0, 0, 0, 0]), (Rich, [4, 0, 0, 4])] {
        let graph = graph("N->[Pt](Cl)(Cl)<-N", features);
        assert_eq!(graph.node_count(), 5);
        assert_eq!((0..graph.edge_count()).map(|bond| graph.links().labels(bond)[0]).collect_vec(), expected);
    }
}

#[test]
fn only_the_valences_of_the_published_sets_are_relaxed() {
    let aluminium = "NC(=O)NC1N=C(O[AlH3](O)O)NC1=O";
    assert_eq!(graph(aluminium, Paper).node_count(), 14);
    assert!(!Morgan::default().counts(aluminium).unwrap().is_empty());
    assert_eq!(graph("[Na+].S[GeH2+](S)S", Paper).node_count(), 5);
    for refused in ["CC(C)=[NH]C", "CB(C)(C)C", "CN(C)(C)C.O[AlH3](O)O"] {
        assert!(Molecule::parse(refused, Paper).unwrap_err().contains("valence"), "{refused}");
    }
}

#[test]
fn what_is_no_molecule_is_refused_with_a_reason() {
    for (smiles, reason) in [
        ("", "empty"),
        ("C1CC", "ring"),
        ("c1ccnc1", "Kekulé"),
        ("CC O", "space"),
        ("CC–O", "'–'"),
        ("cC", "no ring"),
    ] {
        assert!(Molecule::parse(smiles, Rich).unwrap_err().contains(reason), "{smiles}");
    }
}

#[test]
fn a_protein_is_read_and_what_is_past_a_limit_is_refused() {
    let protein = "N[C@@H](Cc1ccccc1)C(=O)N[C@@H](CO)C(=O)".repeat(150) + "O";
    assert_eq!(graph(&protein, Rich).node_count(), 150 * 17 + 1);
    let nanohoop = format!("c19ccc(cc1){}c1ccc9cc1", "c1ccc(cc1)".repeat(30));
    for smiles in ["C".repeat(MAX_ATOMS + 1), format!("C1{}1", "C".repeat(3000)), nanohoop] {
        assert!(Molecule::parse(&smiles, Rich).unwrap_err().contains("the limit"));
    }
}

#[test]
fn paper_scaffolds_equal_those_of_rdkit() {
    for (smiles, scaffold) in [
        ("Cn1ccc(C(=O)N2CCC(=C)CC2)c1", "C=C1CCN(C(=O)c2cc[nH]c2)CC1"),
        ("C[C@H]1CCCC[C@H]1/C=C/c1ccccc1", "C(=C\\C1CCCCC1)/c1ccccc1"),
        ("Oc1ccc(cc1)[C@H]1CCCO1.Cl", "c1ccc([C@H]2CCCO2)cc1"),
        ("CCC=O", ""),
    ] {
        assert_eq!(paper_scaffold(smiles).unwrap(), scaffold);
    }
}

#[test]
fn a_scaffold_group_ignores_side_chains_only() {
    let group = |smiles| Molecule::parse(smiles, Rich).unwrap().scaffold_group();
    assert_eq!(group("Cn1cccc1CCO"), group("c1cc[nH]c1"));
    assert_eq!(group("C"), group("CC(=O)OCC"));
    let different =
        ["C", "C1CCCCC1", "O=C1CCCCC1", "c1ccccc1", "C1CCC2CCCCC2C1", "C1CCCC1C1CCCC1", "C1CCCC1CC1CCCC1"];
    assert!(different.map(group).iter().all_unique());
}

#[test]
fn stripping_keeps_the_largest_organic_fragment_in_any_order() {
    assert_eq!(strip_salts("OS(=O)(=O)O.CCN").unwrap(), "CCN");
    assert_eq!(strip_salts("CCO.CCN").unwrap(), strip_salts("CCN.CCO").unwrap());
    assert!(same_graph(&strip_salts("C1C.Cl.O1").unwrap(), "CCO"));
}

#[test]
fn morgan_fingerprints_equal_those_of_rdkit() {
    let positions = [1, 283, 762, 786, 926, 1019, 1057, 1171, 1325, 1405, 1423, 1915, 1978];
    let counts = positions.map(|position| (position, if [926, 1325].contains(&position) { 2 } else { 1 }));
    assert_eq!(Morgan::default().counts("C[C@H](N)C1CC1").unwrap(), counts);
    let bits = Morgan::default().bits("C[C@H](N)C1CC1").unwrap();
    assert_eq!(
        (0..2048).filter(|bit| bits[*bit as usize / 64] >> (bit % 64) & 1 == 1).collect_vec(),
        positions
    );
}

#[test]
fn a_depiction_follows_the_graph() {
    let smiles = "[H]OC(=O)c1cc[n+](C)cc1";
    let Depiction { atoms, bonds } = Depiction::new(smiles, Rich).unwrap();
    assert_eq!(atoms.iter().map(|atom| atom.symbol).join(""), "OCOCCCNCCC");
    assert_eq!((atoms[0].hydrogens, atoms[6].charge), (1, 1));
    let ends = bonds.iter().map(|bond| [bond.ends[0].min(bond.ends[1]), bond.ends[0].max(bond.ends[1])]);
    assert_eq!(ends.collect_vec(), graph(smiles, Rich).edges().collect_vec());
    assert_eq!(bonds.iter().filter(|bond| bond.lines == 2).count(), 4);
    for bond in bonds {
        let [[x, y], [other_x, other_y]] = bond.ends.map(|end| atoms[end].position);
        assert!(((x - other_x).hypot(y - other_y) - 1.5).abs() < 0.01);
    }
}

#[test]
fn a_star_or_an_r_group_in_a_molfile_is_the_unknown_atom() {
    let v2000 = |symbol: &str, properties: &str| {
        let atom =
            |x: f32, symbol: &str| format!("{x:10.4}    0.0000    0.0000 {symbol:<3} 0  0  0  0  0  0\n");
        let (counts, atoms) =
            ("  2  1  0  0  0  0  0  0  0  0999 V2000", atom(0.0, symbol) + &atom(1.5, "O"));
        smiles_of_molblock(&format!("\n\n\n{counts}\n{atoms}  1  2  1  0\n{properties}M  END\n"))
    };
    let v3000 = |symbol: &str, properties: &str| {
        let table = format!(
            "BEGIN CTAB;COUNTS 2 1 0 0 0;BEGIN ATOM;1 {symbol} 0 0 0 0{properties};2 O 1.5 0 0 0;END ATOM;\
             BEGIN BOND;1 1 1 2;END BOND;END CTAB"
        );
        let (counts, table) = ("  0  0  0  0  0  0  0  0  0  0999 V3000", table.replace(';', "\nM  V30 "));
        smiles_of_molblock(&format!("\n\n\n{counts}\nM  V30 {table}\nM  END\n"))
    };
    for symbol in ["*", "R", "R#"] {
        assert_eq!([v2000(symbol, "").unwrap(), v3000(symbol, "").unwrap()], ["*O", "*O"]);
    }
    assert_eq!(v2000("R#", "M  RGP  1   1   2\n").unwrap(), "[2*]O");
    assert_eq!(v3000("R#", " RGROUPS=(1 2)").unwrap(), "[2*]O");
    for query in [v2000("Q", ""), v3000("[C,N]", "")] {
        assert!(query.unwrap_err().contains("search query"));
    }
}
