use lemon_core::graph::{Graph, GraphBatch, Part};
use lemon_core::nn::{Context, Pool, mlp};
use lemon_core::random::Rng;
use lemon_core::spec::{NonNegative, Width};
use lemon_core::tensor::Tensor;
use lemon_core::{Draw, Encoder, Gates, Learning, Result, Term, View, slots};
use serde::{Deserialize, Serialize};

/// AD-GCL's view. A network of its own softly drops the edges that make the encoder's task hardest:
///
/// `gate_uv = sigmoid(logit(uniform) + (mlp([h_u, h_v]) + mlp([h_v, h_u])) / 2)`
///
/// It pays `penalty` times the mean share of a graph's edges that it drops.
#[derive(Serialize, Deserialize)]
pub struct LearnedGates {
    /// The network that gives `h`.
    pub encoder: Box<dyn Encoder>,
    /// The hidden width of the MLP.
    #[serde(default = "default_hidden")]
    pub hidden: Width,
    /// The price of dropping edges, the paper's lambda.
    #[serde(default = "default_penalty")]
    pub penalty: NonNegative,
}

fn default_hidden() -> Width {
    Width::new(64)
}

fn default_penalty() -> NonNegative {
    NonNegative::new(5.0)
}

#[typetag::serde]
impl View for LearnedGates {
    fn apply(&self, graph: &Graph, _: &mut Draw) -> Result<Graph> {
        Ok(graph.plain().into_owned())
    }

    fn learning(&self) -> Option<&dyn Learning> {
        Some(self)
    }
}

impl Learning for LearnedGates {
    fn gates(&self, context: &mut Context<'_>, view: &GraphBatch) -> Result<Option<Gates>> {
        let encodings = self.encoder.encode(&mut context.scope("encoder"), std::slice::from_ref(view))?;
        let [encoding] = slots(&encodings, [0])?;
        let states = encoding.states()?.dense()?;
        let [lower, upper] = [0, 1].map(|end| states.gather(view.graph().edges().map(|ends| ends[end])));
        let (lower, upper) = (lower?, upper?);
        let mut score = |ends| mlp(&mut context.scope("score"), &Tensor::join(ends)?, self.hidden.get(), 1);
        let (forward, backward) = ([&lower, &upper], [&upper, &lower]);
        let scores = score(&forward)?.blend(&score(&backward)?, 0.5)?;
        let uniform = (0..scores.rows()).map(|_| context.stream().random_range(1e-4..1.0 - 1e-4f32));
        let noise: Vec<f32> = uniform.map(|uniform| (uniform / (1.0 - uniform)).ln()).collect();
        let values = scores.add(&context.device().column(noise)?)?.sigmoid()?;
        let graphs = view.segments(Part::Links).iter().map(|edges| edges.len()).filter(|&edges| edges > 0);
        let dropped = Pool::Mean.apply(&values.scale(-1.0)?.shift(1.0)?.into(), &graphs.collect())?.mean()?;
        Ok(Some(Gates { values, penalties: vec![Term::new("dropped", self.penalty.get(), dropped)] }))
    }
}
