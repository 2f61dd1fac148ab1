use lemon::prelude::*;

/// Removes some of the nodes that have only one neighbour.
#[derive(Serialize, Deserialize)]
pub struct LeafDrop {
    /// The chance of each to go. Fields are settings in RON: `LeafDrop(chance: 0.5)`.
    chance: Ratio,
}

#[typetag::serde]
impl View for LeafDrop {
    fn apply(&self, graph: &Graph, draw: &mut Draw) -> Result<Graph> {
        let neighbours = graph.neighbours();
        Ok(graph.keep_nodes(|node| neighbours[node].len() != 1 || draw.random::<f32>() >= self.chance.get()))
    }
}

#[test]
fn conforms() -> Result<()> {
    check_view(&LeafDrop { chance: Ratio::new(0.5) })
}
