//! What every view owes the trainer, as one call for its tests.

use crate::graph::{Columns, Graph, GraphBatch, Schema};
use crate::random::Seed;
use crate::spec::Node;
use crate::train::{sample_graphs, view_of};
use crate::{Draw, Error, Result, View};

const SEEDS: u64 = 8;

/// Checks that a view copes with odd graphs (empty, edgeless, disconnected, dense, with continuous
/// attributes), gives valid graphs and origins that can share a batch, repeats for a seed, and
/// stays the same through RON. The error says which rule it broke on which graph.
pub fn check_view(view: &dyn View) -> Result<()> {
    let fail = |what: &str, error: Error| {
        Error::unsuitable(format!("{} fails on {what}: {error}", view.typetag_name()))
    };
    let reread =
        Node::from_value(view).and_then(|ron| Node::parse("its RON", &ron.to_string())?.deserialize());
    let reread: Box<dyn View> = reread.map_err(|error| fail("its own RON", error))?;
    for family in families()? {
        let (mut sources, mut views) = (Vec::new(), Vec::new());
        for ((what, source), seed, slot) in itertools::iproduct!(&family, 0..SEEDS, 0..2) {
            let draw = |view| view_of(view, source, &mut Draw::new(Seed::new(seed), slot));
            let check = || match draw(view)? {
                drawn if drawn != draw(view)? => {
                    Err(Error::unsuitable("one seed gave two views; take all randomness from `draw`"))
                }
                drawn if drawn != draw(&*reread)? => {
                    Err(Error::unsuitable("it draws another view after a round trip through RON"))
                }
                drawn => Ok(drawn),
            };
            views.push(check().map_err(|error| fail(what, error))?);
            sources.push(source.clone());
        }
        GraphBatch::of_views(&views, &sources).map_err(|error| fail("a batch", error))?;
    }
    Ok(())
}

/// Named graphs. Those of one family have the same columns.
fn families() -> Result<[Vec<(&'static str, Graph)>; 2]> {
    let graph = |nodes, ends: Vec<[u32; 2]>| Graph::from_edges(nodes, &ends);
    let odd = vec![
        ("the empty graph", graph(0, vec![])?),
        ("a single node", graph(1, vec![])?),
        ("a graph without edges", graph(6, vec![])?),
        ("a single edge", graph(2, vec![[0, 1]])?),
        ("a disconnected graph", graph(7, vec![[0, 1], [1, 2], [2, 0], [4, 5], [5, 6]])?),
        ("a star", graph(9, (1..9).map(|leaf| [0, leaf]).collect())?),
        ("a complete graph", graph(6, itertools::iproduct!(0..6, 0..6).map(Into::into).collect())?),
    ];
    let attributed =
        sample_graphs(&Schema { nodes: Columns::new(&[6, 3], 2), edges: Columns::new(&[4], 1) })?;
    Ok([odd, attributed.into_iter().map(|graph| ("a ring with continuous attributes", graph)).collect()])
}
