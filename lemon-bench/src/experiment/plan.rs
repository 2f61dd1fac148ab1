//! From an experiment to its cells and the jobs that they need.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use itertools::{Itertools, chain};
use lemon_core::data::FeatureScheme;
use lemon_core::progress::note;
use lemon_core::spec::Node;
use lemon_core::{Error, Result};
use rayon::prelude::*;

use super::contender::{Contender, Entry, Kind, Resolved};
use super::data::{Data, Listing, Shelf};
use super::grid::{Grid, Point};
use super::job::{Inputs, Job, Work};
use super::layers::{Change, Experiment};
use super::spec::{Conditions, entries, one_or_more, seeds};
use crate::catalog::Catalog;
use crate::protocol::Protocol;
use crate::results::Cell;

const MAX_CELLS: usize = 200_000;

/// The axes that touch a method, each with its value.
type Axes = Vec<(String, String)>;

/// Every cell of an experiment, and each job that they need, once.
pub struct Plan {
    /// By key. A pre-training stands before all that depends on it.
    pub(super) jobs: IndexMap<String, Job>,
    pub(super) cells: Vec<PlannedCell>,
    pub(super) best_of: Vec<String>,
}

/// A cell with the keys of its jobs.
pub(super) struct PlannedCell {
    pub cell: Cell,
    pub pretraining: Option<String>,
    pub evaluation: Option<String>,
}

impl PlannedCell {
    /// The key of the job that gives its result.
    pub fn last_job(&self) -> Option<&String> {
        self.evaluation.as_ref().or(self.pretraining.as_ref())
    }
}

struct Planner {
    plan: Plan,
    shelf: Shelf,
    /// What the user should hear of, each once.
    notes: IndexSet<String>,
    /// Each different method, by its text.
    contenders: IndexMap<String, Arc<Contender>>,
    /// An axis that does not touch a method would list its cells more than once.
    seen: HashSet<(String, Axes, String, u64)>,
    /// The settings of single methods and data sets, which must match like any other.
    own_changes: Vec<Change>,
}

impl Plan {
    /// Checks the whole experiment, with a dry run of each method, and finds its data.
    ///
    /// Without `download`, a published set that is missing stays so, and its jobs cannot run.
    pub fn new(experiment: &Experiment, catalog: &Catalog, download: bool) -> Result<Self> {
        let grid = Grid::of(experiment)?;
        let mut planner = Planner {
            plan: Self { jobs: IndexMap::new(), cells: Vec::new(), best_of: grid.best_of.clone() },
            shelf: Shelf::new(catalog, download),
            notes: IndexSet::new(),
            contenders: IndexMap::new(),
            seen: HashSet::new(),
            own_changes: Vec::new(),
        };
        grid.points(experiment).try_for_each(|point| planner.add_point(&point?))?;
        chain!(&experiment.shared, &planner.own_changes, &experiment.overrides)
            .try_for_each(Change::check)?;
        grid.check()?;
        let contenders = planner.contenders.into_values().collect_vec();
        let dry_runs: Vec<_> = contenders.par_iter().map(|contender| contender.dry_run()).collect();
        dry_runs.into_iter().collect::<Result<()>>()?;
        let mut plan = planner.plan;
        let methods: IndexSet<String> =
            plan.cells.iter().map(|planned| planned.cell.method.clone()).collect();
        plan.cells.sort_by_key(|planned| methods.get_index_of(&planned.cell.method));
        chain!(planner.notes, plan.twins(), plan.unlike_schedules())
            .for_each(|text| note(format_args!("note: {text}")));
        Ok(plan)
    }
}

