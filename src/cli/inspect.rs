use clap::Args;
use itertools::Itertools;
use lemon_bench::escape::csv_cell;
use lemon_core::Result;
use lemon_core::data::{Dataset, Label, Reader, Row};
use lemon_core::graph::Features;
use serde_json::{Value, json};

use super::data_args::{DataArgs, TargetArgs};
use super::say;

const CHUNK: usize = 4096;

/// Show how a data set is read: its columns, its size and every row that cannot be used
#[derive(Args)]
pub(super) struct Inspect {
    #[command(flatten)]
    data: DataArgs,
    /// Print a JSON line per row instead: its node_labels, edge_labels and ends, or its error
    #[arg(long, conflicts_with_all = ["labels", "targets", "task", "positive"])]
    json: bool,
    /// Print the labels as training would see them instead, as CSV; --target, --task and --positive imply this
    #[arg(long)]
    labels: bool,
    #[command(flatten)]
    targets: TargetArgs,
}

impl Inspect {
    pub fn run(self) -> Result<()> {
        let source = self.data.source()?;
        if self.labels || self.targets.are_given() {
            return print_labels(&Dataset::labelled(&source, &self.targets.added_to(self.data.options()))?);
        }
        let mut reader = Reader::open(&source, &self.data.options())?;
        let (mut rows, mut graphs, mut nodes, mut edges) = (0, 0, 0, 0);
        loop {
            let chunk = reader.next_chunk(CHUNK)?;
            if chunk.is_empty() {
                break;
            }
            if self.json {
                let key = if reader.scheme().molecule_features().is_some() { "smiles" } else { "graph" };
                say(chunk.iter().map(|row| describe(row, key)).join("\n"))?;
                continue;
            }
            rows += chunk.len();
            for row in chunk {
                match row.graph {
                    Ok(graph) => {
                        (graphs, nodes, edges) =
                            (graphs + 1, nodes + graph.node_count(), edges + graph.edge_count());
                    }
                    Err(reason) => say(format_args!("{}:{}: {reason}", source.name(), row.line))?,
                }
            }
        }
        if self.json {
            return Ok(());
        }
        let (header, mean) = (reader.header(), |total: usize| total as f64 / graphs.max(1) as f64);
        let more = if header.len() > 30 { format!(" and {} more", header.len() - 30) } else { String::new() };
        say(format_args!("read as  {}", reader.scheme()))?;
        say(format_args!("columns  {}{more}", header.iter().take(30).join(", ")))?;
        if reader.scheme().molecule_features().is_some() {
            say(format_args!("SMILES   {}", header[reader.text_column()]))?;
        }
        say(format_args!("rows     {rows}, of which {} cannot be read", rows - graphs))?;
        say(format_args!(
            "graphs   {graphs}, with {:.1} nodes and {:.1} edges on average",
            mean(nodes),
            mean(edges)
        ))
    }
}

/// A class is printed as its index, so that it shows which one is positive.
fn print_labels(data: &Dataset) -> Result<()> {
    let Some(targets) = &data.targets else { return Ok(()) };
    let quoted = |name: &str| format!("\"{}\"", csv_cell(name).replace('"', "\"\""));
    say(format_args!("row,{}", targets.tasks().iter().map(|task| quoted(&task.name)).join(",")))?;
    let cell = |label: &Label| match label {
        Label::Missing => String::new(),
        Label::Exact(value) => value.to_string(),
        Label::AtLeast(bound) => format!(">{bound}"),
        Label::AtMost(bound) => format!("<{bound}"),
    };
    let line = |(graph, row)| format!("{row},{}", targets.row(graph).iter().map(cell).join(","));
    say(data.rows.iter().enumerate().map(line).join("\n"))
}

fn describe(row: &Row, key: &str) -> Value {
    let graph = match &row.graph {
        Ok(graph) => graph,
        Err(reason) => return json!({ key: row.text, "line": row.line, "error": reason }),
    };
    let labels = |table: &Features| json!((0..table.len()).map(|row| table.labels(row)).collect_vec());
    let mut object = json!({
        key: row.text,
        "node_labels": labels(graph.nodes()),
        "edge_labels": labels(graph.links()),
        "ends": graph.edges().collect_vec(),
    });
    for (key, table) in [("node_attributes", graph.nodes()), ("edge_attributes", graph.links())] {
        if table.columns().attributes > 0 {
            object[key] = json!((0..table.len()).map(|row| table.attributes(row)).collect_vec());
        }
    }
    object
}
