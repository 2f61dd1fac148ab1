//! `lemon run` and `lemon check`: specs, the run folder, and what survives an interruption.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use itertools::Itertools;
use lemon::bench::results::{self, Record};

use crate::harness::{Outcome, Sandbox};

const TOY: &str = "quickstart --variant toy";

/// The records of a run, less their times.
fn records(sandbox: &Sandbox, folder: &str) -> Vec<Record> {
    let timeless = |record| Record { pretraining_seconds: 0.0, evaluation_seconds: 0.0, ..record };
    results::read(&sandbox.path(folder)).unwrap().into_iter().map(timeless).collect()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// The files of a folder by name, less the drafts that a killed process leaves.
fn files(sandbox: &Sandbox, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let name = |path: &PathBuf| path.file_name().unwrap().to_str().unwrap().to_owned();
    let paths = entries(&sandbox.path(folder)).into_iter().filter(|path| !name(path).starts_with('.'));
    paths.map(|path| (name(&path), std::fs::read(&path).unwrap())).collect()
}

fn jobs_done(outcome: &Outcome) -> usize {
    outcome.stderr.lines().filter(|line| line.contains(" in ") && line.ends_with(" s")).count()
}

#[test]
fn the_quickstart_learns_and_prints_its_scores() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.ok("run quickstart --set seeds=1 --set pretrain.epochs=2 --set finetune.epochs=4");
    let records = records(&sandbox, "runs/quickstart");
    assert_eq!(
        records.iter().map(|record| &record.cell.method).collect_vec(),
        ["LEMON", "GraphCL", "No pre-training"]
    );
    for record in records {
        let (scores, validation) = (record.scores().unwrap(), &record.curves.validation);
        assert!(scores.test > 0.8 && scores.best_on_test >= Some(scores.test), "{scores:?}");
        assert_eq!(scores.validation, validation.iter().copied().max_by(f64::total_cmp));
        assert!(outcome.stdout.contains(&record.cell.method), "{}", outcome.stdout);
    }
}

#[test]
fn a_second_run_does_only_what_is_missing() {
    let sandbox = Sandbox::new();
    let run = |more: &str| jobs_done(&sandbox.ok(&format!("run {TOY} --out out {more}")));
    assert_eq!((run(""), run("")), (5, 0));
    assert_eq!(run("--set seeds=2"), 3, "the pre-trainings are shared");
    assert_eq!(run("--set finetune.batch=16"), 3, "they do not depend on fine-tuning");
    assert_eq!(run("--set LocalContrast.inter=0.5"), 2, "only LEMON changes");
    assert_eq!(run("--set LocalContrast.hidden=false"), 0, "that is the default");
    assert_eq!(run("--fresh"), 5);
    assert!(
        sandbox.ok(&format!("check {TOY} --out out --set seeds=3")).stdout.contains("9, of which 3 to do")
    );
}

#[test]
fn changed_data_is_noticed_and_paths_are_beside_the_spec() {
    let sandbox = Sandbox::new();
    let write = |sign: f64| {
        let rows = (1..=30).map(|atoms| format!("{},{},{atoms}\n", "C".repeat(atoms), sign * atoms as f64));
        sandbox.write("study/chains.csv", format!("smiles,y,other\n{}", rows.format("")));
    };
    let spec = r#"(protocol: Transfer(split: Random), seeds: 3, methods: {"Forest": "morgan-forest"}, datasets: [
        (data: "chains.csv", name: "Chains", read: (targets: ["y"]), seeds: [7], set: {"MorganForest.trees": 3}),
    ])"#;
    sandbox.write("study/spec.ron", spec);
    for (sign, jobs) in [(0.5, 1), (0.5, 0), (-0.5, 1)] {
        write(sign);
        assert_eq!(jobs_done(&sandbox.ok("run study/spec.ron")), jobs);
    }
    assert_eq!(records(&sandbox, "runs/spec")[0].cell.to_string(), "Forest on Chains, seed 7");
}

