//! The plan in words, with a rough time from a few training steps on this machine.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Instant;

use itertools::Itertools;
use lemon_core::data::{Dataset, FeatureScheme, Label, ReadOptions, Source, Targets, Task, TaskKind};
use lemon_core::graph::{Graph, GraphSet};
use lemon_core::model::Model;
use lemon_core::spec::{Count, Method, Phase, Schedule, Whole};
use lemon_core::tensor::Device;
use lemon_core::train::{self, Run};
use lemon_core::{Error, Result};

use super::data::Data;
use super::folder::RunFolder;
use super::job::{Inputs, Job};
use super::plan::Plan;
use crate::protocol::Protocol;

const SAMPLE_ROWS: usize = 128;
/// The timed step holds at most this many nodes and edges times weights: about a tenth of a second.
const TIMED_WORK: f64 = 5e9;
/// Core seconds per fold of the SVM's search, for each pair of graphs.
const SVM_SECONDS: f64 = 5e-8;

/// What the first rows say of a data set.
struct Glimpse {
    rows: usize,
    scheme: FeatureScheme,
    graphs: Vec<Graph>,
}

#[derive(Default)]
struct Estimator {
    glimpses: HashMap<String, Option<Glimpse>>,
    /// The weights of each encoder, by its text.
    sizes: HashMap<String, f64>,
    /// Core seconds per node or edge and weight, in pre-training (`true`) and in fine-tuning.
    rates: HashMap<bool, f64>,
}

impl Plan {
    /// The plan for a person to read, with an estimate of the time for what `folder` lacks.
    pub fn describe(&self, folder: &RunFolder) -> Result<String> {
        let cells = || self.cells.iter().map(|planned| &planned.cell);
        let mut lines = vec![
            format!("protocol: {}", cells().map(|cell| cell.protocol).unique().join(", ")),
            format!("methods: {}", cells().map(|cell| &cell.method).unique().join(", ")),
        ];
        for axis in cells().flat_map(|cell| cell.axes.keys()).unique() {
            let values = cells().filter_map(|cell| cell.axes.get(axis)).unique().join(", ");
            let best = if self.best_of.contains(axis) { " (the best on validation counts)" } else { "" };
            lines.push(format!("axis {axis}: {values}{best}"));
        }
        let (mut estimator, pending) = (Estimator::default(), folder.pending(self));
        for data in self.jobs.values().map(|job| &job.inputs.data).unique_by(|data| &data.name) {
            lines.push(match estimator.glimpse(data)? {
                Some(glimpse) => format!("data {}: {} rows", data.name, glimpse.rows),
                None => format!("data {}: to be downloaded, so not in the estimate", data.name),
            });
        }
        lines.push(format!("seeds: {}", cells().map(|cell| cell.seed).unique().join(", ")));
        lines.push(format!("cells: {}", self.cells.len()));
        let (threads, mut total) = (rayon::current_num_threads(), 0.0);
        for (name, pretraining) in [("pre-trainings", true), ("evaluations", false)] {
            let all = self.jobs.values().filter(|job| job.is_pretraining() == pretraining).count();
            let left = pending.iter().filter(|job| job.is_pretraining() == pretraining);
            let costs: Vec<f64> = left.map(|job| estimator.core_seconds(job)).try_collect()?;
            let seconds = costs.iter().sum::<f64>() / threads as f64;
            total += seconds;
            let time =
                if costs.is_empty() { String::new() } else { format!(", in about {}", duration(seconds)) };
            lines.push(format!("{name}: {all}, of which {} to do{time}", costs.len()));
        }
        lines.push(match pending.is_empty() {
            true => "all jobs are done".to_owned(),
            false => format!("estimated time: {} with --threads {threads}", duration(total)),
        });
        let missing = self.missing_devices().into_iter();
        lines
            .extend(missing.map(|error| format!("it cannot run here, and the times are the CPU's: {error}")));
        Ok(lines.join("\n"))
    }
}

impl Estimator {
    fn glimpse(&mut self, data: &Data) -> Result<Option<&Glimpse>> {
        if !self.glimpses.contains_key(&data.key) {
            let glimpse = data.reader()?.map(|mut reader| -> Result<_> {
                data.options.targets.iter().try_for_each(|target| reader.column(target).map(drop))?;
                let graphs =
                    reader.next_chunk(SAMPLE_ROWS)?.into_iter().filter_map(|row| row.graph.ok()).collect();
                let scheme = reader.scheme().clone();
                let published = data.source.as_ref().and_then(|source| source.hints().rows.first().copied());
                Ok(Glimpse { rows: published.map_or_else(|| reader.count_rows(), Ok)?, scheme, graphs })
            });
            self.glimpses.insert(data.key.clone(), glimpse.transpose()?);
        }
        Ok(self.glimpses[&data.key].as_ref())
    }

