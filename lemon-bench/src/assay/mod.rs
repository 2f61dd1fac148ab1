//! From a file of measurements to a model that says how far to trust it, and from there to predictions.

mod columns;
mod destination;
mod explain;
mod interval;
mod plan;
mod report;
mod screen;
mod similarity;
mod summary;

use itertools::Itertools;
use lemon_core::chem::{Bits, Molecule, Morgan};
use lemon_core::data::{Dataset, Targets};
use lemon_core::model::{Ensemble, Model};
use lemon_core::random::Seed;
use lemon_core::train::{History, Run};
use lemon_core::{Error, Matrix, Result};
use rayon::prelude::*;

pub use self::destination::Destination;
pub use self::explain::Explanation;
pub use self::plan::{Holdout, Plan};
pub use self::screen::screen;
use crate::fit;
use crate::probe::forest::{self, Counts, RandomForest};
use crate::split::Split;

/// The schedule for someone's own data, as a setting of a method. The presets keep their papers'.
///
/// It was chosen on validation scores, by `results/recipes.ron`.
pub const SCHEDULE: &str = "finetune=(epochs: 100, learning_rate: 0.0002, dropout: 0.0, \
                            averaging: Some(100), patience: Some(20), patience_steps: Some(5000))";

/// A finished fine-tuning: the model, and how it did on held-out rows.
pub struct Study<'a> {
    /// The networks of every round, calibrated on all validation rows.
    pub model: Ensemble,
    data: &'a Dataset,
    targets: &'a Targets,
    plan: &'a Plan,
    rounds: Vec<Round>,
}

/// The networks that were trained on one split.
struct Round {
    split: Split,
    histories: Vec<History>,
    /// From this round's validation rows alone, so that its test rows have no say in them.
    margins: Vec<Option<f32>>,
    valid: HeldOut,
    test: HeldOut,
}

/// Rows that a model did not train on, and what was predicted for them.
struct HeldOut {
    rows: Vec<usize>,
    network: Matrix,
    forest: Option<Matrix>,
    /// To the nearest training molecule. Empty for other graphs.
    similarity: Vec<f32>,
}

impl<'a> Study<'a> {
    /// Trains and scores as `plan` says. Data that could not be scored is refused before any training.
    ///
    /// `start` gives the network to begin with for a seed, and `earlier` is the file that it comes
    /// from, if any. With a `destination`, progress is saved there, so that the same call resumes.
    pub fn run(
        data: &'a Dataset,
        plan: &'a Plan,
        start: impl Fn(u64) -> Result<Model>,
        earlier: Option<&Ensemble>,
        destination: Option<&Destination>,
    ) -> Result<Self> {
        let targets = data.targets.as_ref().ok_or_else(|| Error::data(&data.name, "it has no labels"))?;
        let (splits, bits) = (plan.splits(data, targets, earlier)?, bits(data)?);
        let has_forest = plan.forest && !bits.is_empty();
        let counts = has_forest.then(|| forest::fingerprints(Morgan::default(), &data.smiles)).transpose()?;
        let (mut networks, mut rounds) = (Vec::new(), Vec::new());
        for split in splits {
            let forest =
                counts.as_ref().map(|counts| baseline(counts, targets, &split, plan.seed)).transpose()?;
            let train = |index: usize| {
                let label = match plan.networks() {
                    1 => "fine-tuning".to_owned(),
                    all => format!("fine-tuning {} of {all}", index + 1),
                };
                let checkpoint = destination.map(|destination| destination.checkpoint(index));
                let run = Run { checkpoint, ..Run::new(label, plan.seed.wrapping_add(index as u64)) };
                fit::on_split(start(run.seed)?, data, &split, &run, false)
            };
            let trained = (networks.len()..).take(plan.ensemble.get()).map(train);
            let (members, histories): (Vec<_>, Vec<_>) = trained.process_results(|each| each.unzip())?;
            let (ensemble, known) = (Ensemble::new(members)?, pick(&bits, &split.train));
            let held_out = |rows: &[usize], forest| {
                let network = ensemble.predict(rows.iter().map(|&row| data.graphs.get(row)))?;
                let similarity = similarity::nearest(&pick(&bits, rows), &known);
                Ok::<_, Error>(HeldOut { rows: rows.to_vec(), network, forest, similarity })
            };
            let (on_valid, on_test) = forest.unzip();
            let (valid, test) = (held_out(&split.valid, on_valid)?, held_out(&split.test, on_test)?);
            networks.extend_from_slice(ensemble.networks());
            rounds.push(Round { margins: interval::margins(targets, &valid), split, histories, valid, test });
        }
        let mut study = Self { model: Ensemble::new(networks)?, data, targets, plan, rounds };
        let trained =
            study.rounds.iter().flat_map(|round| round.split.train.iter().copied()).unique().collect_vec();
        study.model.margins = interval::margins(targets, &study.valid());
        study.model.fingerprints = pick(&bits, &trained).into_iter().unique().collect();
        if !bits.is_empty() {
            let before = earlier.iter().flat_map(|earlier| earlier.learnt.iter().copied());
            study.model.learnt = before.chain(pick(&data.identities(), &trained)).unique().collect();
        }
        Ok(study)
    }

    /// The validation rows of all rounds.
    fn valid(&self) -> HeldOut {
        HeldOut::pooled(self.rounds.iter().map(|round| &round.valid))
    }

    /// The test rows of all rounds, each predicted by its own round.
    fn test(&self) -> HeldOut {
        HeldOut::pooled(self.rounds.iter().map(|round| &round.test))
    }
}

impl HeldOut {
    fn pooled<'a>(parts: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let rows = parts.clone().flat_map(|part| part.rows.iter().copied()).collect_vec();
        let stack = |each: Vec<&Matrix>| {
            let values = each.iter().flat_map(|matrix| matrix.values()).copied().collect();
            Matrix::new(rows.len(), each[0].cols(), values)
        };
        Self {
            network: stack(parts.clone().map(|part| &part.network).collect()),
            forest: parts.clone().map(|part| part.forest.as_ref()).collect::<Option<_>>().map(stack),
            similarity: parts.flat_map(|part| part.similarity.iter().copied()).collect(),
            rows,
        }
    }

    /// Each model's name and predictions, the network first.
    fn models(&self) -> impl Iterator<Item = (&'static str, &Matrix)> {
        [("network", &self.network)]
            .into_iter()
            .chain(self.forest.iter().map(|forest| ("random forest", forest)))
    }
}

/// The forest's predictions for the validation rows and for the test rows.
fn baseline(counts: &Counts, targets: &Targets, split: &Split, seed: u64) -> Result<(Matrix, Matrix)> {
    let query = [&split.valid[..], &split.test].concat();
    let both = RandomForest::default().fit_predict(counts, targets, &split.train, &query, Seed::new(seed))?;
    let places = (0..query.len()).collect_vec();
    let (valid, test) = places.split_at(split.valid.len());
    Ok((both.select(valid), both.select(test)))
}

/// A fingerprint for each molecule. Other graphs have none.
fn bits(data: &Dataset) -> Result<Vec<Bits>> {
    let Some(features) = data.scheme.molecule_features() else { return Ok(Vec::new()) };
    let bits = |smiles: &String| {
        Ok(Molecule::parse(smiles, features).map_err(|reason| Error::data(smiles, reason))?.bits())
    };
    data.smiles.par_iter().map(bits).collect()
}

/// The items at `rows`, or none if there are no items.
fn pick<T: Copy>(items: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().filter_map(|&row| items.get(row).copied()).collect()
}