impl Planner {
    fn add_point(&mut self, point: &Point) -> Result<()> {
        let tree = &point.experiment.tree;
        let conditions = Arc::new(Conditions::of(tree)?);
        if let Some(node) =
            tree.get("best_of").filter(|_| !self.plan.best_of.is_empty() && !conditions.protocol.validates())
        {
            return Err(node.error(
                "there are no validation scores to choose on; `SemiSupervised(validation: 0.2)` has some",
            ));
        }
        let (listings, entries) = (listings(tree)?, methods(&point.experiment)?);
        let corpus = tree.get("corpus").filter(|node| node.name() != Some("None"));
        if let Some(node) = corpus.filter(|_| matches!(conditions.protocol, Protocol::Pretrain)) {
            return Err(node.error("this protocol pre-trains on `datasets`; leave `corpus` out"));
        }
        let corpus = corpus.map(|node| Listing::read(node, tree.get("read"))).transpose()?;
        for entry in &entries {
            let plain = entry.resolve(&point.experiment, &[])?;
            for listing in &listings {
                let own = (!listing.own.is_empty()).then(|| entry.resolve(&point.experiment, &listing.own));
                let own = own.transpose()?;
                let Resolved { contender, idle_axes, notes } = own.as_ref().unwrap_or(&plain);
                self.notes.extend(notes.iter().cloned());
                let mut axes: Axes = point.values.clone().into_iter().collect();
                axes.retain(|(axis, _)| !idle_axes.contains(axis));
                suits(contender, &conditions.protocol, corpus.is_some(), tree)?;
                self.contenders.entry(contender.resolved.to_string()).or_insert_with(|| contender.clone());
                let (data, corpus) = self.data(&conditions, contender, listing, corpus.as_ref())?;
                for (index, seed) in
                    seeds(listing.seeds.as_ref().or(tree.get("seeds")))?.into_iter().enumerate()
                {
                    if self.seen.insert((entry.name.clone(), axes.clone(), listing.name.clone(), seed)) {
                        let cell = Cell::new(conditions.protocol.kind(), &entry.name, &listing.name, seed);
                        let (conditions, contender, data) =
                            (conditions.clone(), contender.clone(), data.clone());
                        let cell = Cell { axes: axes.iter().cloned().collect(), ..cell };
                        self.add_cell(
                            cell,
                            Inputs { conditions, contender, data, seed },
                            corpus.as_ref(),
                            index == 0,
                        );
                    }
                }
                if self.plan.cells.len() > MAX_CELLS {
                    return Err(tree.error(format!("an experiment can have at most {MAX_CELLS} cells")));
                }
            }
        }
        let own = chain!(
            entries.into_iter().flat_map(|entry| entry.own),
            listings.into_iter().flat_map(|listing| listing.own)
        );
        self.own_changes.extend(own);
        Ok(())
    }

    /// The set to score on, and the corpus if `contender` is pre-trained on one.
    fn data(
        &mut self,
        conditions: &Conditions,
        contender: &Contender,
        listing: &Listing,
        corpus: Option<&Listing>,
    ) -> Result<(Arc<Data>, Option<Arc<Data>>)> {
        let corpus = corpus
            .filter(|_| contender.pretrains())
            .map(|corpus| self.shelf.get(corpus, None, false))
            .transpose()?;
        let scheme = match &corpus {
            Some(corpus) => corpus.scheme()?.cloned(),
            None => contender.model.as_ref().map(|file| file.model.scheme_for(listing.options.strip_salts)),
        };
        let labelled = !matches!(conditions.protocol, Protocol::Pretrain);
        let data = self.shelf.get(listing, scheme.as_ref(), labelled)?;
        reads(contender, corpus.as_deref(), &data).map_err(|error| listing.place.error(error))?;
        self.notes.extend(own_features(contender, corpus.as_deref(), listing, scheme.as_ref()));
        Ok((data, corpus))
    }

    fn add_cell(&mut self, cell: Cell, inputs: Inputs, corpus: Option<&Arc<Data>>, first_seed: bool) {
        let mut add = |job: Job| self.plan.jobs.entry(job.key.clone()).or_insert(job).key.clone();
        let conditions = inputs.conditions.clone();
        let pretraining = inputs.contender.pretrains().then(|| {
            let seed = if corpus.is_none() || conditions.pretrain_each_seed { inputs.seed } else { 0 };
            let data = corpus.unwrap_or(&inputs.data).clone();
            let label = format!("pre-training {} on {}, seed {seed}", cell.variant(&[]), data.name);
            add(Job::new(label, Work::Pretraining, Inputs { data, seed, ..inputs.clone() }))
        });
        let evaluation = (!matches!(conditions.protocol, Protocol::Pretrain)).then(|| {
            let embed_after = conditions.embed_after.filter(|_| first_seed);
            add(Job::new(
                cell.to_string(),
                Work::Evaluation { after: pretraining.clone(), embed_after },
                inputs,
            ))
        });
        self.plan.cells.push(PlannedCell { cell, pretraining, evaluation });
    }
}

