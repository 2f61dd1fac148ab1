use lemon_core::graph::{GraphBatch, Part};
use lemon_core::nn::{Context, Init, Linear, Mixture, Pool, Rows};
use lemon_core::spec::{Count, NonNegative, Temperature};
use lemon_core::tensor::{Activation, Negatives, Sparse, Tensor};
use lemon_core::{Batch, Encoding, Error, Loss, Result, Segments, Term, random, slots};
use serde::{Deserialize, Serialize};

use crate::contrast::mean_log_ratio;

/// LEMON's two local losses. Each edge `uv` is seen twice, as `linear([h_u, h_v])` with `u < v` in
/// the first view and as its own state in the second, and the two are the positive pair.
///
/// Each term is `-ln(positive / sum of negatives)`, averaged over edges and over both directions.
/// For `intra` the negatives are the other edges of the same graph, and for `inter` all edges of
/// the other graphs. An edge without negatives is left out.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct LocalContrast {
    /// The factor of the inter-local term, the paper's alpha. At 0 it is not computed.
    pub inter: NonNegative,
    /// The factor of the intra-local term, the paper's beta. At 0 it is not computed.
    pub intra: NonNegative,
    /// Lower values weigh the hardest negatives more.
    pub temperature: Temperature,
    /// Where the logarithm is taken.
    pub reduction: Reduction,
    /// Whether the map of an edge's two ends has a hidden layer.
    pub hidden: bool,
    /// Use at most this many edges of each graph, drawn anew in each step. The time of the
    /// inter-local term grows with the square of a batch's edges.
    pub edges_per_graph: Option<Count>,
    /// The graph and its line graph, by their position in the method's list.
    pub views: [usize; 2],
}

/// Where a local loss takes its logarithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reduction {
    /// For each edge, as in the paper.
    PerEdge,
    /// For each graph, after summing over its edges, as in the authors' code.
    PerGraph,
}

impl Default for LocalContrast {
    fn default() -> Self {
        Self {
            inter: NonNegative::new(1.0),
            intra: NonNegative::new(1.0),
            temperature: Temperature::new(0.1),
            reduction: Reduction::PerEdge,
            hidden: false,
            edges_per_graph: None,
            views: [0, 1],
        }
    }
}

/// The edges that both views have.
struct Pairs {
    /// The ends of each in the first view.
    ends: Vec<[usize; 2]>,
    /// Its node in the second view.
    nodes: Vec<Option<u32>>,
    graphs: Segments,
}

#[typetag::serde]
impl Loss for LocalContrast {
    fn terms(&self, context: &mut Context<'_>, batch: &Batch, encodings: &[Encoding]) -> Result<Vec<Term>> {
        let ([graph, line], [of_graph, of_line]) =
            (slots(&batch.views, self.views)?, slots(encodings, self.views)?);
        let Pairs { ends, nodes, graphs } = self.pairs(context, graph, line)?;
        let (inter, intra, temperature) = (self.inter.get(), self.intra.get(), self.temperature.get());
        if inter == 0.0 && intra == 0.0 {
            return Ok(Vec::new());
        }
        let b = of_line.states()?.map(Tensor::unit_rows)?.select(&nodes)?;
        let a = self.joined_ends(context, of_graph.states()?, &ends, b.cols())?.map(Tensor::unit_rows)?;
        let (every_a, every_b, within) = (a.dense()?, b.dense()?, Negatives::within(&graphs, temperature));
        let positive = within.score(&every_a.row_dots(&every_b)?)?;
        let mut terms = Vec::new();
        if inter > 0.0 {
            // Edges that symmetry makes equal are scored once, and counted as often as they occur.
            let ((a, side_a, places_a), (b, side_b, places_b)) =
                (a.distinct_within(&graphs)?, b.distinct_within(&graphs)?);
            let [of_a, of_b] = Negatives::across([side_a, side_b], temperature).sums(&a, &b)?;
            let sums = [of_a.gather(places_a)?, of_b.gather(places_b)?];
            let value = self.reduce(&positive, sums, &graphs, |edges| edges > 0 && edges < graphs.rows())?;
            terms.push(Term::new("inter", inter, value));
        }
        if intra > 0.0 {
            let value =
                self.reduce(&positive, within.sums(&every_a, &every_b)?, &graphs, |edges| edges > 1)?;
            terms.push(Term::new("intra", intra, value));
        }
        Ok(terms)
    }
}

impl LocalContrast {
    fn pairs(&self, context: &mut Context<'_>, graph: &GraphBatch, line: &GraphBatch) -> Result<Pairs> {
        let (members, counterparts) = (graph.graph().members(), graph.counterparts(Part::Links, line)?);
        let (mut ends, mut nodes, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
        for links in graph.segments(Part::Links).iter() {
            let mut links: Vec<usize> = links.filter(|&link| counterparts[link].is_some()).collect();
            if let Some(most) = self.edges_per_graph.filter(|most| most.get() < links.len()) {
                let mut chosen = random::choose(context.stream(), links.len(), most.get()).into_iter();
                links.retain(|_| chosen.next() == Some(true));
            }
            sizes.push(links.len());
            for link in links {
                let &[u, v] = &members[link] else {
                    return Err(Error::unsuitable("the line graph must be the second of its two `views`"));
                };
                ends.push([u as usize, v as usize]);
                nodes.push(counterparts[link]);
            }
        }
        Ok(Pairs { ends, nodes, graphs: sizes.into_iter().collect() })
    }

    /// `linear([h_u, h_v])`, computed by projecting each node once for either role.
    fn joined_ends(
        &self,
        context: &mut Context<'_>,
        states: &Rows,
        ends: &[[usize; 2]],
        width: usize,
    ) -> Result<Rows> {
        let context = &mut context.scope("endpoints");
        let (shape, init) =
            ([width, states.cols()], Init::Uniform(1.0 / (2.0 * states.cols() as f32).sqrt()));
        let (lower, upper) =
            (context.parameter("lower", shape, init)?, context.parameter("upper", shape, init)?);
        let bias = context.parameter("bias", [1, width], init)?;
        let as_lower = states.map(|states| states.linear(&lower, Some(&bias), Activation::None))?;
        let as_upper = states.map(|states| states.dots(&upper))?;
        let sums: Sparse = ends.iter().map(|&[u, v]| [(u, 1.0), (states.len() + v, 1.0)]).collect();
        let joined = Mixture::new(&sums, &[&as_lower, &as_upper])?.rows()?;
        if !self.hidden {
            return Ok(joined);
        }
        let output = Linear::new(&mut context.scope("output"), width, width)?;
        joined.map(|joined| output.apply(&joined.relu()?, Activation::None))
    }

    /// One term. `has_negatives` judges a graph by its number of edges.
    fn reduce(
        &self,
        positive: &Tensor,
        sums: [Tensor; 2],
        graphs: &Segments,
        has_negatives: impl Fn(usize) -> bool,
    ) -> Result<Tensor> {
        let counted = graphs.iter().enumerate().filter(|(_, edges)| has_negatives(edges.len()));
        if self.reduction == Reduction::PerEdge {
            return mean_log_ratio(
                positive,
                &sums,
                &counted.flat_map(|(_, edges)| edges).collect::<Vec<_>>(),
            );
        }
        // The mean has the same ratio as the sum, and cannot overflow.
        let pool = |scores: &Tensor| Pool::Mean.apply(&scores.clone().into(), graphs);
        let anchors: Vec<usize> = counted.map(|(graph, _)| graph).collect();
        mean_log_ratio(&pool(positive)?, &[pool(&sums[0])?, pool(&sums[1])?], &anchors)
    }
}
