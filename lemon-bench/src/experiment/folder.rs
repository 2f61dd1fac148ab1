//! The run folder. Every file in it appears whole or not at all, and a job is worked on under a
//! lock that the system drops with its process, so any number of processes may share it or be killed.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use lemon_core::data::Source;
use lemon_core::progress::note;
use lemon_core::{Error, Result, files};
use serde::{Deserialize, Serialize};

use super::job::Job;
use super::plan::{Plan, PlannedCell};
use super::review::all_failed;
use crate::escape::csv_cell;
use crate::protocol::Findings;
use crate::report;
use crate::results::{self, Curves, Outcome, Record};

/// The version of the run folder's layout.
pub const FORMAT: u32 = 1;
const MARKER: &str = "run.json";

/// What to do with the jobs that a folder already has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Earlier {
    /// Use those that this very program did, and refuse to go on if there are others: a key covers
    /// a plugin's settings, but cannot cover its code.
    SameProgram,
    /// Use them all.
    Reuse,
    /// Do them again.
    Discard,
}

/// Where an experiment keeps its finished jobs, its models and its results.
pub struct RunFolder {
    path: PathBuf,
    /// A hash of the running executable.
    program: String,
}

#[derive(Serialize, Deserialize)]
struct Marker {
    format: u32,
}

#[derive(Serialize, Deserialize)]
struct Finished {
    label: String,
    program: String,
    identity: serde_json::Value,
    findings: Findings,
}

