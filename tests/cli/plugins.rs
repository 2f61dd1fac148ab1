//! `list`, `draw` and `new-plugin`. The script `.ci/plugin` builds and runs the new crate.

use crate::harness::Sandbox;

#[test]
fn list_shows_defaults_and_prints_specs_that_run() {
    let sandbox = Sandbox::new();
    let all = sandbox.ok("list").stdout;
    for line in
        ["NodeDrop(ratio: 0.2)", "ResGcn(width: 128", "Triplet(weight: 1", "WlKernel(", "LearnedGates("]
    {
        assert!(all.contains(&format!("\n  {line}")), "{line} in {all}");
    }
    assert!(lemon::METHODS.0.iter().all(|(name, _)| all.contains(&format!("\n  {name} "))));
    let spec = sandbox.ok("list ad-gcl").stdout;
    sandbox.write("copy.ron", &spec);
    assert_eq!(sandbox.ok("list copy.ron").stdout, spec);
    for (name, start) in [
        ("ResGcn", "ResGcn(width: 128"),
        ("nodedrop", "NodeDrop(ratio: 0.2)"),
        ("morgan-forest", "(baseline: MorganForest(radius: 2"),
    ] {
        assert!(sandbox.ok(&format!("list {name}")).stdout.starts_with(start), "{name}");
    }
    assert_eq!(sandbox.ok("list transfer").stdout, include_str!("../../presets/experiments/transfer.ron"));
    assert!(sandbox.fails("list quikstart").contains("did you mean `quickstart`"));
    assert!(sandbox.fails("list jaoo").contains("did you mean `joao`"));
}

#[test]
fn draw_puts_the_molecule_beside_its_view() {
    let sandbox = Sandbox::new();
    sandbox.ok("draw CC(C)CO --view LineGraphView --view AttributeMask(ratio:0.4) --out x.svg");
    let svg = std::fs::read_to_string(sandbox.path("x.svg")).unwrap();
    assert_eq!(["<g ", ">●<", ">?<"].map(|part| svg.matches(part).count()), [3, 4, 2]);
    assert!(sandbox.fails("draw C1CC --out x.svg").contains("C1CC"));
    assert!(sandbox.fails("draw CC --view NodeDorp --out x.svg").contains("did you mean `NodeDrop`"));
    assert!(sandbox.fails("draw CC --out x.png").contains(".svg"));
}

#[test]
fn new_plugin_writes_a_crate_and_overwrites_nothing() {
    let sandbox = Sandbox::new();
    let read = |name: &str| std::fs::read_to_string(sandbox.path(name)).unwrap();
    sandbox.ok("new-plugin near");
    assert!(
        read("near/Cargo.toml").contains("lemon = { path = ")
            && read("near/compare.ron").contains("LeafDrop")
    );
    let notes = sandbox.ok("new-plugin far --lemon https://example.org/lemon.git").stderr;
    assert!(notes.contains(r#"lemon at git = "https://example.org/lemon.git""#), "{notes}");
    assert!(read("far/Cargo.toml").contains(r#"lemon = { git = "https://example.org/lemon.git" }"#));
    sandbox.write("near/src/main.rs", "mine");
    assert!(sandbox.fails("new-plugin near").contains("not empty"));
    assert_eq!(read("near/src/main.rs"), "mine");
    for (line, reason) in
        [("2d", "cannot name"), ("serde", "taken"), ("lost --lemon nowhere", "not in nowhere")]
    {
        assert!(sandbox.fails(&format!("new-plugin {line}")).contains(reason));
    }
    assert!(!sandbox.path("lost").exists());
}
