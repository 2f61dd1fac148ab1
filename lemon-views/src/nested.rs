use lemon_core::graph::Graph;
use lemon_core::{Draw, Error, Result, View};

/// Applies a view that is part of another. The trainer cannot reach it there, so it must not be one that learns.
pub fn apply(view: &dyn View, graph: &Graph, draw: &mut Draw) -> Result<Graph> {
    if view.learning().is_some() {
        let name = view.typetag_name();
        return Err(Error::unsuitable(format!(
            "{name} learns, so it must stand in the method's `views` itself"
        )));
    }
    view.apply(graph, draw)
}

/// Applies one of `views`, and records which.
pub fn apply_chosen(views: &[Box<dyn View>], chosen: usize, graph: &Graph, draw: &mut Draw) -> Result<Graph> {
    let view = views.get(chosen).ok_or_else(|| Error::unsuitable("it has no `views` to choose from"))?;
    let graph = apply(&**view, graph, draw)?;
    draw.record_choice(chosen);
    Ok(graph)
}
