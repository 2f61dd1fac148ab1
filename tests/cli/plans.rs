//! What a spec resolves to, and the plans that are refused before they cost time or results.

use itertools::Itertools;
use lemon::bench::results;

use crate::examples::write_paths_and_stars;
use crate::harness::Sandbox;

const TOY: &str = "tu-unsupervised --variant toy --out out --set methods={\"A\":\"graphcl\"}";

fn write_spec(sandbox: &Sandbox, base: &str, fields: &str) {
    sandbox.write("spec.ron", format!("(extends: {base:?},\n{fields})"));
}

/// The method that the spec's only pre-training was given.
fn resolved(base: &str, method: &str, fields: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("file.ron", r#"(extends: "graphcl", encoder: Gin(width: 6))"#);
    write_spec(&sandbox, base, &format!(r#"methods: {{"A": {method}}}, {fields}"#));
    sandbox.ok("run spec.ron --variant toy --out out --set protocol=Pretrain");
    let job = std::fs::read_dir(sandbox.path("out/jobs")).unwrap().exactly_one().ok().unwrap().unwrap();
    let job: serde_json::Value = serde_json::from_slice(&std::fs::read(job.path()).unwrap()).unwrap();
    job["identity"]["method"].as_str().unwrap().to_owned()
}

#[test]
fn what_is_written_in_place_wins_and_the_protocol_gives_the_rest() {
    let (frozen, tuned) = ("tu-unsupervised", "tu-semi-supervised");
    let short = r#"(extends: "graphcl", encoder: Gin(width: 6), pretrain: (epochs: 1))"#;
    let hot = r#"(extends: "graphcl", losses: [NtXent(temperature: 5.5)])"#;
    let max = r#"(extends: "graphcl", encoder: Gin(readout: (pool: Max)))"#;
    for (base, method, fields, wanted) in [
        (frozen, short, "", &["Gin(width: 6, depth: 2", "epochs: 1,", "batch: 32", "temperature: 0.2"][..]),
        (frozen, short, r#"set: {"*.epochs": 7, "pretrain": (batch: 9)}"#, &["epochs: 1,"]),
        (frozen, hot, "", &["temperature: 5.5", "Gin(width: 8"]),
        (frozen, max, "", &["pool: Max, layers: All"]),
        (frozen, r#""file.ron""#, "", &["Gin(width: 8", "epochs: 20"]),
        (tuned, short, "", &["Gin(width: 6, depth: 5"]),
        (tuned, r#"(extends: "graphcl", encoder: (width: 6))"#, "", &["ResGcn(width: 6, depth: 2"]),
    ] {
        let resolved = resolved(base, method, fields);
        assert!(wanted.iter().all(|part| resolved.contains(part)), "{wanted:?} in {resolved}");
    }
}

#[test]
fn contradictions_and_equal_methods_are_told() {
    let sandbox = Sandbox::new();
    let methods = r#"methods: {"A": (extends: "graphcl", pretrain: (epochs: 1)), "B": "graphcl"}"#;
    write_spec(&sandbox, "quickstart", methods);
    assert!(!sandbox.ok("check spec.ron").stderr.contains("note:"));
    let notes = sandbox.ok("check spec.ron --set pretrain.epochs=2").stderr;
    for note in
        ["spec.ron:2:56: `1` in `A` is overridden", "`A` and `B` resolve to the same jobs on synthetic"]
    {
        assert!(notes.contains(note), "{notes}");
    }
    let datasets = r#"datasets: [(data: "synthetic", set: {"*.epochs": 2})]"#;
    write_spec(&sandbox, "quickstart", &format!("{methods},\n{datasets}"));
    let error = sandbox.fails("check spec.ron");
    assert!(error.contains("spec.ron:2:56: ") && error.contains("spec.ron:3:50: "), "{error}");
}

#[test]
fn a_missing_device_stops_run_and_is_told_by_check() {
    let sandbox = Sandbox::new();
    let plan = sandbox.ok(&format!("check {TOY} --device cuda:99")).stdout;
    assert!(plan.contains("it cannot run here"), "{plan}");
    assert!(sandbox.fails(&format!("run {TOY} --device cuda:99")).contains("--device cpu"));
    assert!(!sandbox.path("out").exists());
    sandbox.ok(&format!("run {TOY} --set device=\"cuda:99\" --device cpu"));
    let plan = sandbox.ok(&format!("check {TOY} --device cpu")).stdout;
    assert!(plan.ends_with("evaluations: 1, of which 0 to do\nall jobs are done\n"), "{plan}");
}

#[test]
fn failures_alone_replace_nothing_and_a_report_goes_with_its_results() {
    let sandbox = Sandbox::new();
    let rows = (1..=30).map(|atoms| format!("{},{atoms}.5\n", "C".repeat(atoms)));
    sandbox.write("numbers.csv", format!("smiles,y\n{}", rows.format("")));
    sandbox.ok(&format!("run {TOY}"));
    sandbox.ok("report out");
    let names = ["results.csv", "results.jsonl", "jobs.csv", "report.md", "report.tex", "report.html"];
    let files = || names.map(|name| std::fs::read(sandbox.path("out").join(name)).ok());
    let good = files();
    for command in ["check", "run"] {
        let error = sandbox.fails(&format!("{command} {TOY} --set datasets=numbers.csv"));
        assert!(error.contains("no cell of this experiment can be done"), "{error}");
    }
    let error = sandbox.fails(&format!("run {TOY} --set pretrain.learning_rate=1e30"));
    assert!(error.contains("every cell failed") && error.contains("not finite"), "{error}");
    sandbox.ok(&format!("run {TOY}"));
    assert!(files() == good);
    sandbox.ok(&format!("run {TOY} --set seeds=2"));
    assert_eq!(results::read(&sandbox.path("out")).unwrap().len(), 2);
    assert_eq!(files().map(|file| file.is_some()), [true, true, true, false, false, false]);
}

#[test]
fn data_of_the_wrong_kind_is_refused_before_any_work() {
    let sandbox = Sandbox::new();
    write_paths_and_stars(&sandbox);
    for (settings, reason) in [
        ("corpus=synthetic --set datasets=TOY", "TOY holds TUDataset graphs, but a model pre-trained on"),
        ("corpus=TOY", "these are molecules"),
        ("methods.F=morgan-forest --set datasets=TOY", "`MorganForest` reads only molecules"),
    ] {
        for command in ["check", "run"] {
            let error = sandbox.fails(&format!("{command} {TOY} --set {settings}"));
            assert!(error.contains(reason), "{error}");
        }
    }
    let error = sandbox.fails("check tu-unsupervised --set corpus=ZINC");
    assert!(error.contains("MUTAG holds TUDataset graphs"), "known with no download: {error}");
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_note_tells_when_a_model_or_a_corpus_overrules_the_features() {
    let sandbox = Sandbox::new();
    for (setting, origin) in [
        (r#"methods={"A":(model:"built-in")}"#, "the model built-in"),
        (r#"corpus=(data:"synthetic",read:(features:Rich))"#, "what is pre-trained on synthetic"),
    ] {
        let said = |features: &str| {
            let base = r#"(protocol: Transfer, corpus: "synthetic", datasets: ["synthetic"],
                methods: {"A": (extends: "graphcl", encoder: Gin(width: 4, depth: 1))})"#;
            sandbox.write("spec.ron", base);
            sandbox.ok(&format!("check spec.ron --set {setting} --set read.features={features}")).stderr
        };
        let note = format!("{origin} keeps its Rich features, though `read.features` is Paper");
        assert!(said("Paper").contains(&note) && !said("Rich").contains("keeps its"));
    }
}

#[test]
fn running_a_method_tells_how_to_put_it_in_an_experiment() {
    let sandbox = Sandbox::new();
    sandbox.write("my.ron", r#"(extends: "graphcl", views: [Identity, EdgeDrop(ratio: 0.3)])"#);
    let error = sandbox.fails("run my.ron");
    let advice = error.lines().find_map(|line| line.trim().strip_prefix("lemon ")).expect(&error);
    assert!(sandbox.ok(&format!("{advice} --variant toy")).stdout.contains("Mine"));
}
