//! What the contrastive losses share.

use lemon_core::Result;
use lemon_core::nn::{Context, Linear, mlp};
use lemon_core::tensor::{Activation, Sparse, Tensor};
use serde::{Deserialize, Serialize};

/// The projection heads between the encoder and a contrastive loss. Most are linear, relu, linear.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Heads {
    /// A head for each view.
    #[default]
    PerView,
    /// One head for all views.
    Shared,
    /// A head for each alternative of a `Choice` or an `AdaptiveChoice`, as in JOAOv2.
    PerChoice,
    /// One head for all views, as in InfoGraph: three linear layers with relu, plus a linear shortcut.
    Residual,
    /// No head.
    None,
}

impl Heads {
    /// Projects rows of the view in `slot` to `width`. `choices` has the alternative behind each row.
    pub fn project(
        self,
        context: &mut Context<'_>,
        slot: usize,
        rows: &Tensor,
        choices: &[usize],
        width: usize,
    ) -> Result<Tensor> {
        let mut head = |scope: String, rows: &Tensor| mlp(&mut context.scope(scope), rows, width, width);
        match self {
            Self::PerView => head(format!("head.{slot}"), rows),
            Self::Shared => head("head".into(), rows),
            Self::PerChoice if !rows.is_empty() => {
                let mut order: Vec<usize> = (0..choices.len()).collect();
                order.sort_by_key(|&row| choices[row]);
                let project = |alike: &[usize]| {
                    head(format!("head.{}", choices[alike[0]]), &rows.gather(alike.to_vec())?)
                };
                let parts = order
                    .chunk_by(|&a, &b| choices[a] == choices[b])
                    .map(project)
                    .collect::<Result<Vec<_>>>()?;
                let mut places = vec![0; order.len()];
                order.iter().enumerate().for_each(|(place, &row)| places[row] = place);
                Sparse::picking(places).apply(&parts.iter().collect::<Vec<_>>())
            }
            Self::PerChoice => context.device().zeros([0, width]),
            Self::Residual => {
                let mut layer = |name: &str, x: &Tensor, activation| {
                    Linear::new(&mut context.scope(format_args!("head.{name}")), x.cols(), width)?
                        .apply(x, activation)
                };
                let deep = ["0", "1", "2"]
                    .into_iter()
                    .try_fold(rows.clone(), |x, name| layer(name, &x, Activation::Relu))?;
                deep.add(&layer("shortcut", rows, Activation::None)?)
            }
            Self::None => Ok(rows.clone()),
        }
    }
}

/// The mean cross-entropy of calling the `positive` logits true, plus that of calling the `negative` ones false.
pub fn discrimination(positive: &Tensor, negative: &Tensor) -> Result<Tensor> {
    positive.scale(-1.0)?.softplus()?.mean()?.add(&negative.softplus()?.mean()?)
}

/// [`discrimination`] of `a_i . b_j` for each `[i, j]`, from `a_i` with the next row of `b`.
/// If `b` has no other row, it is zero.
pub fn against_next(a: &Tensor, b: &Tensor, pairs: impl Iterator<Item = [usize; 2]>) -> Result<Tensor> {
    let own: Vec<[usize; 2]> = pairs.filter(|_| b.rows() > 1).collect();
    let next: Vec<[usize; 2]> = own.iter().map(|&[i, j]| [i, (j + 1) % b.rows()]).collect();
    discrimination(&a.pair_dots(b, &own)?, &a.pair_dots(b, &next)?)
}

/// The mean of `-ln(positive / negatives)` over the rows `anchors`, and then over `directions`.
///
/// With no anchors it is zero.
pub fn mean_log_ratio(positive: &Tensor, directions: &[Tensor], anchors: &[usize]) -> Result<Tensor> {
    let log = |scores: &Tensor| scores.gather(anchors.iter().copied())?.ln();
    log(&Tensor::join(&directions.iter().collect::<Vec<_>>())?)?.sub(&log(positive)?)?.mean()
}
