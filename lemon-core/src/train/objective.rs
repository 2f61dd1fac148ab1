use std::sync::Arc;

use rayon::prelude::*;

use crate::data::{Targets, Task};
use crate::graph::{Graph, GraphBatch, Part};
use crate::nn::Context;
use crate::random::Seed;
use crate::spec::Method;
use crate::tensor::{Tensor, without_gradients};
use crate::{Batch, Draw, Encoding, Error, Loss, Result, Term, View};

/// One phase of a method: from graphs to views, encodings and loss terms.
///
/// This is the only place that calls plugins, so it checks what they return and names them in errors.
#[derive(Clone, Copy)]
pub struct Objective<'a> {
    method: &'a Method,
    supervised: bool,
}

impl<'a> Objective<'a> {
    /// The method's `views` and `losses`.
    pub fn pretraining(method: &'a Method) -> Self {
        Self { method, supervised: false }
    }

    /// The method's `inputs` and `head`.
    pub fn finetuning(method: &'a Method) -> Self {
        Self { method, supervised: true }
    }

    /// Draws the views of `sources`, each from its own seed, and collates them.
    pub fn batch(&self, sources: &[Graph], seeds: &[Seed], targets: Option<Targets>) -> Result<Batch> {
        let (field, views) =
            if self.supervised { ("inputs", &self.method.inputs) } else { ("views", &self.method.views) };
        let collate = |(slot, view): (usize, &Arc<dyn View>)| {
            let draw = |(source, &seed): (&Graph, &Seed)| {
                let graph = view.apply(source, &mut Draw::new(seed, slot))?;
                graph.check_view_of(source).map(|()| graph)
            };
            let graphs: Result<Vec<Graph>> =
                sources.par_iter().zip(seeds).with_min_len(64).map(draw).collect();
            let batch = graphs.and_then(|graphs| GraphBatch::of_views(&graphs, sources));
            batch.map_err(blame(format!("{field}.{slot}"), view.typetag_name()))
        };
        let views = views.iter().enumerate().map(collate).collect::<Result<_>>()?;
        Ok(Batch { source: GraphBatch::new(sources)?, views, targets })
    }

    /// The encodings that the losses see.
    pub fn encode(&self, context: &mut Context<'_>, batch: &Batch) -> Result<Vec<Encoding>> {
        let encoder = &self.method.encoder;
        let fits = |(encoding, view): (&Encoding, &GraphBatch)| {
            encoding.readout.rows() == view.graph_count()
                && encoding.layers.iter().all(|states| states.len() == view.segments(Part::Nodes).rows())
        };
        let encodings = encoder.encode(&mut context.scope("encoder"), &batch.views).and_then(|encodings| {
            let complete =
                encodings.len() == batch.views.len() && encodings.iter().zip(&batch.views).all(fits);
            let rule = "it must give each view a state per node and a readout per graph";
            complete.then_some(encodings).ok_or_else(|| Error::unsuitable(rule))
        });
        let encodings = encodings.map_err(blame("encoder".into(), encoder.typetag_name()))?;
        if !self.supervised {
            return Ok(encodings);
        }
        let all: Vec<usize> = (0..encodings.len()).collect();
        let slots = self.method.read_out.as_ref().unwrap_or(&all);
        let chosen: Option<Vec<_>> = slots.iter().map(|&slot| encodings.get(slot).cloned()).collect();
        chosen.filter(|chosen| !chosen.is_empty()).ok_or_else(|| {
            let error =
                Error::unsuitable(format!("choose one or more of the {} inputs, counting from 0", all.len()));
            blame("read_out".into(), "read_out")(error)
        })
    }

    /// The terms of every loss. With `frozen`, the encoder evaluates and gets no gradient.
    pub fn terms(&self, context: &mut Context<'_>, batch: &Batch, frozen: bool) -> Result<Vec<Term>> {
        let encodings = match frozen {
            true => without_gradients(|| self.encode(&mut context.evaluating(), batch))?,
            false => self.encode(context, batch)?,
        };
        let mut terms: Vec<Term> = Vec::new();
        for (path, scope, loss) in self.losses() {
            let own = loss.terms(&mut context.scope(scope), batch, &encodings).and_then(|terms| {
                let scalars = terms.iter().all(|term| term.value.shape() == [1, 1]);
                scalars.then_some(terms).ok_or_else(|| Error::unsuitable("each of its terms must be 1 x 1"))
            });
            for mut term in own.map_err(blame(path, loss.typetag_name()))? {
                while term.name == "total" || terms.iter().any(|other| other.name == term.name) {
                    term.name.push('\'');
                }
                terms.push(term);
            }
        }
        Ok(terms)
    }

    /// The head's predictions, with regression targets still standardised.
    pub fn predict(&self, context: &mut Context<'_>, batch: &Batch, tasks: &[Task]) -> Result<Tensor> {
        let (head, encodings) = (&self.method.head, self.encode(context, batch)?);
        let shape = [batch.source.graph_count(), tasks.iter().map(|task| task.kind.outputs()).sum()];
        let predictions =
            head.predict(&mut context.scope("head"), tasks, &encodings).and_then(|predictions| {
                let error = Error::unsuitable(format!("its predictions must have the shape {shape:?}"));
                (predictions.shape() == shape).then_some(predictions).ok_or(error)
            });
        predictions.map_err(blame("head".into(), head.typetag_name()))
    }

    /// Each loss with its place in the spec and the scope of its weights. Scopes go by name, so
    /// that taking one loss out leaves the others' heads as they were.
    fn losses(&self) -> Vec<(String, String, &'a dyn Loss)> {
        if self.supervised {
            return vec![("head".into(), "head".into(), &*self.method.head)];
        }
        let losses = &self.method.losses;
        let place = |(index, loss): (usize, &'a Arc<dyn Loss>)| {
            let name = loss.typetag_name();
            let earlier = losses[..index].iter().filter(|other| other.typetag_name() == name).count();
            (format!("losses.{index}"), format!("losses.{name}.{earlier}"), &**loss)
        };
        losses.iter().enumerate().map(place).collect()
    }
}

fn blame(path: String, name: &str) -> impl FnOnce(Error) -> Error {
    move |error| match error {
        Error::Device(_) => error,
        error => Error::Plugin { path, name: name.to_owned(), source: Box::new(error) },
    }
}
