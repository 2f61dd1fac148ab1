use itertools::Itertools;

use super::{Sheet, TINY, assert_close, text, with_assay};

#[test]
fn contributions_add_up_to_the_prediction_less_one_constant() {
    let sandbox = with_assay(100);
    let molecules = ["Clc1ccc(O)cc1", "NS(=O)(=O)C1CC1", "C", "CC(=O)[O-].[Na+]"];
    sandbox.write("in.smi", molecules.join("\n"));
    for options in [
        "",
        "--set Gin.readout.pool=Root",
        "--method graphcl --set Gin.readout.pool=Sum --set Gin.readout.layers=All",
    ] {
        sandbox.ok(&format!(
            "finetune assay.csv --target y --target hit {TINY} --epochs 12 {options} --no-forest --out m"
        ));
        sandbox.ok("predict in.smi --model m --out out.csv");
        let out = Sheet::read(&sandbox, "out.csv");
        let log_odds = out.numbers("pred_hit").iter().map(|p| (p / (1.0 - p)).ln()).collect();
        for (target, predicted) in [("y", out.numbers("pred_y")), ("hit", log_odds)] {
            let rest = molecules.iter().zip(&predicted).map(|(smiles, predicted)| {
                let lines =
                    sandbox.ok(&format!("explain {smiles} --model m --target {target} --out x.svg")).stdout;
                let parts = lines.lines().filter(|line| line.starts_with("atom") || line.starts_with("bond"));
                predicted
                    - parts.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum::<f64>()
            });
            let rest = rest.collect_vec();
            // Up to 16 parts are each printed to three decimals.
            assert_close(&rest, &[rest[2]; 4], 0.01);
            assert!(predicted.iter().any(|other| (other - predicted[2]).abs() > 0.1), "{predicted:?}");
        }
    }
}

#[test]
fn every_atom_and_bond_is_shaded_and_equal_ones_alike() {
    let sandbox = with_assay(100);
    sandbox.ok(&format!("finetune assay.csv --target y {TINY} --no-forest --ensemble 2 --out m"));
    let lines = sandbox.ok("explain OCCO --model m --out x.svg").stdout;
    let part = |name: &str| lines.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim();
    assert_eq!([part("atom O1"), part("bond O1-C2")], [part("atom O4"), part("bond C3-O4")]);
    assert_ne!(part("atom O1"), part("atom C2"));
    let svg = text(&sandbox, "x.svg");
    assert_eq!([svg.matches("<circle").count(), svg.matches("<path").count()], [4, 3 + 1]);
}
