//! Files that an earlier lemon wrote. They are never regenerated: a later lemon must open them as they are.

use std::path::Path;

use crate::harness::Sandbox;

fn with_fixtures(version: &str) -> Sandbox {
    fn copy(sandbox: &Sandbox, folder: &Path, prefix: &str) {
        for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
            let name = format!("{prefix}{}", entry.file_name().display());
            match entry.path().is_dir() {
                true => copy(sandbox, &entry.path(), &format!("{name}/")),
                false => sandbox.write(&name, std::fs::read(entry.path()).unwrap()),
            }
        }
    }
    let sandbox = Sandbox::new();
    copy(&sandbox, &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(version), "");
    sandbox
}

#[test]
fn a_model_of_format_1_predicts_as_it_did() {
    let sandbox = with_fixtures("format-1");
    sandbox.write("in.csv", "smiles\nCCO\nC[C@H](N)c1ccccc1\n");
    sandbox.ok("predict in.csv --model assay.model --out now.csv");
    let [then, now] = ["predictions.csv", "now.csv"].map(|name| {
        let text = std::fs::read_to_string(sandbox.path(name)).unwrap();
        text.split([',', '\n']).filter_map(|cell| cell.parse().ok()).collect::<Vec<f32>>()
    });
    assert_eq!((then.len(), now.len()), (10, 10));
    assert!(then.iter().zip(&now).all(|(then, now)| (then - now).abs() < 1e-4), "{then:?} != {now:?}");
}

#[test]
fn a_run_folder_of_format_1_is_reported_and_resumed() {
    let sandbox = with_fixtures("format-1");
    assert!(sandbox.ok("report run").stdout.contains("56.89"));
    let again = sandbox.ok(
        r#"run quickstart --variant toy --set methods={"LEMON":"lemon"} --set Gin.width=4 --out run --reuse"#,
    );
    assert!(
        again.stderr.contains("2 of 2 jobs are already done") && again.stdout.contains("56.89"),
        "{again:?}"
    );
}
