use std::collections::{BTreeMap, BTreeSet};
use std::sync::Once;
use std::time::Instant;

use itertools::Itertools;

use super::checkpoint::State;
use super::learning::{Learned, VIEWS};
use super::{Epoch, Evaluate, History, Objective, Run};
use crate::data::Targets;
use crate::graph::GraphSet;
use crate::model::Model;
use crate::nn::{Context, Weights};
use crate::progress::{Progress, note};
use crate::random::{Seed, SliceRandom};
use crate::spec::{Phase, Ratio, Schedule};
use crate::tensor::{self, Precision, Tensor};
use crate::{Batch, Error, Result, Term, files};

pub struct Trainer<'a, P: Phase> {
    pub objective: Objective<'a>,
    pub schedule: &'a Schedule<P>,
    pub graphs: &'a GraphSet,
    pub targets: Option<&'a Targets>,
    /// The graphs to train on.
    pub rows: &'a [usize],
    pub run: &'a Run<'a>,
}

impl<P: Phase> Trainer<'_, P> {
    pub fn train(&self, mut model: Model, evaluate: Evaluate<'_>) -> Result<(Model, History)> {
        if self.rows.is_empty() {
            return Err(Error::unsuitable("there are no graphs to train on"));
        }
        if self.schedule.precision == Precision::Bf16 && !model.weights().device().has_bf16() {
            static ONCE: Once = Once::new();
            ONCE.call_once(|| note("bf16 needs a CPU with AVX-512 BF16, so this device trains in float32"));
        }
        let mut state = State::new(model.weights().clone());
        if let Some(path) = &self.run.checkpoint {
            state.identity = self.identity(&model)?;
            state.resume(path);
        }
        let (per_epoch, total) = (self.steps_per_epoch(), self.total_steps());
        let progress = Progress::new(&self.run.label, Some(total as u64));
        progress.resume_at(state.steps as u64);
        let (mut clock, mut saved, mut ahead) = (Instant::now(), Instant::now(), None);
        let mut order = self.order(state.steps / per_epoch);
        let mut learned = self.objective.learned(&state.weights);
        while state.steps < total && !self.out_of_patience(&state.history) {
            let (epoch, step) = (state.steps / per_epoch, state.steps % per_epoch);
            let last = step + 1 == per_epoch || state.steps + 1 == total;
            let batch = ahead.take().map_or_else(|| self.batch(&order, &learned, epoch, step), Ok)?;
            // The next batch is prepared during this step, so that a GPU need not wait for the host.
            let (losses, next) = rayon::join(
                || self.step(&mut state, &batch),
                || (!last).then(|| self.batch(&order, &learned, epoch, step + 1)).transpose(),
            );
            state.count(&losses?, batch.source.graph_count());
            self.schedule.averaging.map_or(Ok(()), |horizon| state.update_average(horizon.get()))?;
            ahead = next?;
            progress.show(describe(epoch, &state.mean_losses(), &state.history));
            progress.advance(1);
            let save_to =
                self.run.checkpoint.as_ref().filter(|_| saved.elapsed() >= self.run.checkpoint_interval);
            if save_to.is_some() || state.steps == total {
                self.check_weights(&state.weights, state.steps - 1)?;
            }
            if state.steps == per_epoch
                && self.targets.is_none()
                && state.mean_losses().values().all(|&loss| loss == 0.0)
            {
                let causes =
                    "a batch may be too small to hold negatives, or the graphs too small for the views";
                return Err(Error::unsuitable(format!(
                    "every loss was zero for a whole epoch, so nothing is learnt; {causes}"
                )));
            }
            if last && state.steps < total {
                let trial = |weights: &Weights, learned: &Learned, share| {
                    progress.show(format!("epoch {}, adapting the views", epoch + 1));
                    self.trial(weights, learned, share, epoch)
                };
                self.objective.adapt(&mut state.weights, trial)?;
                learned = self.objective.learned(&state.weights);
            }
            if last {
                model.set_weights(state.model_weights().clone());
                state.close_epoch(Epoch { losses: state.mean_losses(), evaluation: evaluate(&model)? });
                order = self.order(epoch + 1);
            }
            state.history.seconds += std::mem::replace(&mut clock, Instant::now()).elapsed().as_secs_f64();
            if let Some(path) = save_to {
                state.save(path)?;
                saved = Instant::now();
            }
            self.run.after_step.map_or(Ok(()), |after_step| after_step())?;
        }
        model.set_weights(state.best.as_ref().unwrap_or(state.model_weights()).clone());
        Ok((model, state.history))
    }

    /// One update of the views' own networks, if there are any, and one of all else.
    /// Returns the value of each term, and the `total` of the second update.
    fn step(&self, state: &mut State, batch: &Batch) -> Result<Vec<(String, f32)>> {
        let (frozen, mut losses) = (self.schedule.freeze_encoder, Vec::new());
        if self.objective.views().iter().any(|view| view.learning().is_some()) {
            let terms = |context: &mut Context<'_>| self.objective.adversary_terms(context, batch);
            losses = self.descend(state, "adversary", |name| name.starts_with(VIEWS), terms)?;
            losses.retain(|(name, _)| name != "total");
        }
        let trains = |name: &str| !(name.starts_with(VIEWS) || frozen && name.starts_with("encoder."));
        losses.extend(
            self.descend(state, "step", trains, |context| self.objective.terms(context, batch, frozen))?,
        );
        Ok(losses)
    }

    /// Moves the parameters that `trains` accepts against the gradient of the sum of `terms`.
    fn descend(
        &self,
        state: &mut State,
        phase: &str,
        trains: impl Fn(&str) -> bool,
        terms: impl FnOnce(&mut Context<'_>) -> Result<Vec<Term>>,
    ) -> Result<Vec<(String, f32)>> {
        let (schedule, seed) = (self.schedule, Seed::new(self.run.seed).named(phase).at(state.steps));
        let (mut values, mut trained) = (Vec::new(), BTreeSet::new());
        let gradients = tensor::gradients_at(schedule.precision, || {
            let (terms, used) = Context::train(&mut state.weights, seed, schedule.dropout.get(), terms)?;
            let total = total(&terms, &state.weights)?;
            values.extend(terms.into_iter().map(|term| (term.name, term.value)));
            values.push(("total".to_owned(), total.clone()));
            trained = used;
            trained.retain(|name| trains(name));
            Ok((total, trained.iter().filter_map(|name| state.weights.get(name).cloned()).collect()))
        })?;
        // The only values that leave the device in a step, in one transfer.
        let numbers = Tensor::join(&values.iter().map(|(_, value)| value).collect_vec())?.to_vec();
        let losses = values.into_iter().map(|(name, _)| name).zip(numbers).collect_vec();
        if let Some((name, _)) = losses.iter().find(|(_, value)| !value.is_finite()) {
            return Err(self.not_finite(format!("the loss term `{name}`"), state.steps));
        }
        let rates = [schedule.learning_rate.get(), schedule.weight_decay.get()];
        for (name, gradient) in trained.into_iter().zip(gradients) {
            state.adam.step(&mut state.weights, name, &gradient, rates)?;
        }
        Ok(losses)
    }

    /// The mean loss on a `share` of an epoch's batches, if the views had `learned` this. It changes nothing.
    fn trial(&self, weights: &Weights, learned: &Learned, share: Ratio, epoch: usize) -> Result<f32> {
        let (order, steps) =
            (self.order(epoch), share.of(self.total_steps().min(self.steps_per_epoch())).max(1));
        let loss = |step: usize| {
            let (batch, mut weights) = (self.batch(&order, learned, epoch, step)?, weights.clone());
            let seed = Seed::new(self.run.seed).named("trial").at(epoch).at(step);
            let (terms, _) = Context::train(&mut weights, seed, self.schedule.dropout.get(), |context| {
                self.objective.terms(context, &batch, self.schedule.freeze_encoder)
            })?;
            total(&terms, &weights)?.scalar()
        };
        Ok(tensor::without_gradients(|| (0..steps).map(loss).sum::<Result<f32>>())? / steps as f32)
    }

    fn batch(&self, order: &[usize], learned: &Learned, epoch: usize, step: usize) -> Result<Batch> {
        let size = self.schedule.batch.get();
        let rows = &order[step * size..order.len().min((step + 1) * size)];
        let seed = Seed::new(self.run.seed).named("views").at(epoch);
        let (graphs, seeds): (Vec<_>, Vec<_>) =
            rows.iter().map(|&row| (self.graphs.get(row), seed.at(row))).unzip();
        self.objective.batch_after(
            learned,
            &graphs,
            &seeds,
            self.targets.map(|targets| targets.select(rows.iter().copied())),
        )
    }

    fn order(&self, epoch: usize) -> Vec<usize> {
        let mut order = self.rows.to_vec();
        order.shuffle(&mut Seed::new(self.run.seed).named("order").at(epoch).stream());
        order
    }

    fn steps_per_epoch(&self) -> usize {
        self.rows.len().div_ceil(self.schedule.batch.get())
    }

    fn total_steps(&self) -> usize {
        let all = self.steps_per_epoch() * self.schedule.epochs.get();
        self.schedule.steps.map_or(all, |steps| all.min(steps.get()))
    }

    fn out_of_patience(&self, history: &History) -> bool {
        let waited = history.best_epoch.map_or(0, |best| history.epochs.len() - best - 1);
        self.schedule.patience.is_some_and(|epochs| waited >= epochs.get())
            || self
                .schedule
                .patience_steps
                .is_some_and(|steps| waited * self.steps_per_epoch() >= steps.get())
    }

    /// The last update is followed by no loss that would show it went wrong.
    fn check_weights(&self, weights: &Weights, step: usize) -> Result<()> {
        match weights.iter().find(|(_, tensor)| tensor.to_vec().iter().any(|value| !value.is_finite())) {
            Some((name, _)) => Err(self.not_finite(format!("the weight `{name}`"), step)),
            None => Ok(()),
        }
    }

    fn not_finite(&self, what: String, step: usize) -> Error {
        Error::NotFinite {
            what,
            epoch: step / self.steps_per_epoch() + 1,
            step: step % self.steps_per_epoch() + 1,
        }
    }

    /// All that the run depends on, so that it never resumes from another run's checkpoint.
    fn identity(&self, model: &Model) -> Result<String> {
        let labels =
            self.targets.iter().flat_map(|targets| (0..targets.len()).flat_map(|row| targets.row(row)));
        let labels =
            labels.flat_map(|label| [f32::from(label.exact().is_some()), label.number().unwrap_or(f32::NAN)]);
        let parts = [
            files::fingerprint(&model.to_bytes()?),
            self.graphs.fingerprint(),
            files::fingerprint(bytemuck::cast_slice(&labels.collect_vec())),
            files::fingerprint(bytemuck::cast_slice(self.rows)),
            self.run.seed.to_string(),
        ];
        Ok(parts.join(" "))
    }
}

fn total(terms: &[Term], weights: &Weights) -> Result<Tensor> {
    terms
        .iter()
        .try_fold(weights.device().zeros([1, 1])?, |total, term| total.add(&term.value.scale(term.weight)?))
}

fn describe(epoch: usize, losses: &BTreeMap<String, f64>, history: &History) -> String {
    let terms =
        losses.iter().filter(|(name, _)| *name != "total").map(|(name, value)| format!("{name} {value:.3}"));
    let best = history.best_epoch.map(|best| format!("best epoch {}", best + 1));
    [format!("epoch {}", epoch + 1)].into_iter().chain(terms).chain(best).join(", ")
}
