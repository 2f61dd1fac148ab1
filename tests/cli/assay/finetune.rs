use itertools::{Itertools, izip};
use lemon::data::{Dataset, ReadOptions, Source};
use lemon::model::Ensemble;
use lemon::tensor::Device;

use super::{Sheet, TINY, assert_close, listing, text, with_assay};
use crate::harness::Sandbox;

fn load(sandbox: &Sandbox, name: &str) -> Ensemble {
    Ensemble::load(&sandbox.path(name), &Device::cpu()).unwrap()
}

#[test]
fn the_summary_and_the_folder_agree_with_what_the_model_predicts() {
    let sandbox = with_assay(200);
    let summary = sandbox.ok(&format!("finetune assay.csv --target y {TINY} --epochs 12 --out m")).stdout;
    sandbox.ok("predict assay.csv --model m --out all.csv");
    assert_eq!(text(&sandbox, "m.report/split.csv"), sandbox.ok("split assay.csv").stdout);
    let [all, test, split] =
        ["all.csv", "m.report/test.csv", "m.report/split.csv"].map(|name| Sheet::read(&sandbox, name));
    let of = |set: &str, column: &str| {
        izip!(split.cells("split"), all.numbers(column))
            .filter(|(own, _)| *own == set)
            .map(|pair| pair.1)
            .collect_vec()
    };
    let errors =
        |set: &str| izip!(of(set, "y"), of(set, "pred_y")).map(|(y, pred)| (y - pred).abs()).collect_vec();
    for column in ["y", "pred_y", "pred_y_low", "similarity"] {
        assert_close(&test.numbers(column), &of("test", column), 0.01);
    }
    assert!(of("train", "similarity").iter().all(|&similarity| similarity == 1.0));
    assert!(of("test", "similarity").iter().all(|&similarity| similarity < 1.0));

    let rmse = |column: &str| {
        let squares = izip!(test.numbers("y"), test.numbers(column)).map(|(y, pred)| (y - pred).powi(2));
        (squares.sum::<f64>() / test.rows.len() as f64).sqrt()
    };
    let line = summary.lines().find_map(|line| line.strip_prefix("test RMSE: ")).unwrap();
    let printed = line.split([' ', ')']).filter_map(|word| word.parse().ok()).collect_vec();
    assert_close(&printed, &[rmse("pred_y"), rmse("forest_y")], 0.002);
    // The labels spread by about 150 around 500, so this holds only in their own units.
    assert!(printed[0] < 80.0, "{summary}");

    let valid = errors("valid").into_iter().sorted_by(f64::total_cmp).collect_vec();
    assert_eq!(valid.len(), 20);
    assert_close(&[all.numbers("pred_y_high")[0] - all.numbers("pred_y")[0]], &[valid[18]], 0.01);
    let covered = errors("test").iter().filter(|&&error| error <= valid[18]).count();
    assert!(summary.contains(&format!("it covers {covered} of {} test rows", test.rows.len())), "{summary}");
}

#[test]
fn test_labels_have_no_say_in_the_model() {
    let sandbox = with_assay(120);
    let train = || {
        sandbox.ok(&format!("finetune assay.csv --target y {TINY} --out m"));
        std::fs::read(sandbox.path("m")).unwrap()
    };
    let (before, mut assay) = (train(), text(&sandbox, "assay.csv"));
    for row in Sheet::read(&sandbox, "m.report/test.csv").rows {
        assay = assay.replace(&format!(",{},{},", &row[1], &row[2]), &format!(",{},-7,", &row[1]));
    }
    sandbox.write("assay.csv", assay);
    assert!(train() == before);
    assert!(Sheet::read(&sandbox, "m.report/test.csv").cells("y").iter().all(|&label| label == "-7"));
}