fn listings(tree: &Node) -> Result<Vec<Listing>> {
    let node = tree.get("datasets").filter(|node| !one_or_more(node).is_empty());
    let node =
        node.ok_or_else(|| tree.error(r#"list the data sets, as in `datasets: ["BBBP", "mine.csv"]`"#))?;
    let listings: Vec<_> =
        one_or_more(node).iter().map(|node| Listing::read(node, tree.get("read"))).try_collect()?;
    match listings.iter().map(|listing| &listing.name).duplicates().next() {
        Some(name) => Err(node.error(format!("`{name}` is listed twice; give each a `name` of its own"))),
        None => Ok(listings),
    }
}

fn methods(experiment: &Experiment) -> Result<Vec<Entry>> {
    const EXAMPLE: &str = r#"methods such as `methods: {"LEMON": "lemon", "GraphCL": "graphcl"}`"#;
    let fields = experiment.tree.get("methods").map(|node| entries(node, EXAMPLE)).transpose()?;
    let fields = fields.filter(|fields| !fields.is_empty());
    let fields = fields.ok_or_else(|| experiment.tree.error(format!("name one or more {EXAMPLE}")))?;
    fields.iter().map(|field| Entry::read(field, experiment)).collect()
}

/// Refuses a method that the protocol can make nothing of.
fn suits(contender: &Contender, protocol: &Protocol, has_corpus: bool, tree: &Node) -> Result<()> {
    let (node, fault) = match (protocol, &contender.kind) {
        (Protocol::Pretrain, _) if !contender.pretrains() => {
            (tree.get("methods").unwrap_or(tree), "every method must have some pre-training to do")
        }
        (Protocol::Transfer(_), Kind::Baseline(baseline)) if !baseline.predicts() => (
            tree.get("methods").unwrap_or(tree),
            "a kernel only tells classes apart, so it needs the unsupervised or the semi-supervised protocol",
        ),
        (Protocol::Transfer(_), _) if contender.pretrains() && !has_corpus => {
            (tree, r#"name what to pre-train on, as in `corpus: "ZINC"`"#)
        }
        (Protocol::SemiSupervised(_), Kind::Network(method)) if method.finetune.epochs.get() == 0 => {
            (tree, "`finetune.epochs` must be at least 1 under this protocol")
        }
        _ => return Ok(()),
    };
    Err(node.error(fault))
}

/// Refuses data of another kind than the method's features, its corpus or its model file.
fn reads(contender: &Contender, corpus: Option<&Data>, data: &Data) -> Result<()> {
    let (molecules, origin, advice) = match (&contender.kind, corpus, &contender.model) {
        (Kind::Baseline(baseline), ..) if baseline.needs_molecules() => {
            (true, format!("the baseline `{}`", baseline.typetag_name()), "use a graph kernel")
        }
        (_, Some(corpus), _) => (
            corpus.has_molecules()?,
            format!("a model pre-trained on the corpus {}", corpus.name),
            "use a corpus of the same kind",
        ),
        (.., Some(file)) => (
            file.model.scheme().molecule_features().is_some(),
            format!("the model {}", file.name),
            "use a model of the same kind",
        ),
        _ => return Ok(()),
    };
    if data.has_molecules()? == molecules {
        return Ok(());
    }
    let kind = |molecules| if molecules { "molecules" } else { "TUDataset graphs" };
    let (name, held, read) = (&data.name, kind(!molecules), kind(molecules));
    Err(Error::unsuitable(format!("{name} holds {held}, but {origin} reads only {read}; {advice}")))
}

/// A note if a model file or a corpus makes `contender` read other features than `listing` asks for.
fn own_features(
    contender: &Contender,
    corpus: Option<&Data>,
    listing: &Listing,
    scheme: Option<&FeatureScheme>,
) -> Option<String> {
    let (read, asked) = (scheme?.molecule_features()?, listing.options.features);
    let origin = match corpus {
        Some(corpus) => format!("what is pre-trained on {}", corpus.name),
        None => format!("the model {}", contender.model.as_ref()?.name),
    };
    (read != asked)
        .then(|| format!("{origin} keeps its {read:?} features, though `read.features` is {asked:?}"))
}
