//! What the contrastive losses share.

use lemon_core::Result;
use lemon_core::nn::{Context, mlp};
use lemon_core::tensor::Tensor;
use serde::{Deserialize, Serialize};

/// The projection heads between the encoder and a contrastive loss, each linear, relu, linear.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Heads {
    /// A head for each view.
    #[default]
    PerView,
    /// One head for all views.
    Shared,
    /// No head.
    None,
}

impl Heads {
    /// Projects the rows of the view in `slot`, keeping their width.
    pub fn project(self, context: &mut Context<'_>, slot: usize, rows: &Tensor) -> Result<Tensor> {
        let scope = match self {
            Self::PerView => format!("head.{slot}"),
            Self::Shared => "head".to_owned(),
            Self::None => return Ok(rows.clone()),
        };
        mlp(&mut context.scope(scope), rows, rows.cols(), rows.cols())
    }
}

/// The mean of `-ln(positive / negatives)` over the rows `anchors`, and then over `directions`.
///
/// With no anchors it is zero.
pub fn mean_log_ratio(positive: &Tensor, directions: &[Tensor], anchors: &[usize]) -> Result<Tensor> {
    let log = |scores: &Tensor| scores.gather(anchors.iter().copied())?.ln();
    log(&Tensor::join(&directions.iter().collect::<Vec<_>>())?)?.sub(&log(positive)?)?.mean()
}
