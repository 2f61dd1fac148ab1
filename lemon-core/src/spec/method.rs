use std::marker::PhantomData;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Count, Node, NonNegative, Positive, Rate, Whole};
use crate::tensor::Precision;
use crate::{Encoder, Loss, Result, View};

/// A way to pre-train and fine-tune a network, composed of plugins.
#[derive(Clone, Serialize, Deserialize)]
pub struct Method {
    /// The views that pre-training draws of each graph.
    pub views: Vec<Arc<dyn View>>,
    /// The network.
    pub encoder: Arc<dyn Encoder>,
    /// What pre-training minimises.
    pub losses: Vec<Arc<dyn Loss>>,
    /// How to pre-train.
    #[serde(default)]
    pub pretrain: Schedule<Pretraining>,
    /// The views that the encoder reads when it embeds, fine-tunes and predicts.
    pub inputs: Vec<Arc<dyn View>>,
    /// Which of `inputs`, by number, make up the embedding. By default all do.
    #[serde(default)]
    pub read_out: Option<Vec<usize>>,
    /// What fine-tuning minimises, and what predicts.
    pub head: Arc<dyn Loss>,
    /// How to fine-tune.
    #[serde(default)]
    pub finetune: Schedule<Finetuning>,
}

impl Method {
    /// The method in RON, with every default written out.
    pub fn to_ron(&self) -> Result<String> {
        Ok(format!("{:#}", Node::from_value(self)?))
    }
}

/// A phase of training, which sets the defaults of its [`Schedule`].
pub trait Phase: Sync {
    /// Graphs per step.
    const BATCH: usize;
    /// The encoder's dropout.
    const DROPOUT: f32;
}

/// Training without labels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pretraining;

impl Phase for Pretraining {
    const BATCH: usize = 256;
    const DROPOUT: f32 = 0.0;
}

/// Training with labels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Finetuning;

impl Phase for Finetuning {
    const BATCH: usize = 32;
    const DROPOUT: f32 = 0.5;
}

/// The settings of a training run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, bound = "")]
pub struct Schedule<P: Phase> {
    /// Passes over the data. With 0 the weights stay as they start.
    pub epochs: Whole<0, 1_000_000>,
    /// Stop after this many steps, even within an epoch.
    pub steps: Option<Count>,
    /// Graphs per step.
    pub batch: Count,
    /// Adam's learning rate.
    pub learning_rate: Positive,
    /// Decoupled weight decay.
    pub weight_decay: NonNegative,
    /// The encoder's dropout.
    pub dropout: Rate,
    /// Stop after this many epochs without a better validation score.
    pub patience: Option<Count>,
    /// Stop at the end of an epoch after this many steps without one, which suits a large set.
    pub patience_steps: Option<Count>,
    /// Judge and keep a moving average of the weights over about this many steps.
    pub averaging: Option<Count>,
    /// Train only the heads, with the encoder in evaluation mode.
    pub freeze_encoder: bool,
    /// What the matrix products of a step round their operands to.
    pub precision: Precision,
    #[serde(skip)]
    phase: PhantomData<P>,
}

impl<P: Phase> Default for Schedule<P> {
    fn default() -> Self {
        Self {
            epochs: Whole::new(100),
            steps: None,
            batch: Count::new(P::BATCH),
            learning_rate: Positive::new(1e-3),
            weight_decay: NonNegative::new(0.0),
            dropout: Rate::new(P::DROPOUT),
            patience: None,
            patience_steps: None,
            averaging: None,
            freeze_encoder: false,
            precision: Precision::F32,
            phase: PhantomData,
        }
    }
}
