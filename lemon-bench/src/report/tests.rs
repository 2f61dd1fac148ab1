use lemon_core::random::{Rng, Seed};

use super::*;
use crate::metrics::Metric;
use crate::results::{Cell, Outcome, Protocol, Sample, SampleLabels, Scores};

fn scored(metric: Metric, method: &str, dataset: &str, tests: &[f64]) -> Vec<Record> {
    let record = |(seed, &test)| {
        Record::new(
            Cell::new(Protocol::Transfer, method, dataset, seed),
            Outcome::Scored(Scores::new(metric, test)),
        )
    };
    (0..).zip(tests).map(record).collect()
}

/// The fields of the first Markdown row that starts with `name`, joined by semicolons.
#[track_caller]
fn row(markdown: &str, name: &str) -> String {
    let mut rows =
        markdown.lines().map(|line| line.split('|').map(str::trim).filter(|f| !f.is_empty()).collect_vec());
    rows.find(|fields| fields.first() == Some(&name)).unwrap_or_else(|| panic!("{markdown}"))[1..].join("; ")
}

#[test]
fn means_ranks_and_intervals_match_figures_worked_out_apart() {
    let records = [
        scored(Metric::RocAuc, "LEMON", "bbbp", &[0.70, 0.72, 0.74]),
        scored(Metric::RocAuc, "LEMON", "BACE", &[0.75, 0.5, 1.0]),
        scored(Metric::RocAuc, "graphcl", "bbbp", &[0.66, 0.67, 0.68]),
        scored(Metric::RocAuc, "graphcl", "BACE", &[0.5, 1.0]),
        scored(Metric::RocAuc, "partial", "bbbp", &[0.6]),
    ]
    .concat();
    let summary = Report::new(&records).summary();
    assert_eq!(row(&summary, "LEMON"), "**72.00 ± 2.00**; **75.00 ± 25.00**; **73.50**; **1.25**");
    assert_eq!(row(&summary, "graphcl"), "67.00 ± 1.00; **75.00 ± 35.36 (n=2)**; 71.00; 1.75");
    assert_eq!(row(&summary, "partial"), "60.00 (n=1); -; -; -");
    assert_eq!(row(&summary, "GraphCL (published)"), "69.68 ± 0.67; 75.38 ± 1.44; 72.53; -");
    // Student's t is 4.303 with two degrees of freedom and 12.706 with one.
    assert_eq!(
        row(&summary, "LEMON minus graphcl"),
        "**+5.00 (+2.52, +7.48)**; -12.50 (-488.98, +463.98); -4.00 (-239.06, +231.06)"
    );
    assert_eq!(row(&summary, "LEMON minus partial"), "+10.00 (one seed); -; -");
}

#[test]
fn errors_are_best_when_lowest_and_are_not_averaged() {
    let cells = [("a", "ESOL", 1.0), ("a", "FreeSolv", 2.0), ("b", "ESOL", 0.9), ("b", "FreeSolv", 1.5)];
    let records =
        cells.map(|(method, dataset, test)| scored(Metric::Rmse, method, dataset, &[test])).concat();
    let summary = Report::new(&records).summary();
    assert_eq!(row(&summary, "Method"), "ESOL; FreeSolv; Average rank");
    assert_eq!(row(&summary, "b"), "**0.900**; **1.500**; **1.00**");
    assert!(!summary.contains("published"));
}

#[test]
fn the_headline_joins_the_folds_that_each_grid_point_won() {
    let points = [("1", [0.9, 0.1], [0.5, 1.0]), ("2", [0.1, 0.9], [1.0, 0.7]), ("3", [0.0; 2], [1.0; 2])];
    let mut records = points.map(|(rate, validation, test)| {
        let mut cell = Cell::new(Protocol::Unsupervised, "m", "MUTAG", 0);
        cell.axes.insert("rate".into(), rate.into());
        let scores = Scores::new(Metric::Accuracy, test.iter().sum::<f64>() / 2.0);
        Record::new(
            cell,
            Outcome::Scored(Scores { folds: test.into(), validation_folds: validation.into(), ..scores }),
        )
    });
    assert_eq!(row(&Report::new(&records).summary(), "m (rate=3)"), "**100.00**");
    results::choose_best(&mut records, &["rate".into()]);
    let report = Report::new(&records);
    assert_eq!(row(&report.summary(), "m"), "60.00");
    assert!(report.markdown().contains("rate=1 (folds: 1); rate=2 (folds: 1)"));
    assert!(report.html("run").contains("rate on MUTAG"));
}

#[test]
fn scores_chosen_on_test_stay_out_of_the_headline_and_are_labelled() {
    let scores = Scores { best_on_test: Some(0.99), ..Scores::new(Metric::RocAuc, 0.6) };
    let records = [Record::new(Cell::new(Protocol::Transfer, "m", "mine", 0), Outcome::Scored(scores))];
    let (summary, markdown) = (Report::new(&records).summary(), Report::new(&records).markdown());
    assert!(!summary.contains("99"));
    assert_eq!(row(markdown.split_once("best on test").unwrap().1, "m"), "99.00");
}

