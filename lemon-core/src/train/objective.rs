use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use rayon::prelude::*;

use super::learning::Learned;
use crate::data::{Targets, Task};
use crate::graph::{Graph, GraphBatch, Part};
use crate::nn::Context;
use crate::random::Seed;
use crate::spec::Method;
use crate::tensor::{Tensor, without_gradients};
use crate::{Batch, Draw, Encoding, Error, Loss, Result, Term, View};

/// One phase of a method: from graphs to views, encodings and loss terms.
///
/// Plugins are called only through it, so it checks what they return and names them in errors.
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

    pub(super) fn views(&self) -> &'a [Arc<dyn View>] {
        if self.supervised { &self.method.inputs } else { &self.method.views }
    }

    /// Draws the views of `sources`, each from its own seed, and collates them.
    pub fn batch(&self, sources: &[Graph], seeds: &[Seed], targets: Option<Targets>) -> Result<Batch> {
        self.batch_after(&Learned::new(), sources, seeds, targets)
    }

    /// Like [`batch`](Self::batch), for views that have learned something.
    pub(super) fn batch_after(
        &self,
        learned: &Learned,
        sources: &[Graph],
        seeds: &[Seed],
        targets: Option<Targets>,
    ) -> Result<Batch> {
        let collate = |slot: usize, view: &dyn View| {
            if self.supervised && view.learning().is_some() {
                return Err(Error::unsuitable(
                    "it learns during pre-training, so it can only be one of the `views`",
                ));
            }
            let draw = |(source, &seed): (&Graph, &Seed)| {
                let mut draw = Draw::new(seed, slot);
                draw.learned = learned.get(slot).cloned().flatten();
                Ok((view_of(view, source, &mut draw)?, draw.choice))
            };
            let drawn: Result<(Vec<_>, Vec<_>)> =
                sources.par_iter().zip(seeds).with_min_len(64).map(draw).collect();
            let (graphs, choices) = drawn?;
            let mut batch = GraphBatch::of_views(&graphs, sources)?;
            batch.choices = choices;
            Ok(batch)
        };
        let field = if self.supervised { "inputs" } else { "views" };
        let views = self.views().iter().enumerate().map(|(slot, view)| {
            call(format!("{field}.{slot}"), view.typetag_name(), || collate(slot, &**view))
        });
        Ok(Batch { views: views.collect::<Result<_>>()?, source: GraphBatch::new(sources)?, targets })
    }

    /// The encodings that the losses see.
    pub fn encode(&self, context: &mut Context<'_>, batch: &Batch) -> Result<Vec<Encoding>> {
        let encoder = &self.method.encoder;
        let fits = |(encoding, view): (&Encoding, &GraphBatch)| {
            encoding.readout.rows() == view.graph_count()
                && encoding.layers.iter().all(|states| states.len() == view.segments(Part::Nodes).rows())
        };
        let encodings = without_panic(|| encoder.encode(&mut context.scope("encoder"), &batch.views))
            .and_then(|encodings| {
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
        let gated = without_gradients(|| self.gated(&mut context.evaluating(), batch))?;
        let batch = gated.as_ref().map_or(batch, |(batch, _)| batch);
        let encodings = match frozen {
            true => without_gradients(|| self.encode(&mut context.evaluating(), batch))?,
            false => self.encode(context, batch)?,
        };
        self.loss_terms(context, batch, &encodings)
    }

    pub(super) fn loss_terms(
        &self,
        context: &mut Context<'_>,
        batch: &Batch,
        encodings: &[Encoding],
    ) -> Result<Vec<Term>> {
        let mut terms = Vec::new();
        for (path, scope, loss) in self.losses() {
            call(path, loss.typetag_name(), || {
                append_terms(&mut terms, loss.terms(&mut context.scope(scope), batch, encodings)?)
            })?;
        }
        Ok(terms)
    }

    /// The head's predictions, with regression targets still standardised.
    pub fn predict(&self, context: &mut Context<'_>, batch: &Batch, tasks: &[Task]) -> Result<Tensor> {
        let (head, encodings) = (&self.method.head, self.encode(context, batch)?);
        let shape = [batch.source.graph_count(), tasks.iter().map(|task| task.kind.outputs()).sum()];
        let predictions = without_panic(|| head.predict(&mut context.scope("head"), tasks, &encodings))
            .and_then(|predictions| {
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

/// One view of `source`. A broken graph or a panic is an error.
pub fn view_of(view: &dyn View, source: &Graph, draw: &mut Draw) -> Result<Graph> {
    let graph = without_panic(|| view.apply(source, draw))?;
    graph.check_view_of(source).map(|()| graph)
}

/// Adds a plugin's terms to `terms`, under names that are not taken.
pub(super) fn append_terms(terms: &mut Vec<Term>, more: Vec<Term>) -> Result<()> {
    for mut term in more {
        if term.value.shape() != [1, 1] {
            return Err(Error::unsuitable("each of its terms must be 1 x 1"));
        }
        while term.name == "total" || terms.iter().any(|other| other.name == term.name) {
            term.name.push('\'');
        }
        terms.push(term);
    }
    Ok(())
}

/// Runs a plugin's code, and names the plugin if it fails or panics.
pub(super) fn call<T>(path: String, name: &str, body: impl FnOnce() -> Result<T>) -> Result<T> {
    without_panic(body).map_err(blame(path, name))
}

fn without_panic<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Error::unsuitable(format!("it panicked: {}", message.unwrap_or("no message"))))
    })
}

fn blame(path: String, name: &str) -> impl FnOnce(Error) -> Error {
    move |error| match error {
        Error::Device(_) | Error::Plugin { .. } => error,
        error => Error::Plugin { path, name: name.to_owned(), source: Box::new(error) },
    }
}
