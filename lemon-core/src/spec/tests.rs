use serde::{Deserialize, Serialize};

use super::*;

#[typetag::serde]
trait Tool {}

#[derive(Serialize, Deserialize)]
struct Hammer;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Toolbox {
    tools: Vec<Box<dyn Tool>>,
    fullness: Option<Ratio>,
    colour: Colour,
    label: String,
}

#[derive(Default, Serialize, Deserialize)]
enum Colour {
    #[default]
    Red,
    Grey(u8),
}

#[typetag::serde]
impl Tool for Hammer {}

#[typetag::serde]
impl Tool for Toolbox {}

fn resolved(text: &str, settings: &[&str]) -> String {
    let read = || {
        let mut node = Node::parse("box.ron", text)?;
        for setting in settings {
            let setting: Setting = setting.parse()?;
            node.set(&setting).then_some(()).ok_or_else(|| setting.unmatched())?;
        }
        Node::from_value(&node.deserialize::<Toolbox>()?)
    };
    read().map_or_else(|error| error.to_string(), |node| node.to_string())
}

#[test]
fn a_resolved_spec_reads_back_as_itself() {
    let text = "#![enable(implicit_some)] // a box\n(tools: [Hammer, Toolbox(fullness: Some(1),)], /* x */ colour: Grey(3), label: \"a\\\")\")";
    let expected = r#"(tools: [Hammer, Toolbox(tools: [], fullness: 1.0, colour: Red, label: "")], fullness: None, colour: Grey(3), label: "a\")")"#;
    assert_eq!(resolved(text, &[]), expected);
    assert_eq!(resolved(&format!("{:#}", Node::parse("", expected).unwrap()), &[]), expected);
    assert_eq!(registered::<Box<dyn Tool>>(), ["Hammer", "Toolbox"]);
}

#[test]
fn mistakes_have_a_position_and_the_nearest_name() {
    for (text, expected) in [
        (
            "(\n tools: [Toolbox(tools: [Hamer])])",
            "box.ron:2:26: unknown name `Hamer`; did you mean `Hammer`?",
        ),
        ("(\n tools: [hammer])", "box.ron:2:10: unknown name `hammer`; did you mean `Hammer`?"),
        (
            "(\n tools: [Toolbox(fulness: 1)])",
            "box.ron:2:18: unknown field `fulness`; did you mean `fullness`?",
        ),
        ("(\n tools: [Toolbox(fullness: 2)])", "box.ron:2:28: 2 is out of range: it must be from 0 to 1"),
        ("(\n tools: [Hammer(size: 2)])", "box.ron:2:10: expected no settings here, found `Hammer(size: 2)`"),
        ("(\n colour: Gray(1))", "box.ron:2:10: unknown name `Gray`; did you mean `Grey`?"),
        ("(\n fullness: \"a\")", "box.ron:2:12: expected a number, found `\"a\"`"),
        ("(\n label: \"\" colour: Red)", "box.ron:2:12: expected `,` or `)`, found `c`"),
        ("(\n colour: Red, colour: Red)", "box.ron:2:15: `colour` is given twice"),
        ("(\n tools: [", "box.ron:2:10: expected `]`, found the end"),
    ] {
        assert_eq!(resolved(text, &[]), expected);
    }
    assert!(resolved(&"[".repeat(100_000), &[]).contains("at most 64 levels"));
}

#[test]
fn settings_reach_fields_items_plugins_and_any_depth() {
    let text = "(tools: [Toolbox(fullness: 0.1), Hammer])";
    assert!(resolved(text, &["label=my data/a.csv"]).ends_with(r#"label: "my data/a.csv")"#));
    assert!(resolved(text, &["tools.0=Hammer"]).starts_with("(tools: [Hammer, Hammer]"));
    assert!(resolved(text, &["Toolbox.colour=Grey(7)"]).contains("fullness: 0.1, colour: Grey(7)"));
    assert!(
        resolved(text, &["*.fullness=0.5"])
            .contains(r#"0.5, colour: Red, label: ""), Hammer], fullness: None"#)
    );
    assert_eq!(
        resolved(text, &["tools.2=Hammer"]),
        "--set tools.2=Hammer: nothing in the spec is at `tools.2`"
    );
    assert_eq!(resolved(text, &["lable=x"]), "--set lable=x: unknown field `lable`; did you mean `label`?");
}

#[test]
fn a_spec_extends_another_but_not_itself() {
    let library =
        Library(&[("base", "(tools: [Hammer], label: \"a\")"), ("circle", "(extends: \"circle\")")]);
    let expand = |text| library.expand(Node::parse("box.ron", text).unwrap());
    assert_eq!(
        expand("(extends: \"base\", label: \"b\")").unwrap().to_string(),
        "(tools: [Hammer], label: \"b\")"
    );
    assert!(expand("\"circle\"").unwrap_err().to_string().contains("in a circle"));
    assert!(expand("\"bass\"").unwrap_err().to_string().contains("did you mean `base`?"));
}

#[test]
fn a_ratio_rounds_as_its_decimal_does() {
    for (percent, total) in itertools::iproduct!(0..=100, 0..200) {
        assert_eq!(Ratio::new(percent as f32 / 100.0).of(total), percent * total / 100);
    }
}
