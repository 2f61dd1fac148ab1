//! One pre-training or one evaluation.

use std::sync::Arc;
use std::time::{Duration, Instant};

use lemon_core::data::Dataset;
use lemon_core::model::{Model, Stage};
use lemon_core::spec::Method;
use lemon_core::tensor::Device;
use lemon_core::{Error, Result, files, train};
use serde_json::{Value, json};

use super::contender::{Contender, Kind};
use super::data::Data;
use super::folder::RunFolder;
use super::spec::{Conditions, without};
use crate::protocol::{self, Findings, Protocol, Subject, Trial};
use crate::results::Sample;

/// From this many weights on, a pre-training has enough work in each step to share among threads.
const LARGE: usize = 500_000;
const CHECKPOINT_SECONDS: u64 = 30;

pub(super) struct Job {
    /// A hash of `identity`.
    pub key: String,
    /// All that its result depends on.
    pub identity: Value,
    pub label: String,
    pub work: Work,
    pub inputs: Inputs,
}

#[derive(Clone)]
pub(super) struct Inputs {
    pub conditions: Arc<Conditions>,
    pub contender: Arc<Contender>,
    pub data: Arc<Data>,
    pub seed: u64,
}

pub(super) enum Work {
    Pretraining,
    Evaluation {
        /// The key of the pre-training that it starts from.
        after: Option<String>,
        embed_after: Option<Stage>,
    },
}

impl Job {
    /// Its identity leaves out the parts of the method that `work` never reads, so that cells share it.
    pub fn new(label: String, work: Work, inputs: Inputs) -> Self {
        let Inputs { conditions, contender, data, seed } = &inputs;
        let method = |unread: &[&str]| without(&contender.resolved, unread).to_string();
        let identity = match &work {
            Work::Pretraining => {
                json!({ "method": method(&["read_out", "head", "finetune"]), "data": data.key, "seed": seed })
            }
            Work::Evaluation { after, embed_after } => {
                let frozen = matches!(conditions.protocol, Protocol::Unsupervised(_));
                let unread =
                    [&["views", "losses", "pretrain"][..], if frozen { &["head", "finetune"] } else { &[] }];
                json!({
                    "protocol": conditions.protocol, "method": method(&unread.concat()), "data": data.key, "seed": seed,
                    "start": after.as_ref().or(contender.model.as_ref().map(|model| &model.fingerprint)),
                    "embed_after": embed_after,
                })
            }
        };
        Self { key: files::fingerprint(identity.to_string().as_bytes()), identity, label, work, inputs }
    }

    pub fn is_pretraining(&self) -> bool {
        matches!(self.work, Work::Pretraining)
    }

    /// The key of the pre-training that it waits for.
    pub fn after(&self) -> Option<&String> {
        if let Work::Evaluation { after, .. } = &self.work { after.as_ref() } else { None }
    }

    /// How many of the `available` threads it takes. Rounding depends on that number, so the number
    /// must not depend on what else is left to do.
    pub fn threads(&self, available: usize) -> usize {
        let Inputs { conditions, contender, .. } = &self.inputs;
        let on_gpu = || {
            conditions
                .device
                .open()
                .is_ok_and(|device| ![Device::cpu(), Device::portable()].contains(&device))
        };
        let is_large = || self.is_pretraining() && contender.size().is_ok_and(|size| size >= LARGE);
        conditions
            .threads
            .map_or_else(|| if on_gpu() || is_large() { available } else { 1 }, |threads| threads.get())
    }

    /// Reads its data, and fails at once if the job cannot be done on it.
    pub fn prepare(&self) -> Result<()> {
        let Inputs { conditions, data, seed, .. } = &self.inputs;
        let data = data.load()?;
        if self.is_pretraining() { Ok(()) } else { conditions.protocol.check(data, *seed) }
    }

    /// Does the work, resuming from what `folder` has of it.
    pub fn perform(&self, folder: &RunFolder) -> Result<Findings> {
        let Inputs { conditions, contender, data, seed } = &self.inputs;
        let checkpoint_interval =
            Duration::from_secs(conditions.checkpoint_seconds.unwrap_or(CHECKPOINT_SECONDS));
        let (data, scratch) = (data.load()?, folder.scratch(&self.key));
        let (trial, clock) =
            (Trial { data, seed: *seed, label: &self.label, scratch, checkpoint_interval }, Instant::now());
        let mut findings = match &contender.kind {
            Kind::Network(method) => self.train(self.start(method, data, folder)?, &trial, folder)?,
            Kind::Baseline(baseline) => {
                conditions.protocol.evaluate(Subject::Baseline(baseline.learner(data)?), &trial)?.0
            }
        };
        // Training keeps its own time, which goes on across interruptions.
        if findings.losses.is_empty() {
            findings.seconds = clock.elapsed().as_secs_f64();
        }
        Ok(findings)
    }

    fn start(&self, method: &Method, data: &Dataset, folder: &RunFolder) -> Result<Model> {
        let Inputs { conditions, contender, seed, .. } = &self.inputs;
        let device = conditions.device.open()?;
        match (self.after(), &contender.model) {
            (Some(key), _) if folder.findings(key).is_none() => {
                let cause = folder.failure(key).unwrap_or_else(|| "it did not finish".into());
                Err(Error::unsuitable(format!("pre-training failed: {cause}")))
            }
            (Some(key), _) => Ok(Model::load(&folder.model(key), &device)?.with_method(method.clone())),
            (None, Some(file)) => file.model.fitted_to(method, &data.scheme)?.on(&device),
            (None, None) => Model::new(method.clone(), data.scheme.clone(), &device, *seed),
        }
    }

    fn train(&self, model: Model, trial: &Trial<'_>, folder: &RunFolder) -> Result<Findings> {
        let parameters = Some(model.parameters()?);
        let Work::Evaluation { embed_after, .. } = self.work else {
            let (model, history) = train::pretrain(model, trial.data, &trial.run("pretraining"))?;
            model.save(&folder.model(&self.key))?;
            return Ok(Findings { parameters, ..Findings::of(&history) });
        };
        let subject = Subject::Network(Box::new(model.clone()));
        let (findings, finetuned) = self.inputs.conditions.protocol.evaluate(subject, trial)?;
        let drawn =
            embed_after.and_then(|stage| if stage == Stage::Pretraining { Some(model) } else { finetuned });
        let sample = |model: Model| -> Result<Sample> {
            Ok(Sample::new(&model.embed(trial.data.graphs.iter())?, protocol::targets(trial.data)?))
        };
        Ok(Findings { parameters, sample: drawn.map(sample).transpose()?, ..findings })
    }
}