#[test]
fn a_model_file_scores_as_it_did_in_the_run_that_made_it() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!(r#"run {TOY} --out first --set methods={{"LEMON":"lemon"}}"#));
    let model = entries(&sandbox.path("first/models")).into_iter().exactly_one().unwrap();
    std::fs::copy(model, sandbox.path("model")).unwrap();
    let outcome = sandbox.ok(&format!(r#"run {TOY} --out second --set methods={{"LEMON":(model:"model")}}"#));
    assert_eq!(jobs_done(&outcome), 1);
    assert_eq!(records(&sandbox, "first")[0].outcome, records(&sandbox, "second")[0].outcome);
}

#[test]
fn a_killed_run_resumes_to_the_same_bytes() {
    let sandbox = Sandbox::new();
    let line = |out: &str| {
        format!(
            "run {TOY} --out {out} --set methods={{\"LEMON\":\"lemon\"}} --set pretrain.steps=25 \
             --set finetune.steps=40 --set checkpoint_seconds=0"
        )
    };
    let mut notes = String::new();
    for phase in ["pretraining", "finetuning"] {
        let mut child = sandbox.command(&line("broken")).stderr(Stdio::piped()).spawn().unwrap();
        let checkpoint = |job: &PathBuf| job.join(phase).with_extension("checkpoint").exists();
        while !entries(&sandbox.path("broken/unfinished")).iter().any(checkpoint) {
            assert!(child.try_wait().unwrap().is_none(), "it ended with no checkpoint of {phase}");
            std::thread::sleep(Duration::from_millis(1));
        }
        child.kill().unwrap();
        notes += &String::from_utf8_lossy(&child.wait_with_output().unwrap().stderr);
    }
    notes += &sandbox.ok(&line("broken")).stderr;
    assert_eq!(notes.matches("resuming from step").count(), 2, "{notes}");
    sandbox.ok(&format!("{} --set checkpoint_seconds=1000", line("whole")));
    assert_eq!(records(&sandbox, "broken"), records(&sandbox, "whole"));
    assert!(files(&sandbox, "broken/models") == files(&sandbox, "whole/models"));
    assert!(entries(&sandbox.path("broken/unfinished")).is_empty());
}

#[test]
fn two_processes_share_a_folder_and_do_each_job_once() {
    let sandbox = Sandbox::new();
    let run = |more: &str| sandbox.ok(&format!("run {TOY} --set seeds=3 {more}"));
    let both = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| run("--out shared --threads 2"))).map(|thread| thread.join().unwrap())
    });
    assert_eq!(both.iter().map(jobs_done).sum::<usize>(), jobs_done(&run("--out alone --threads 1")));
    assert_eq!(records(&sandbox, "shared"), records(&sandbox, "alone"));
}

#[test]
fn a_failed_cell_is_reported_and_the_others_finish() {
    let sandbox = Sandbox::new();
    sandbox.write("alkanes.csv", "smiles,y\nC,0\nCC,1\nCCC,0\nCCCC,1\n");
    let settings =
        r#"--set methods.GraphCL.pretrain.learning_rate=1e30 --set datasets=["synthetic","alkanes.csv"]"#;
    assert!(sandbox.fails(&format!("run {TOY} --out out {settings}")).contains("4 of 6 cells failed"));
    for record in records(&sandbox, "out") {
        match (record.cell.method.as_str(), record.cell.dataset.as_str()) {
            (_, "alkanes.csv") => assert!(record.error().unwrap().contains("random split")),
            ("GraphCL", _) => assert!(record.error().unwrap().contains("not finite")),
            _ => assert!(record.scores().is_some()),
        }
    }
}