#[test]
fn runs_that_only_pretrain_get_a_table_of_times() {
    let records = [("plain", 100.0), ("full", 150.0)].map(|(method, pretraining_seconds)| {
        let mut record = Record::new(Cell::new(Protocol::Pretrain, method, "zinc", 0), Outcome::Pretrained);
        record.curves.pretraining.insert("graph".into(), vec![2.0, 1.0]);
        Record { pretraining_seconds, parameters: Some(1_858_200), ..record }
    });
    assert_eq!(row(&Report::new(&records).summary(), "full"), "1,858,200; 2; 150.0 s; 75.0 s; 1.50");
    assert_eq!(Report::new(&records).html("run").matches("<svg").count(), 3);
}

#[test]
fn the_published_rows_give_the_averages_that_the_paper_prints() {
    let datasets = ["BBBP", "Tox21", "ToxCast", "SIDER", "ClinTox", "MUV", "HIV", "BACE"];
    let records = datasets.map(|dataset| scored(Metric::RocAuc, "m", dataset, &[0.5])).concat();
    let markdown = Report::new(&records).markdown();
    let printed = [
        ("LEMON", 76.62),
        ("No Pre-Train", 66.96),
        ("GraphACL", 74.75),
        ("LG + AF", 72.68),
        ("ChEMBL", 74.49),
    ];
    for (method, printed) in printed {
        let fields = row(&markdown, &format!("{method} (published)"));
        assert!(
            (fields.rsplit(' ').next().unwrap().parse::<f64>().unwrap() - printed).abs() < 0.011,
            "{fields}"
        );
    }
}

#[test]
fn names_stay_text_in_every_format() {
    let name = "<b>|\\x{&_";
    let mut records = scored(Metric::RocAuc, name, name, &[0.5, 0.6]);
    for (record, value) in records.iter_mut().zip([name, "2"]) {
        record.cell.axes.insert(name.into(), value.into());
        record.curves.pretraining.insert(name.into(), vec![1.0, 0.5]);
        record.curves.finetuning.insert(name.into(), vec![1.0]);
        let labels = SampleLabels::Classes(vec![name.into(); 4]);
        record.sample = Some(Sample { task: name.into(), labels, embeddings: vec![vec![0.0]; 4] });
    }
    records.push(Record::new(Cell::new(Protocol::Transfer, name, name, 9), Outcome::Failed(name.into())));
    let report = Report::new(&records);
    let html = report.html(name);
    assert!(html.contains("&lt;b&gt;") && !html.contains("<b>") && !html.contains("NaN"));
    assert!(report.markdown().contains(r"\<b\>\|\\x{\&\_") && !report.markdown().contains("<b>"));
    assert!(report.latex().contains(r"$<$b$>$$|$\textbackslash{}x\{\&\_") && !report.latex().contains(r"\x"));
}

#[test]
fn tsne_repeats_exactly_and_keeps_clusters_apart() {
    let mut stream = Seed::new(3).stream();
    let mut point = |row: usize| {
        (0..6).map(|at| 1e3 * (stream.random::<f32>() + 4.0 * f32::from(at == row % 3))).collect()
    };
    let embeddings: Vec<Vec<f32>> = (0..120).map(&mut point).collect();
    let map = tsne::project(&embeddings).unwrap();
    assert_eq!(Some(&map), tsne::project(&embeddings).as_ref());
    for (row, [x, y]) in map.iter().enumerate() {
        let distance = |other: &usize| (map[*other][0] - x).hypot(map[*other][1] - y);
        let nearest =
            (0..120).filter(|&other| other != row).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        assert_eq!(nearest.unwrap() % 3, row % 3);
    }
    assert_eq!(tsne::project(&embeddings[..3]), None);
}

#[test]
fn a_total_that_repeats_its_only_term_is_drawn_once() {
    let mentions = |total: f64| {
        let mut records = scored(Metric::RocAuc, "a", "set", &[0.5]);
        let losses = [("only".to_owned(), vec![2.0, 1.0]), ("total".to_owned(), vec![2.0, total])];
        (records[0].curves.pretraining, records[0].curves.finetuning) =
            (losses.clone().into(), losses.into());
        let page = Report::new(&records).html("run");
        ["only loss", "total loss", "total"].map(|text| page.contains(text))
    };
    assert_eq!(mentions(1.0), [true, false, false]);
    assert_eq!(mentions(0.5), [true, true, true]);
}

#[test]
fn a_difference_is_grey_unless_its_interval_excludes_zero() {
    for (scores, grey) in [(&[0.9][..], true), (&[0.4, 0.9], true), (&[0.9, 0.91], false)] {
        let records =
            [scored(Metric::RocAuc, "a", "x", scores), scored(Metric::RocAuc, "b", "x", &[0.5, 0.5])];
        assert_eq!(Report::new(&records.concat()).html("").contains("c0 unsure"), grey, "{scores:?}");
    }
}
