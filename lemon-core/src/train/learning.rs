//! The trainer's part in views that [learn](crate::Learning).

use std::sync::Arc;

use super::Objective;
use super::objective::call;
use crate::nn::{Context, Weights};
use crate::spec::Ratio;
use crate::{Batch, Learning, Result, Term};

/// The weights of views have names that start so.
pub const VIEWS: &str = "views.";

/// For each slot of a method, the numbers that its view has learned. The host's copy of a buffer.
pub type Learned = Vec<Option<Arc<[f32]>>>;

struct Learner<'a> {
    slot: usize,
    /// The first slot with an equal view, under whose name their state is kept.
    leader: usize,
    name: &'static str,
    learning: &'a dyn Learning,
}

impl Learner<'_> {
    fn path(&self) -> String {
        format!("{VIEWS}{}", self.leader)
    }

    fn buffer(&self) -> String {
        format!("{}.learned", self.path())
    }
}

impl<'a> Objective<'a> {
    /// Reads what the views have learned from `weights`.
    pub(super) fn learned(&self, weights: &Weights) -> Learned {
        let mut learned = vec![None; self.views().len()];
        for learner in self.learners() {
            learned[learner.slot] = weights.get(&learner.buffer()).map(|buffer| buffer.to_vec().into());
        }
        learned
    }

    /// Lets each view revise its numbers. `trial` estimates the loss under any that it wants to try.
    pub(super) fn adapt(
        &self,
        weights: &mut Weights,
        trial: impl Fn(&Weights, &Learned, Ratio) -> Result<f32>,
    ) -> Result<()> {
        let learners = self.learners();
        for learner in learners.iter().filter(|learner| learner.slot == learner.leader) {
            let learned = self.learned(weights);
            let try_out = |numbers: &[f32], share| {
                let mut learned = learned.clone();
                for equal in learners.iter().filter(|other| other.leader == learner.slot) {
                    learned[equal.slot] = Some(numbers.into());
                }
                trial(weights, &learned, share)
            };
            let own = learned[learner.slot].as_deref().unwrap_or_default();
            let revised = call(learner.path(), learner.name, || learner.learning.after_epoch(own, &try_out))?;
            if revised != own {
                weights.set(learner.buffer(), weights.device().column(revised)?);
            }
        }
        Ok(())
    }

    /// The batch with its views' gates, and their penalties. `None` if no view has gates.
    pub(super) fn gated(
        &self,
        context: &mut Context<'_>,
        batch: &Batch,
    ) -> Result<Option<(Batch, Vec<Term>)>> {
        let mut gated = None;
        for learner in self.learners() {
            call(learner.path(), learner.name, || {
                let view = &batch.views[learner.slot];
                if let Some(gates) = learner.learning.gates(&mut context.scope(learner.path()), view)? {
                    let (batch, penalties) = gated.get_or_insert_with(|| (batch.clone(), Vec::new()));
                    batch.views[learner.slot] = view.clone().with_gates(gates.values)?;
                    super::objective::append_terms(penalties, gates.penalties)?;
                }
                Ok(())
            })?;
        }
        Ok(gated)
    }

    /// What the views' own networks minimise: their penalties, less the losses of the encoder as it
    /// evaluates. It is empty if there are no such networks.
    pub fn adversary_terms(&self, context: &mut Context<'_>, batch: &Batch) -> Result<Vec<Term>> {
        let Some((batch, mut terms)) = self.gated(context, batch)? else { return Ok(Vec::new()) };
        let context = &mut context.evaluating();
        let encodings = self.encode(context, &batch)?;
        let against = |term: Term| Term::new(format!("{} (adversary)", term.name), -term.weight, term.value);
        terms.extend(self.loss_terms(context, &batch, &encodings)?.into_iter().map(against));
        Ok(terms)
    }

    fn learners(&self) -> Vec<Learner<'a>> {
        let views = self.views();
        let settings = |slot: usize| serde_json::to_string(&views[slot]).ok();
        let learner = |slot: usize| {
            let (learning, own) = (views[slot].learning()?, settings(slot));
            let leader = (0..slot).find(|&other| own.is_some() && settings(other) == own).unwrap_or(slot);
            Some(Learner { slot, leader, name: views[slot].typetag_name(), learning })
        };
        (0..views.len()).filter_map(learner).collect()
    }
}
