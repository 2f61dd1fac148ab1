//! The model inside the program, and the compact files that it is one of.

use lemon::bench::results;
use lemon::model::{Model, Stage};
use lemon::tensor::{Device, Precision};

use crate::examples::write_paths_and_stars;
use crate::harness::Sandbox;

const EXPERIMENT: &str =
    r#"(protocol: Transfer, datasets: ["synthetic"], methods: {"Default": (model: "built-in")})"#;

/// The embeddings of two molecules, and what the command said.
fn embed(sandbox: &Sandbox, options: &str) -> (Vec<f32>, String) {
    sandbox.write("in.smi", "CC(=O)Oc1ccccc1C(=O)O\nCCN.Cl\n");
    let said = sandbox.ok(&format!("embed in.smi {options} --out x.npy")).stderr;
    let bytes = std::fs::read(sandbox.path("x.npy")).unwrap();
    (bytes[128..].as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect(), said)
}

#[test]
fn it_has_seen_what_its_page_says() {
    let model = lemon::built_in_model(&Device::cpu()).unwrap();
    let [run] = model.trained_on() else { panic!("{:?}", model.trained_on()) };
    assert_eq!(
        (run.stage, run.data.as_str(), run.graphs * run.epochs),
        (Stage::Pretraining, "ZINC", 1_746_192)
    );
}

#[test]
fn embed_uses_it_wherever_it_fits_and_says_when_it_does_not() {
    let sandbox = Sandbox::new();
    let (default, said) = embed(&sandbox, "");
    assert!(said.contains("using the built-in model") && default.len() == 2 * 600, "{said}");
    assert!(default == embed(&sandbox, "--model built-in").0 && default != embed(&sandbox, "--model none").0);
    let stripped = embed(&sandbox, "--strip-salts").0;
    let same =
        |row: std::ops::Range<usize>| row.into_iter().all(|at| (stripped[at] - default[at]).abs() < 1e-4);
    assert!(stripped == embed(&sandbox, "--strip-salts --model built-in").0);
    assert!(same(0..600) && !same(600..1200));
    for misfit in ["--features paper", "--method graphcl", "--set Gin.depth=3", "--set encoder.fusion=false"]
    {
        let (found, said) = embed(&sandbox, misfit);
        assert!(said.contains("untrained") && found == embed(&sandbox, &format!("{misfit} --model none")).0);
    }
    write_paths_and_stars(&sandbox);
    assert!(sandbox.ok("embed TOY --out x.npy").stderr.contains("reads only molecules"));
    assert!(sandbox.fails("predict in.smi --model built-in --out x.csv").contains("has no targets"));
}

#[test]
fn a_named_model_is_refused_unless_the_method_needs_exactly_its_weights() {
    let sandbox = Sandbox::new();
    sandbox.write("x.ron", EXPERIMENT);
    for setting in ["Gin.depth=3", "Gin.depth=6", "Gin.width=64"] {
        for command in ["embed synthetic --model built-in --out x.npy", "check x.ron"] {
            assert!(sandbox.fails(&format!("{command} --set {setting}")).contains("do not fit"));
        }
    }
}

#[test]
fn an_experiment_strips_salts_for_it_when_asked() {
    let sandbox = Sandbox::new();
    sandbox.write("x.ron", EXPERIMENT);
    let scores = [("", false), (".Cl", true), (".Cl", false)].map(|(salt, strip)| {
        let rows = (1..=20).map(|length| format!("{}N{salt},{}.5\n", "C".repeat(length), length % 7));
        sandbox.write("a.csv", format!("smiles,y\n{}", rows.collect::<String>()));
        let settings = format!("--set datasets=a.csv --set read.strip_salts={strip} --set finetune.steps=1");
        sandbox.ok(&format!("run x.ron {settings} --set protocol.split=Random --out run"));
        results::read(&sandbox.path("run")).unwrap()[0].scores().unwrap().test
    });
    assert!(scores[0] == scores[1] && scores[0] != scores[2], "{scores:?}");
}

#[test]
fn an_experiment_says_when_it_is_fine_tuned_unlike_a_rival_and_the_documented_setting_mends_that() {
    let sandbox = Sandbox::new();
    let rival = r#"--set methods.Rival=(extends:"graphcl",encoder:Gin(width:4,depth:1),losses:[])"#;
    let said = |spec: &str| {
        sandbox.write("x.ron", spec);
        sandbox.ok(&format!("check x.ron {rival}")).stderr
    };
    assert!(said(EXPERIMENT).contains("`Default` and `Rival` are fine-tuned on different schedules"));
    let mut page = include_str!("../../docs/experiments.md").lines();
    let setting = page.find(|line| line.starts_with(r#"set: {"finetune""#)).unwrap();
    assert!(!said(&EXPERIMENT.replacen('(', &format!("({setting} "), 1)).contains("different schedules"));
}

#[test]
fn further_pretraining_does_not_inherit_its_precision() {
    let sandbox = Sandbox::new();
    sandbox.ok("pretrain synthetic --model built-in --epochs 0 --out more");
    let model = Model::load(&sandbox.path("more"), &Device::cpu()).unwrap();
    assert_eq!(model.method().pretrain.precision, Precision::F32);
}

#[test]
fn finetune_and_experiments_start_from_it_alike_and_pretrain_does_not() {
    let sandbox = Sandbox::new();
    let runs = |name: &str| Model::load(&sandbox.path(name), &Device::cpu()).unwrap().trained_on().len();
    let said =
        sandbox.ok("finetune synthetic --set finetune.steps=2 --no-forest --threads 1 --out tuned").stdout;
    sandbox.ok("pretrain synthetic --set pretrain.steps=1 --set pretrain.batch=8 --out fresh");
    assert_eq!([runs("tuned"), runs("fresh")], [2, 1]);
    let page = std::fs::read_to_string(sandbox.path("tuned.report/report.html")).unwrap();
    assert!(page.contains("It started from a model trained on ZINC."));
    sandbox.write("x.ron", EXPERIMENT);
    sandbox.ok("run x.ron --set finetune.steps=2 --out run");
    let score = results::read(&sandbox.path("run")).unwrap()[0].scores().unwrap().test;
    assert!(said.contains(&format!("test ROC-AUC: {score:.3}")), "{score} in {said}");
}

#[test]
fn a_compact_model_is_half_the_size_and_embeds_almost_alike() {
    let sandbox = Sandbox::new();
    sandbox.ok("pretrain synthetic --set Gin.width=64 --set Gin.depth=2 --epochs 1 --out whole");
    sandbox.ok("compact whole --out half");
    let [whole, half] = ["whole", "half"].map(|name| sandbox.path(name).metadata().unwrap().len());
    assert!(2 * half < whole, "{half} of {whole}");
    let [whole, half] = ["whole", "half"].map(|name| embed(&sandbox, &format!("--model {name}")).0);
    let largest = whole.iter().fold(0.0, |largest, value| value.abs().max(largest));
    assert!(whole != half && whole.iter().zip(&half).all(|(a, b)| (a - b).abs() < 2e-3 * largest));
    assert!(sandbox.fails("compact whole --out whole").contains("also an input"));
}
