//! Pre-training and embedding without the command line, with the plugins of this crate.

use lemon::bench::catalog;
use lemon::data::{Dataset, ReadOptions};
use lemon::model::Model;
use lemon::spec::{Method, Node};
use lemon::tensor::Device;
use lemon::train::{self, History, Run};
use lemon::{METHODS, Matrix, Result};

const SPEC: &str = r#"(
    extends: "graphcl",
    views: [Identity, RingContraction],
    encoder: OneHop(width: 16),
    losses: [NtXent, Alignment(weight: 0.5)],
    pretrain: (epochs: 3, batch: 64, learning_rate: 0.01),
)"#;

/// Pre-trains on a named data set or a file, and returns a row for each of its graphs.
pub fn pretrain_and_embed(data: &str) -> Result<(Matrix, History)> {
    let method = Method::from_node(METHODS.expand(Node::parse("SPEC", SPEC)?)?, &[])?;
    let data = Dataset::unlabelled(&catalog::locate(data)?, &ReadOptions::default())?;
    let model = Model::new(method, data.scheme.clone(), &Device::cpu(), 0)?;
    let (model, history) = train::pretrain(model, &data, &Run::new("pre-training", 0))?;
    Ok((model.embed(data.graphs.iter())?, history))
}

#[test]
fn the_three_plugins_train_together() -> Result<()> {
    let (embeddings, history) = pretrain_and_embed("synthetic")?;
    assert_eq!([embeddings.rows(), embeddings.cols()], [600, 16]);
    for term in ["graph", "alignment"] {
        assert!(history.epochs[2].losses[term] < history.epochs[0].losses[term], "{history:?}");
    }
    Ok(())
}
