use lemon::bench::metrics::Metric;
use lemon::bench::results::{self, Cell, Outcome, Protocol, Record, Scores};

use crate::harness::Sandbox;

#[test]
fn a_report_is_rebuilt_from_the_results_alone() {
    let sandbox = Sandbox::new();
    let record =
        |seed, outcome| Record::new(Cell::new(Protocol::Unsupervised, "LEMON", "MUTAG", seed), outcome);
    let records = [
        record(0, Outcome::Scored(Scores::new(Metric::Accuracy, 0.86))),
        record(1, Outcome::Scored(Scores::new(Metric::Accuracy, 0.88))),
        record(2, Outcome::Failed("the loss diverged".into())),
    ];
    results::write(&sandbox.path("run"), &records).unwrap();
    let printed = sandbox.ok("report run").stdout;
    let [markdown, latex, html] = ["md", "tex", "html"]
        .map(|kind| std::fs::read_to_string(sandbox.path(&format!("run/report.{kind}"))).unwrap());
    for text in [&printed, &markdown, &html] {
        for wanted in ["87.00 ± 1.41", "LEMON (published)", "90.32 ± 1.14", "the loss diverged"] {
            assert!(text.contains(wanted), "no `{wanted}` in {text}");
        }
    }
    assert!(latex.contains(r"LEMON & 87.00 $\pm$ 1.41 \\"), "{latex}");
    assert!(["http:", "https:", "<script", "src=", "href=", "url("].iter().all(|link| !html.contains(link)));
}

#[test]
fn a_folder_without_results_is_explained() {
    let sandbox = Sandbox::new();
    assert!(sandbox.fails("report nowhere").contains("there is no results.jsonl"));
    sandbox.write("run/results.jsonl", "");
    assert!(sandbox.fails("report run").contains("no cell has finished"));
}
