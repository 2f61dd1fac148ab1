//! The model inside the program, and the compact files that it is one of.

use lemon::bench::results;
use lemon::model::{Model, Stage};
use lemon::tensor::Device;

use crate::examples::write_paths_and_stars;
use crate::harness::Sandbox;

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
    assert!(same(0..600) && !same(600..1200));
    for misfit in ["--features paper", "--method graphcl", "--set Gin.depth=3", "--set encoder.fusion=false"]
    {
        let (found, said) = embed(&sandbox, misfit);
        assert!(said.contains("untrained") && found == embed(&sandbox, &format!("{misfit} --model none")).0);
    }
    write_paths_and_stars(&sandbox);
    assert!(sandbox.ok("embed TOY --out x.npy").stderr.contains("reads only molecules"));
    assert!(
        sandbox.fails("embed in.smi --model built-in --method graphcl --out x.npy").contains("do not fit")
    );
}

#[test]
fn finetune_and_experiments_start_from_it_alike_and_pretrain_does_not() {
    let sandbox = Sandbox::new();
    let runs = |name: &str| Model::load(&sandbox.path(name), &Device::cpu()).unwrap().trained_on().len();
    let said =
        sandbox.ok("finetune synthetic --set finetune.steps=2 --no-forest --threads 1 --out tuned").stdout;
    sandbox.ok("pretrain synthetic --set pretrain.steps=1 --set pretrain.batch=8 --out fresh");
    assert_eq!([runs("tuned"), runs("fresh")], [2, 1]);
    sandbox.write(
        "x.ron",
        r#"(protocol: Transfer, datasets: ["synthetic"], methods: {"Default": (model: "built-in")})"#,
    );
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