#[test]
fn a_folder_of_other_files_formats_or_programs_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/results.csv", "precious");
    assert!(sandbox.fails(&format!("run {TOY} --out mine")).contains("neither empty nor a run folder"));
    assert_eq!(files(&sandbox, "mine").into_values().collect_vec(), [b"precious"]);
    sandbox.write("newer/run.json", r#"{"format": 99}"#);
    assert!(sandbox.fails(&format!("run {TOY} --out newer")).contains("format 99"));

    sandbox.ok(&format!("run {TOY} --out out"));
    let (name, job) = files(&sandbox, "out/jobs").pop_first().unwrap();
    let job = String::from_utf8(job).unwrap().replace(r#""program":""#, r#""program":"another "#);
    sandbox.write(&format!("out/jobs/{name}"), job);
    assert!(sandbox.fails(&format!("run {TOY} --out out")).contains("--reuse"));
    assert_eq!(jobs_done(&sandbox.ok(&format!("run {TOY} --out out --reuse"))), 0);
}

#[test]
fn mistakes_are_refused_with_their_place_before_any_work() {
    let sandbox = Sandbox::new();
    for (field, place, help) in [
        ("sedes: 3", "2:1", "did you mean `seeds`?"),
        ("protocol: Unsupervised(folds: 1)", "2:31", "from 2 to 1000"),
        ("protocol: Transfr", "2:11", "did you mean `Transfer`?"),
        (r#"datasets: ["BBPB"]"#, "2:12", "did you mean `BBBP`?"),
        (r#"methods: {"A": "wl-kernl"}"#, "2:16", "did you mean `wl-kernel`?"),
        (r#"methods: {"A": "wl-kernel"}"#, "2:10", "unsupervised"),
        (r#"methods: {"A": (extends: "graphcl", losses: [LocalContrast])}"#, "2:46", "LocalContrast"),
        (r#"set: {"Gin.widht": 3}"#, "2:20", "did you mean `width`?"),
        (r#"set: {"ResGcn.width": 3}"#, "2:23", "nothing in the spec is at `ResGcn.width`"),
        (r#"axes: {"*.absent": [1]}"#, "2:21", "nothing in the spec"),
        (r#"axes: {"Gin.depth": [2, 0]}"#, "2:25", "out of range"),
        (r#"best_of: ["alpha"]"#, "2:11", "no axis `alpha`"),
        ("seeds: [1, 1]", "2:8", "different seeds"),
    ] {
        sandbox.write("spec.ron", format!("(extends: \"quickstart\",\n{field})"));
        let error = sandbox.fails("run spec.ron");
        assert!(error.contains(&format!("spec.ron:{place}: ")) && error.contains(help), "{field}: {error}");
    }
    assert!(sandbox.fails("run quickstart --variant tyo").contains("toy"));
    sandbox.write("circle.ron", r#"(extends: "circle.ron")"#);
    assert!(sandbox.fails("check circle.ron").contains("circle, or over"));
    assert!(!sandbox.path("runs").exists());
}

#[test]
fn check_prints_a_plan_or_a_method_and_writes_nothing() {
    let sandbox = Sandbox::new();
    let plan = sandbox.ok(r#"check quickstart --set datasets=["synthetic","BBBP"]"#).stdout;
    for line in [
        "data synthetic: 600 rows",
        "data BBBP: to be downloaded",
        "cells: 18",
        "pre-trainings: 2,",
        "estimated time: ",
    ] {
        assert!(plan.contains(line), "{plan}");
    }
    assert!(sandbox.fails(r#"check quickstart --set read.targets=["activ"]"#).contains("`active`"));
    sandbox.write("narrow.ron", r#"(extends: "lemon", encoder: (tower: (width: 8)))"#);
    assert!(sandbox.ok("check narrow.ron --set Gin.depth=2").stdout.contains("width: 8, depth: 2"));
    assert!(sandbox.fails("check narrow.ron --set Gin.depth=0").contains("out of range"));
    assert!(!sandbox.path("runs").exists());
}
