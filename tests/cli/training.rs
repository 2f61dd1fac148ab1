use crate::harness::Sandbox;

const TINY: &str = "--set Gin.width=16 --set Gin.depth=2";

fn number_after(text: &str, label: &str) -> f64 {
    text.lines()
        .find_map(|line| line.strip_prefix(label)?.split_whitespace().next()?.parse().ok())
        .expect(text)
}

#[test]
fn both_methods_pretrain_finetune_and_learn() {
    let sandbox = Sandbox::new();
    for method in ["lemon", "graphcl"] {
        sandbox.ok(&format!("pretrain synthetic --method {method} {TINY} --epochs 2 --out pre"));
        for start in ["--model pre", &format!("--method {method} {TINY}")] {
            let settings = "--epochs 12 --set finetune.learning_rate=0.01 --set finetune.dropout=0";
            let report = sandbox.ok(&format!("finetune synthetic {start} {settings} --out tuned")).stdout;
            assert!(number_after(&report, "test ROC-AUC: ") > 0.75, "{report}");
        }
    }
}

#[test]
fn the_same_seed_gives_the_same_bytes() {
    let sandbox = Sandbox::new();
    let [first, again, other] = [1, 1, 2].map(|seed| {
        sandbox.ok(&format!("pretrain synthetic {TINY} --epochs 1 --seed {seed} --threads 3 --out model"));
        std::fs::read(sandbox.path("model")).unwrap()
    });
    assert!(first == again && first != other);
}

#[test]
fn embeddings_keep_one_row_for_each_input_row() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "smiles,id\nCCO,1\nC1CC,2\n=SUM(A1),3\nC,4\n");
    sandbox.ok(&format!("pretrain synthetic {TINY} --epochs 1 --out model"));
    sandbox.ok("embed in.csv --model model --out x.csv");
    sandbox.ok("embed in.csv --model model --out x.npy");
    let rows: Vec<_> =
        csv::Reader::from_path(sandbox.path("x.csv")).unwrap().records().map(Result::unwrap).collect();
    assert_eq!(rows.iter().map(|row| &row[0]).collect::<Vec<_>>(), ["CCO", "C1CC", "'=SUM(A1)", "C"]);
    assert_eq!(rows.iter().map(|row| row[33].is_empty()).collect::<Vec<_>>(), [true, false, false, true]);
    let cells = rows.iter().flat_map(|row| (1..33).map(|column| row[column].parse().unwrap_or(f32::NAN)));
    let npy = std::fs::read(sandbox.path("x.npy")).unwrap();
    assert!(String::from_utf8_lossy(&npy[..128]).contains("'shape': (4, 32)"));
    assert_eq!(npy[128..], cells.flat_map(f32::to_le_bytes).collect::<Vec<_>>());
    assert!(sandbox.fails("embed in.csv --model model --out in.csv").contains("also an input"));
    assert!(sandbox.fails("embed in.csv --model model --out y.csv --strict").contains("in.csv:3"));
    assert!(!sandbox.path("y.csv").exists());
}

#[test]
fn mistakes_in_a_method_are_refused_before_the_data_is_read() {
    let sandbox = Sandbox::new();
    for (line, expected) in [
        ("views: [Identity, NodeDorp]", "my.ron:2:19: unknown name `NodeDorp`; did you mean `NodeDrop`?"),
        ("encoder: Gin(widht: 3)", "my.ron:2:14: unknown field `widht`; did you mean `width`?"),
        ("pretrain: (dropout: 1.5)", "my.ron:2:21: 1.5 is out of range"),
        ("losses: [NtXent, LocalContrast]", "my.ron:2:18: LocalContrast: the views have no correspondence"),
        ("views: [Identity]", "my.ron:1:1: NtXent (`losses.0` of built-in `graphcl`): it needs 2 views"),
        ("head: NtXent", "my.ron:2:7: NtXent: this loss makes no predictions"),
    ] {
        sandbox.write("my.ron", format!("(extends: \"graphcl\",\n{line})"));
        let error = sandbox.fails("pretrain missing.csv --method my.ron --out model");
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_diverged_run_names_the_term_and_overwrites_nothing() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("pretrain synthetic {TINY} --epochs 0 --out model"));
    let earlier = std::fs::read(sandbox.path("model")).unwrap();
    let error =
        sandbox.fails(&format!("pretrain synthetic {TINY} --set pretrain.learning_rate=1e30 --out model"));
    assert!(error.contains("the loss term `graph` is not finite at epoch 1, step 2"), "{error}");
    assert!(std::fs::read(sandbox.path("model")).unwrap() == earlier);
}

#[test]
fn a_model_replaces_no_table_and_no_output_replaces_standard_input() {
    let (sandbox, table) = (Sandbox::new(), "smiles,y\nCCO,1\n");
    sandbox.write("assay.csv", table);
    for command in ["pretrain", "finetune"] {
        assert!(
            sandbox.fails(&format!("{command} synthetic {TINY} --out assay.csv")).contains("not a model")
        );
    }
    let input = std::fs::File::open(sandbox.path("assay.csv")).unwrap();
    let outcome = sandbox.command("embed - --out assay.csv").stdin(input).output().unwrap();
    assert!(String::from_utf8_lossy(&outcome.stderr).contains("also an input"));
    assert_eq!(std::fs::read_to_string(sandbox.path("assay.csv")).unwrap(), table);
}

#[test]
fn pretraining_with_nothing_to_learn_is_an_error() {
    let error = Sandbox::new()
        .fails(&format!("pretrain synthetic --method graphcl {TINY} --set pretrain.batch=1 --out model"));
    assert!(error.contains("every loss was zero"), "{error}");
}

#[test]
fn a_missing_gpu_is_an_error_that_says_what_to_do() {
    assert!(Sandbox::new().fails("embed synthetic --device cuda:99 --out x.csv").contains("--device cpu"));
}

#[test]
fn a_model_refuses_another_encoder_and_other_features() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("pretrain synthetic {TINY} --epochs 0 --out model"));
    assert!(
        sandbox.fails("finetune synthetic --model model --method graphcl --out x").contains("do not fit")
    );
    assert!(
        sandbox
            .fails("embed synthetic --model model --features paper --out x.csv")
            .contains("was trained on molecules with")
    );
}

#[test]
fn speed_prints_one_line_of_json_for_each_job() {
    let sandbox = Sandbox::new();
    for job in ["lemon", "graphcl", "finetune", "embed", "parse"] {
        let line = sandbox.ok(&format!("speed {job} --smiles synthetic --batch 8 --steps 2 {TINY}")).stdout;
        let figures: serde_json::Value = serde_json::from_str(&line).unwrap();
        assert_eq!((figures["job"].as_str(), figures["molecules_per_s"].is_f64()), (Some(job), true));
    }
}

#[test]
fn a_device_without_bf16_says_so_and_trains_in_float32() {
    let sandbox = Sandbox::new();
    let [exact, asked] = ["f32", "bf16"].map(|precision| {
        let options = format!("{TINY} --set pretrain.steps=1 --device portable --precision {precision}");
        sandbox.ok(&format!("pretrain synthetic {options} --out model"))
    });
    assert!(asked.stderr.contains("trains in float32") && !exact.stderr.contains("float32"));
    assert_eq!(asked.stdout.lines().nth(1), exact.stdout.lines().nth(1));
    let line =
        sandbox.ok(&format!("speed lemon --smiles synthetic --batch 8 {TINY} --precision bf16")).stdout;
    assert_eq!(line.contains(r#""bf16":true"#), lemon::tensor::Device::cpu().has_bf16());
}
