//! Submits a plan as Slurm job arrays: the pre-trainings, the evaluations that wait for each, and
//! one last job that gathers the results.
//!
//! Resources reach `sbatch` as arguments and the command reaches the script quoted, so no text from
//! a spec is ever read by a shell.

use std::process::{Command, Stdio};

use indexmap::IndexMap;
use itertools::{Itertools, chain};
use lemon_core::spec::Count;
use lemon_core::{Error, Result, files};
use serde::Deserialize;

use super::folder::RunFolder;
use super::job::Job;
use super::plan::Plan;

/// Slurm's default `MaxArraySize` allows no more.
const MAX_ARRAY: usize = 1000;

/// An experiment's `slurm` field.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Slurm {
    partition: Option<String>,
    account: Option<String>,
    /// How many tasks of one array may run at a time.
    max_parallel: Option<Count>,
    /// More arguments for every call of `sbatch`.
    options: Vec<String>,
    pretrain: Resources,
    evaluate: Resources,
}

/// What one task asks for. What is left out is left to the cluster.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Resources {
    cpus: Option<Count>,
    gpus: Option<usize>,
    memory: Option<String>,
    time: Option<String>,
}

struct Submitter<'a> {
    folder: &'a RunFolder,
    /// The quoted command that makes the plan.
    command: String,
    submitted: Vec<String>,
}

impl RunFolder {
    /// Submits what is missing of `plan`, and returns the Slurm ids, of which the last gathers the results.
    ///
    /// `command` must make the same plan again from the current folder. Each task adds `--job KEY`
    /// to it and the last job `--collect`. If Slurm refuses an array, those before it are cancelled.
    pub fn submit(&self, plan: &Plan, command: &[String]) -> Result<Vec<String>> {
        let command = shlex::try_join(command.iter().map(String::as_str)).map_err(Error::unsuitable)?;
        let mut submitter = Submitter { folder: self, command, submitted: Vec::new() };
        let outcome = submitter.submit_all(plan);
        if outcome.is_err() && !submitter.submitted.is_empty() {
            // The refusal is the error worth telling, whatever comes of this.
            let _ = Command::new("scancel").args(&submitter.submitted).status();
        }
        outcome.map(|()| submitter.submitted)
    }
}

impl Submitter<'_> {
    fn submit_all(&mut self, plan: &Plan) -> Result<()> {
        let (pending, mut tasks) = (self.folder.pending(plan), IndexMap::<&String, String>::new());
        for (name, pretraining) in [("pretrain", true), ("evaluate", false)] {
            let mut arrays = IndexMap::<Vec<String>, Vec<&Job>>::new();
            for &job in pending.iter().filter(|job| job.is_pretraining() == pretraining) {
                let slurm = &job.inputs.conditions.slurm;
                let resources = if pretraining { &slurm.pretrain } else { &slurm.evaluate };
                // After any end, not only success, so that a cell gets to record that its pre-training failed.
                let after = job
                    .after()
                    .and_then(|key| tasks.get(key))
                    .map(|task| format!("--dependency=afterany:{task}"));
                arrays.entry(chain!(slurm.arguments(resources), after).collect()).or_default().push(job);
            }
            for (arguments, jobs) in &arrays {
                for jobs in jobs.chunks(MAX_ARRAY) {
                    let id = self.submit_array(name, arguments, jobs)?;
                    tasks.extend(
                        jobs.iter().enumerate().map(|(index, job)| (&job.key, format!("{id}_{index}"))),
                    );
                }
            }
        }
        let slurm = &plan.jobs[0].inputs.conditions.slurm;
        let resources = Resources {
            time: slurm.evaluate.time.clone(),
            memory: slurm.evaluate.memory.clone(),
            ..Resources::default()
        };
        let after = (!self.submitted.is_empty())
            .then(|| format!("--dependency=afterany:{}", self.submitted.join(":")));
        let body = format!("exec {} --collect", self.command);
        self.sbatch("collect", "%j", &chain!(slurm.arguments(&resources), after).collect_vec(), &body)
            .map(drop)
    }

    fn submit_array(&mut self, name: &str, arguments: &[String], jobs: &[&Job]) -> Result<String> {
        let limit = jobs[0].inputs.conditions.slurm.max_parallel.map(|limit| format!("%{}", limit.get()));
        let array = format!("--array=0-{}{}", jobs.len() - 1, limit.unwrap_or_default());
        let body = format!(
            "keys=(\n{}\n)\nexec {} --threads \"$SLURM_CPUS_PER_TASK\" --job \"${{keys[SLURM_ARRAY_TASK_ID]}}\"",
            jobs.iter().map(|job| &job.key).join("\n"),
            self.command
        );
        self.sbatch(name, "%A_%a", &[arguments, &[array]].concat(), &body)
    }

    fn sbatch(&mut self, name: &str, log: &str, arguments: &[String], body: &str) -> Result<String> {
        let folder = self.folder.path().join("slurm");
        let script = folder.join(format!("{name}-{:.12}.sh", files::fingerprint(body.as_bytes())));
        files::write(&script, format!("#!/bin/bash\n{body}\n"))?;
        let logs = folder.to_string_lossy().replace('%', "%%");
        let output = Command::new("sbatch")
            .args([
                "--parsable",
                &format!("--job-name=lemon-{name}"),
                &format!("--output={logs}/{name}-{log}.log"),
            ])
            .args(arguments)
            .arg(std::path::absolute(&script).map_err(Error::io(&script))?)
            .stdin(Stdio::null())
            .output()
            .map_err(|error| {
                Error::unsuitable(format!(
                    "cannot run sbatch ({error}); use --slurm where Slurm is installed"
                ))
            })?;
        // On a federation the id is followed by the cluster's name.
        let id =
            String::from_utf8_lossy(&output.stdout).trim().split(';').next().unwrap_or_default().to_owned();
        if !output.status.success() || id.is_empty() {
            let reason = String::from_utf8_lossy(&output.stderr);
            return Err(Error::unsuitable(format!(
                "Slurm refused the jobs; check the spec's `slurm`: {}",
                reason.trim()
            )));
        }
        self.submitted.push(id.clone());
        Ok(id)
    }
}

impl Slurm {
    fn arguments(&self, resources: &Resources) -> Vec<String> {
        let named = [
            ("partition", self.partition.clone()),
            ("account", self.account.clone()),
            ("cpus-per-task", Some(resources.cpus.map_or(1, Count::get).to_string())),
            ("gres", resources.gpus.filter(|&gpus| gpus > 0).map(|gpus| format!("gpu:{gpus}"))),
            ("mem", resources.memory.clone()),
            ("time", resources.time.clone()),
        ];
        let named = named.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?)));
        named.chain(self.options.iter().cloned()).collect()
    }
}