    /// Baselines are quick beside networks, and only their SVMs are counted.
    fn core_seconds(&mut self, job: &Job) -> Result<f64> {
        let Inputs { conditions, contender, data, .. } = &job.inputs;
        self.glimpse(data)?;
        let glimpse = self.glimpses[&data.key].as_ref().filter(|glimpse| !glimpse.graphs.is_empty());
        let Some(glimpse) = glimpse else { return Ok(0.0) };
        let (rows, pretraining) = (glimpse.rows as f64, job.is_pretraining());
        let method = match (&conditions.protocol, contender.network()) {
            (Protocol::Unsupervised(protocol), _) if !pretraining => {
                return Ok(SVM_SECONDS * protocol.folds.get() as f64 * rows * rows);
            }
            (_, None) => return Ok(0.0),
            (_, Some(method)) => method,
        };
        let encoder = contender.resolved.get("encoder").map(ToString::to_string).unwrap_or_default();
        if !self.sizes.contains_key(&encoder) {
            self.sizes.insert(encoder.clone(), contender.size()?.max(1) as f64);
        }
        let weights = self.sizes[&encoder];
        // A method that fails in these steps fails in the run too, which reports it properly.
        if !self.rates.contains_key(&pretraining)
            && let Ok(rate) = time_step(job, method, glimpse, weights)
        {
            self.rates.insert(pretraining, rate);
        }
        let passes = match pretraining {
            true => passes(&method.pretrain, rows),
            false => passes(&method.finetune, rows * conditions.protocol.passes_per_epoch()),
        };
        let mean_elements = glimpse.graphs.iter().map(elements).sum::<f64>() / glimpse.graphs.len() as f64;
        Ok(self.rates.get(&pretraining).unwrap_or(&0.0) * passes * mean_elements * weights)
    }
}

fn elements(graph: &Graph) -> f64 {
    (1 + graph.node_count() + graph.edge_count()) as f64
}

fn passes<P: Phase>(schedule: &Schedule<P>, per_epoch: f64) -> f64 {
    let limit =
        schedule.steps.map_or(f64::INFINITY, |steps| steps.get() as f64 * schedule.batch.get() as f64);
    limit.min(per_epoch * schedule.epochs.get() as f64)
}

/// Times the second of two steps on one thread, per node or edge and weight.
fn time_step(job: &Job, method: &Method, glimpse: &Glimpse, weights: f64) -> Result<f64> {
    fn two_steps<P: Phase>(schedule: &mut Schedule<P>) -> usize {
        (schedule.epochs, schedule.steps) = (Whole::new(2), Some(Count::new(2)));
        schedule.batch.get()
    }
    let (mut method, mut work) = (method.clone(), 0.0);
    let batch =
        if job.is_pretraining() { two_steps(&mut method.pretrain) } else { two_steps(&mut method.finetune) };
    let fits = |graph: &&Graph| {
        work += elements(graph) * weights;
        work < TIMED_WORK
    };
    let graphs = glimpse.graphs.iter().take(batch).take_while_inclusive(fits).cloned().collect_vec();
    let mut data = Dataset::unlabelled(&Source::memory("sample.smi", "C\n"), &ReadOptions::default())?;
    (data.graphs, data.scheme) = (GraphSet::from_graphs(&graphs)?, glimpse.scheme.clone());
    let task = Task { name: "sample".into(), kind: TaskKind::Binary(Default::default()) };
    data.targets = Some(Targets::new(vec![task], vec![Label::Exact(0.0); graphs.len()])?);
    let times = Mutex::new(Vec::new());
    let note_time = || times.lock().map(|mut times| times.push(Instant::now())).map_err(Error::unsuitable);
    let run = Run { after_step: Some(&note_time), ..Run::new("timing", 0) };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().map_err(Error::unsuitable)?;
    pool.install(|| {
        let device = job.inputs.conditions.device.open().unwrap_or_else(|_| Device::cpu());
        let model = Model::new(method, data.scheme.clone(), &device, 0)?;
        match job.is_pretraining() {
            true => train::pretrain(model, &data, &run),
            false => train::finetune(model, &data, &(0..graphs.len()).collect_vec(), &run, &mut |_| Ok(None)),
        }
        .map(drop)
    })?;
    let times = times.into_inner().map_err(Error::unsuitable)?;
    let seconds =
        times.iter().tuple_windows().map(|(first, second)| (*second - *first).as_secs_f64()).sum::<f64>();
    Ok(seconds / (graphs.iter().map(elements).sum::<f64>() * weights))
}

fn duration(seconds: f64) -> String {
    let units = [(86_400.0, "days"), (3600.0, "hours"), (60.0, "minutes")];
    let (unit, name) = units.into_iter().find(|(unit, _)| seconds >= 2.0 * unit).unwrap_or((1.0, "s"));
    format!("{:.0} {name}", seconds / unit)
}