#[test]
fn targets_of_all_kinds_train_together() {
    let sandbox = with_assay(200);
    let run = sandbox
        .ok(&format!("finetune assay.csv --target band --target y --target hit {TINY} --epochs 12 --out m"));
    for kind in ["`band` is multi-class", "`y` is regression", "`hit` is binary"] {
        assert!(run.stderr.contains(kind), "{}", run.stderr);
    }
    for line in [
        "test ROC-AUC of `hit`: ",
        "test PR-AUC of `band`: ",
        "test MAE: ",
        "test R²: ",
        "2 of 2 tasks scored",
    ] {
        assert!(run.stdout.contains(line), "{}", run.stdout);
    }
    sandbox.ok("predict assay.csv --model m --out all.csv");
    let all = Sheet::read(&sandbox, "all.csv");
    let added =
        "pred_band pred_band_fair pred_band_strong pred_band_weak pred_y pred_y_low pred_y_high pred_hit";
    assert_eq!(all.header[5..].join(" "), format!("{added} similarity error"));
    for (row, likeliest) in all.cells("pred_band").into_iter().enumerate() {
        let probability = |class: &str| all.numbers(&format!("pred_band_{class}"))[row];
        assert!(["fair", "strong", "weak"].iter().all(|class| probability(class) <= probability(likeliest)));
    }
    let right =
        izip!(all.cells("hit"), all.numbers("pred_hit")).filter(|&(hit, p)| (hit == "active") == (p > 0.5));
    assert!(right.count() > 140);
}

#[test]
fn an_ensemble_is_one_file_that_every_command_takes() {
    let sandbox = with_assay(60);
    let summary =
        sandbox.ok(&format!("finetune assay.csv --target y {TINY} --folds 3 --ensemble 2 --out m")).stdout;
    assert!(summary.contains("from 60 validation rows") && summary.contains("of 60 test rows"), "{summary}");
    assert_eq!(
        Sheet::read(&sandbox, "m.report/test.csv").numbers("row"),
        (0..60).map(f64::from).collect_vec()
    );
    assert_eq!(listing(&sandbox), ["assay.csv", "m", "m.report"]);
    sandbox.ok("predict assay.csv --model m --out all.csv");
    let data =
        Dataset::without_targets(&Source::file(sandbox.path("assay.csv")), &ReadOptions::default()).unwrap();
    let model = load(&sandbox, "m");
    let each = model
        .networks()
        .iter()
        .map(|network| network.predict([data.graphs.get(0)]).unwrap().row(0)[0])
        .collect_vec();
    assert_eq!(each.iter().map(|value| value.to_bits()).unique().count(), 6);
    assert_close(
        &Sheet::read(&sandbox, "all.csv").numbers("pred_y")[..1],
        &[(each.iter().sum::<f32>() / 6.0).into()],
        0.01,
    );
    sandbox.ok("embed assay.csv --model m --out x.npy");
    sandbox.ok("explain CCO --model m --out x.svg");
    sandbox.ok("finetune assay.csv --target hit --model m --epochs 1 --folds 3 --out other");
}

#[test]
fn a_frozen_encoder_embeds_as_before_and_is_not_frozen_next_time() {
    let sandbox = with_assay(100);
    sandbox.ok(&format!("finetune assay.csv --target y {TINY} --out first"));
    sandbox.ok("finetune assay.csv --target y --model first --freeze --epochs 2 --out frozen");
    sandbox.ok("finetune assay.csv --target y --model frozen --epochs 1 --out thawed");
    let [first, frozen, thawed] = ["first", "frozen", "thawed"].map(|model| {
        sandbox.ok(&format!("embed assay.csv --model {model} --out x.csv"));
        text(&sandbox, "x.csv")
    });
    assert!(first == frozen && frozen != thawed);
    assert!(
        sandbox
            .fails("finetune assay.csv --target y --model none --freeze --out x")
            .contains("untrained encoder")
    );
}

#[test]
fn rows_that_the_starting_model_has_learnt_are_never_held_out() {
    let sandbox = with_assay(200);
    sandbox.write("early.csv", text(&sandbox, "assay.csv").lines().take(101).join("\n"));
    sandbox.ok(&format!("finetune early.csv --target y {TINY} --out early"));
    let run = sandbox.ok("finetune assay.csv --target y --model early --split random --epochs 1 --out late");
    assert!(run.stderr.contains("so they join the training rows"), "{}", run.stderr);
    let [early, late] =
        ["early", "late"].map(|model| Sheet::read(&sandbox, &format!("{model}.report/split.csv")));
    assert!(
        izip!(early.cells("split"), late.cells("split"))
            .all(|(early, late)| early != "train" || late == "train")
    );
}