impl RunFolder {
    /// Looks at a folder without changing it. It need not exist, but must not hold anything else.
    pub fn open(path: &Path) -> Result<Self> {
        let is_draft = |entry: &std::fs::DirEntry| entry.file_name().to_string_lossy().starts_with('.');
        // The marker is a run's first file, so listing before reading it cannot miss another process's.
        let occupied =
            std::fs::read_dir(path).is_ok_and(|entries| entries.flatten().any(|entry| !is_draft(&entry)));
        let marker = std::fs::read(path.join(MARKER)).ok();
        let fault = match marker.and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
            Some(Marker { format }) if format != FORMAT => {
                format!("this run folder has format {format}, and this lemon uses {FORMAT}")
            }
            None if occupied => "this folder is neither empty nor a run folder".to_owned(),
            _ => {
                let program = Source::file(std::env::current_exe().map_err(Error::io("this program"))?);
                // Linux can still read an executable that a rebuild has since replaced.
                let program =
                    Source::file("/proc/self/exe").fingerprint().or_else(|_| program.fingerprint())?;
                return Ok(Self { path: path.to_owned(), program });
            }
        };
        Err(Error::data(path.display(), format!("{fault}; choose another with --out")))
    }

    /// Makes the folder if need be, and settles what becomes of the jobs of `plan` that it has.
    pub fn prepare(&self, plan: &Plan, earlier: Earlier) -> Result<()> {
        files::write(&self.path.join(MARKER), serde_json::json!(Marker { format: FORMAT }).to_string())?;
        let is_foreign = |key: &&String| self.finished(key).is_some_and(|job| job.program != self.program);
        let foreign =
            if earlier == Earlier::SameProgram { plan.jobs.keys().filter(is_foreign).count() } else { 0 };
        if foreign > 0 {
            let message = format!(
                "another build of this program did {foreign} of these jobs, and its plugins may have differed; \
                 keep them with --reuse, or do all again with --fresh"
            );
            return Err(Error::data(self.path.display(), message));
        }
        for key in plan.jobs.keys().filter(|_| earlier == Earlier::Discard) {
            let _lock = self.lock(key, true)?;
            remove(&self.job_file(key, "json"))?;
            remove(&self.scratch(key))?;
        }
        Ok(())
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes the results of `plan`, and returns them. Once it has `ended`, a cell with no result has failed.
    ///
    /// Failures alone never replace earlier results, and a report goes with the results that it was made from.
    pub fn collect(&self, plan: &Plan, ended: bool) -> Result<Vec<Record>> {
        let _lock = self.lock("results", true)?;
        let mut records = plan.cells.iter().filter_map(|planned| self.record(planned, ended)).collect_vec();
        results::choose_best(&mut records, &plan.best_of);
        if records.iter().all(|record| record.error().is_some()) {
            let headline =
                format!("every cell failed, so no results were written to {}", self.path.display());
            let reasons = records.iter().filter_map(Record::error);
            return if ended { Err(all_failed(&headline, reasons)) } else { Ok(records) };
        }
        let written = || std::fs::read(self.path.join(results::JSON_FILE)).ok();
        let earlier = written();
        results::write(&self.path, &records)?;
        let reports = report::FILES.map(|name| self.path.join(name));
        if reports.iter().any(|path| path.exists()) && written() != earlier {
            reports.iter().try_for_each(|path| remove(path))?;
            note("removed the report on the earlier results");
        }
        let mut index = csv::Writer::from_writer(Vec::new());
        index.write_record(["key", "job"]).map_err(Error::unsuitable)?;
        for job in plan.jobs.values() {
            index.write_record([job.key.as_str(), &csv_cell(&job.label)]).map_err(Error::unsuitable)?;
        }
        files::write(&self.path.join("jobs.csv"), index.into_inner().map_err(Error::unsuitable)?)?;
        Ok(records)
    }

    fn record(&self, planned: &PlannedCell, ended: bool) -> Option<Record> {
        let key = planned.last_job()?;
        let Some(own) = self.findings(key) else {
            let error = self.failure(key).or_else(|| ended.then(|| "it did not finish".into()))?;
            return Some(Record::new(planned.cell.clone(), Outcome::Failed(error)));
        };
        let pretraining = planned.pretraining.as_ref().and_then(|key| self.findings(key)).unwrap_or_default();
        let parameters = own.parameters;
        let evaluation = if planned.evaluation.is_some() { own } else { Findings::default() };
        Some(Record {
            parameters,
            pretraining_seconds: pretraining.seconds,
            evaluation_seconds: evaluation.seconds,
            curves: Curves {
                pretraining: pretraining.losses,
                finetuning: evaluation.losses,
                validation: evaluation.validation,
            },
            sample: evaluation.sample,
            ..Record::new(
                planned.cell.clone(),
                evaluation.scores.map_or(Outcome::Pretrained, Outcome::Scored),
            )
        })
    }

    /// The jobs of `plan` that are still to do. A pre-training that nothing waits for any more is not.
    pub(super) fn pending<'a>(&self, plan: &'a Plan) -> Vec<&'a Job> {
        let last = plan.cells.iter().filter_map(PlannedCell::last_job);
        let last = last.unique().map(|key| &plan.jobs[key]).filter(|job| !self.is_done(job)).collect_vec();
        let first = last.iter().filter_map(|job| job.after()).unique().map(|key| &plan.jobs[key]);
        first.filter(|job| !self.is_done(job)).chain(last.iter().copied()).collect()
    }

    pub(super) fn is_done(&self, job: &Job) -> bool {
        self.finished(&job.key).is_some() && (!job.is_pretraining() || self.model(&job.key).is_file())
    }

    /// Takes the lock called `name`. Without `wait`, gives `None` if it is taken.
    pub(super) fn lock(&self, name: &str, wait: bool) -> Result<Option<File>> {
        let folder = self.path.join("locks");
        let take = || {
            std::fs::create_dir_all(&folder)?;
            let file = File::options().create(true).write(true).truncate(false).open(folder.join(name))?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) if wait => file.lock()?,
                Err(TryLockError::WouldBlock) => return Ok(None),
                taken => taken?,
            }
            Ok(Some(file))
        };
        take().map_err(Error::io(&folder))
    }

    /// Saves how a job ended. A failed job keeps its progress, for the next attempt.
    pub(super) fn save(&self, job: &Job, outcome: &Result<Findings>) -> Result<()> {
        let findings = match outcome {
            Ok(findings) => findings.clone(),
            Err(error) => return files::write(&self.job_file(&job.key, "failed"), error.to_string()),
        };
        let (label, program, identity) = (job.label.clone(), self.program.clone(), job.identity.clone());
        let text = serde_json::to_vec(&Finished { label, program, identity, findings })
            .map_err(Error::unsuitable)?;
        files::write(&self.job_file(&job.key, "json"), text)?;
        remove(&self.job_file(&job.key, "failed"))?;
        remove(&self.scratch(&job.key))
    }

    pub(super) fn findings(&self, key: &str) -> Option<Findings> {
        self.finished(key).map(|job| job.findings)
    }

    pub(super) fn failure(&self, key: &str) -> Option<String> {
        std::fs::read_to_string(self.job_file(key, "failed")).ok()
    }

    pub(super) fn model(&self, key: &str) -> PathBuf {
        self.path.join("models").join(key).with_extension("safetensors")
    }

    pub(super) fn scratch(&self, key: &str) -> PathBuf {
        self.path.join("unfinished").join(key)
    }

    /// A damaged file counts as missing, so its job is done again.
    fn finished(&self, key: &str) -> Option<Finished> {
        serde_json::from_slice(&std::fs::read(self.job_file(key, "json")).ok()?).ok()
    }

    fn job_file(&self, key: &str, extension: &str) -> PathBuf {
        self.path.join("jobs").join(key).with_extension(extension)
    }
}

fn remove(path: &Path) -> Result<()> {
    match if path.is_dir() { std::fs::remove_dir_all(path) } else { std::fs::remove_file(path) } {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::io(path)(error)),
        _ => Ok(()),
    }
}
