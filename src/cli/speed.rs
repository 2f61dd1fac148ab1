use std::sync::Mutex;
use std::time::Instant;

use clap::{Args, ValueEnum};
use itertools::{Itertools, chain};
use lemon_bench::{catalog, stream};
use lemon_core::data::{
    Dataset, Label, MoleculeFeatures, ReadOptions, Reader, Source, Targets, Task, TaskKind,
};
use lemon_core::model::Model;
use lemon_core::random::{Rng, Seed};
use lemon_core::spec::Setting;
use lemon_core::tensor::{DeviceChoice, Precision};
use lemon_core::train::{self, Run};
use lemon_core::{Error, Result};

use super::precision_arg::PrecisionArg;
use super::say;
use crate::METHODS;

const WARM_UP: usize = 2;

/// Time one job through the code that the other commands run, and print a line of JSON
#[derive(Args)]
pub struct Speed {
    /// What to time. The training jobs include reading, views and collation
    job: Job,
    /// The molecules, of which the first are used
    #[arg(long, value_name = "FILE", default_value = "ZINC")]
    smiles: String,
    /// Molecules per step [default: 32 for finetune, 4096 for embed and parse, else 256]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    batch: Option<u32>,
    /// Timed steps, after two to warm up
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    steps: u16,
    /// Time this method instead of the job's own
    #[arg(long, value_name = "NAME|FILE.ron")]
    method: Option<String>,
    /// Change a setting of the method
    #[arg(long = "set", value_name = "PATH=VALUE")]
    settings: Vec<String>,
    /// What the network sees of atoms and bonds
    #[arg(long, value_name = "rich|paper", default_value = "paper")]
    features: MoleculeFeatures,
    /// Where to compute: cpu, cuda, cuda:N or auto
    #[arg(long, default_value = "cpu")]
    device: DeviceChoice,
    #[command(flatten)]
    precision: PrecisionArg,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Job {
    /// Pre-training LEMON
    Lemon,
    /// Pre-training GraphCL
    Graphcl,
    /// Fine-tuning the dual helix on twelve random tasks
    Finetune,
    /// From SMILES to embedding
    Embed,
    /// From SMILES to graph
    Parse,
}

impl Speed {
    pub fn run(self) -> Result<()> {
        let streams = matches!(self.job, Job::Embed | Job::Parse);
        let usual = if streams {
            stream::CHUNK_ROWS
        } else if self.job == Job::Finetune {
            32
        } else {
            256
        };
        let (batch, steps) =
            (self.batch.map_or(usual, |batch| batch as usize), WARM_UP + usize::from(self.steps));
        let options = ReadOptions { features: self.features, ..ReadOptions::default() };
        let mut reader = Reader::open(&catalog::locate(&self.smiles)?, &options)?;
        let model = self.model(&reader, batch)?;
        let precision = match self.job {
            Job::Finetune => model.method().finetune.precision,
            _ => model.method().pretrain.precision,
        };
        let bf16 = !streams && precision == Precision::Bf16 && model.weights().device().has_bf16();
        let (mut seconds, mut smiles) = (Vec::new(), String::new());
        for _ in 0..steps {
            let clock = Instant::now();
            let rows = reader.next_chunk(batch)?;
            if rows.len() < batch {
                let advice = format!("{steps} steps of {batch} need more rows; lower --steps or --batch");
                return Err(Error::data(&self.smiles, advice));
            }
            if self.job == Job::Embed {
                stream::embed_rows(&model, &rows)?;
            }
            seconds.push(clock.elapsed().as_secs_f64());
            smiles.extend(rows.iter().filter(|_| !streams).flat_map(|row| [&row.text, "\n"]));
        }
        if !streams {
            let data = Dataset::unlabelled(&Source::memory("molecules.smi", smiles), &options)?;
            seconds.iter_mut().zip(self.train(model, data)?).for_each(|(reading, step)| *reading += step);
        }
        let timed = seconds.split_off(WARM_UP).into_iter().sorted_by(f64::total_cmp).collect_vec();
        let median = (timed[timed.len() / 2] + timed[(timed.len() - 1) / 2]) / 2.0;
        say(serde_json::json!({
            "job": self.job, "bf16": bf16, "compile": false, "threads": rayon::current_num_threads(),
            "molecules_per_s": (10.0 * batch as f64 / median).round() / 10.0, "peak_mib": peak_mib(),
        }))
    }

    fn model(&self, reader: &Reader, batch: usize) -> Result<Model> {
        let (method, own) = match self.job {
            Job::Graphcl => ("graphcl", None),
            // The PyTorch peer fine-tunes with the authors' head.
            Job::Finetune => ("lemon", Some("head=Supervised(hidden: true)".to_owned())),
            _ => ("lemon", None),
        };
        let schedules = ["pretrain", "finetune"]
            .map(|phase| [format!("{phase}.epochs=1"), format!("{phase}.batch={batch}")]);
        let settings =
            chain!(schedules.into_iter().flatten(), own, self.precision.settings(), self.settings.clone());
        let settings: Vec<Setting> = settings.map(|text| text.parse()).collect::<Result<_>>()?;
        let method = METHODS.method(self.method.as_deref().unwrap_or(method), &settings)?;
        Model::new(method, reader.scheme().clone(), &self.device.open()?, 0)
    }

    /// The seconds of each step of one epoch.
    fn train(&self, model: Model, mut data: Dataset) -> Result<Vec<f64>> {
        let times = Mutex::new(vec![Instant::now()]);
        let note_time =
            || times.lock().map(|mut times| times.push(Instant::now())).map_err(Error::unsuitable);
        let run = Run { after_step: Some(&note_time), ..Run::new("timing", 0) };
        if self.job == Job::Finetune {
            let tasks = vec![Task { name: "random".into(), kind: TaskKind::Binary(Default::default()) }; 12];
            let mut stream = Seed::new(0).stream();
            let labels = (0..12 * data.len()).map(|_| Label::Exact(stream.random::<bool>().into()));
            data.targets = Some(Targets::new(tasks, labels.collect())?);
            train::finetune(model, &data, &(0..data.len()).collect_vec(), &run, &mut |_| Ok(None))?;
        } else {
            train::pretrain(model, &data, &run)?;
        }
        let times = times.into_inner().map_err(Error::unsuitable)?;
        Ok(times.windows(2).map(|pair| (pair[1] - pair[0]).as_secs_f64()).collect())
    }
}

/// The most memory that this process has held, where the system says (Linux).
fn peak_mib() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? / 1024)
}