#[test]
fn users_stop_early_and_a_named_method_keeps_its_schedule() {
    let sandbox = with_assay(40);
    let schedule = |options: &str| {
        sandbox.ok(&format!("finetune assay.csv --target y {TINY} {options} --out m"));
        load(&sandbox, "m").first().method().finetune.clone()
    };
    let (own, paper) = (schedule(""), schedule("--method lemon"));
    assert!(own.patience.is_some() && own.dropout.get() < 0.5);
    assert!(paper.patience.is_none() && paper.dropout.get() == 0.5);
    std::fs::rename(sandbox.path("m.report/method.ron"), sandbox.path("again.ron")).unwrap();
    assert_eq!(schedule("--method again.ron"), paper);
}

#[test]
fn too_few_validation_rows_give_no_interval_and_say_so() {
    let sandbox = with_assay(50);
    let summary = sandbox.ok(&format!("finetune assay.csv --target y {TINY} --out m")).stdout;
    assert!(summary.contains("no 90% interval of `y`: it takes 9 validation rows"), "{summary}");
    assert!(sandbox.ok("predict assay.csv --model m --out all.csv").stderr.contains("`y` has no interval"));
    assert!(Sheet::read(&sandbox, "all.csv").cells("pred_y_low").iter().all(|cell| cell.is_empty()));
}

#[test]
fn what_would_fail_at_the_end_is_refused_before_training() {
    let sandbox = with_assay(40);
    sandbox.write("taken.report", "a file");
    sandbox.write("old.report/test.csv", text(&sandbox, "assay.csv"));
    sandbox.write("flat.csv", "smiles,y,set\nC,0,train\nCC,1,train\nCN,1,valid\nCO,0,test\nCF,0,test\n");
    let before = listing(&sandbox);
    for (arguments, expected) in [
        ("assay.csv --out assay.csv", "also an input"),
        ("old.report/test.csv --out old", "also an input"),
        ("assay.csv --ensemble 0 --out m", "a number of networks from 1 to 255"),
        ("assay.csv --out taken", "taken.report"),
        ("assay.csv --out assay.csv/m", "assay.csv"),
        ("flat.csv --split column:set --out m", "the 2 test rows have one class"),
    ] {
        // Training would end in another error.
        let error =
            sandbox.fails(&format!("finetune {arguments} --target y --set finetune.learning_rate=1e30"));
        assert!(error.contains(expected), "{error}");
        assert_eq!(listing(&sandbox), before);
    }
}

#[test]
fn text_stays_text_in_csv_html_and_svg() {
    let sandbox = with_assay(60);
    let assay = text(&sandbox, "assay.csv").replace("id,smiles,y,hit,band", "=id,smiles,y,hit,<b>&");
    sandbox.write(
        "assay.csv",
        assay
            .replace("\nm", "\n=m")
            .replace("weak", "@weak<b>")
            .replace("fair", "@fair<b>")
            .replace("strong", "@strong<b>"),
    );
    sandbox.ok(&format!("finetune assay.csv --target <b>& {TINY} --folds 3 --out m"));
    sandbox.ok("predict assay.csv --model m --out all.csv");
    sandbox.ok("explain CCO --model m --out x.svg");
    for name in ["m.report/report.html", "x.svg"] {
        let markup = text(&sandbox, name);
        assert!(markup.contains("&lt;b&gt;&amp;") && !markup.contains("<b>"), "{markup}");
    }
    for sheet in ["all.csv", "m.report/test.csv"].map(|name| Sheet::read(&sandbox, name)) {
        assert_eq!(sheet.cells("'=id")[0], "'=m0");
        assert!(sheet.rows.iter().flatten().all(|cell| !cell.starts_with(['=', '@'])));
    }
}
