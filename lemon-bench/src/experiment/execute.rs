//! Runs jobs side by side, each in a thread pool of its own. In a shared pool, a thread that waits
//! for one job's parallel work would take up another whole job, and stall the first.

use std::collections::{HashSet, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use itertools::Itertools;
use lemon_core::progress::{Progress, note};
use lemon_core::{Error, Result};

use super::folder::RunFolder;
use super::job::Job;
use super::plan::Plan;
use crate::protocol::Findings;
use crate::results::Record;

/// How often the results so far are gathered, so that a long run can be looked at.
const COLLECT_INTERVAL: Duration = Duration::from_secs(60);

struct Executor<'a> {
    folder: &'a RunFolder,
    plan: &'a Plan,
    progress: Progress,
    collected: Mutex<Instant>,
}

impl RunFolder {
    /// Does what is missing of `plan` on as many threads as the current pool has, then writes and
    /// returns its results. A job that fails is a failed cell among them, and stops no other.
    /// If all cells fail, that is an error, and the earlier results stay.
    pub fn run(&self, plan: &Plan) -> Result<Vec<Record>> {
        let pending = self.pending(plan);
        if pending.len() < plan.jobs.len() {
            let (done, all) = (plan.jobs.len() - pending.len(), plan.jobs.len());
            note(format_args!("{done} of {all} jobs are already done in {}", self.path().display()));
        }
        let (pretrainings, evaluations): (Vec<&Job>, Vec<&Job>) =
            pending.into_iter().partition(|job| job.is_pretraining());
        // Data that cannot be scored is found out now, not after hours of pre-training for it.
        let (evaluations, awaited) = (self.prepared(evaluations)?, awaited_by(plan.jobs.values()));
        let needed = awaited_by(evaluations.iter().copied());
        let is_needed = |job: &&Job| needed.contains(&job.key) || !awaited.contains(&job.key);
        let pretrainings = self.prepared(pretrainings.into_iter().filter(is_needed).collect())?;
        let progress = Progress::of_tasks("all jobs", (pretrainings.len() + evaluations.len()) as u64);
        let executor = Executor { folder: self, plan, progress, collected: Mutex::new(Instant::now()) };
        [pretrainings, evaluations].into_iter().try_for_each(|stage| executor.run_stage(stage))?;
        self.collect(plan, true)
    }

    /// Does the one job of `plan` with this key on the current pool, unless it is done.
    pub fn run_job(&self, plan: &Plan, key: &str) -> Result<()> {
        let job = plan.jobs.get(key).ok_or_else(|| {
            Error::unsuitable(format!("the plan has no job {key}; was the spec or its data changed since?"))
        })?;
        let _lock = self.lock(key, true)?;
        if self.is_done(job) {
            return Ok(());
        }
        let outcome = self.attempt(job, rayon::current_num_threads());
        self.finish(job, &outcome)?;
        outcome.map(drop)
    }

    /// Those of `jobs` whose data is usable. The others have failed.
    fn prepared<'a>(&self, jobs: Vec<&'a Job>) -> Result<Vec<&'a Job>> {
        let mut usable = Vec::new();
        for job in jobs {
            match job.prepare() {
                Ok(()) => usable.push(job),
                Err(error) => self.finish(job, &Err(error))?,
            }
        }
        Ok(usable)
    }

    fn attempt(&self, job: &Job, threads: usize) -> Result<Findings> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(16 << 20).build();
        let pool = pool.map_err(Error::unsuitable)?;
        // A fault in one user's plugin is no reason to lose the other cells.
        catch_unwind(AssertUnwindSafe(|| pool.install(|| job.perform(self)))).unwrap_or_else(|panic| {
            let message =
                panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Err(Error::unsuitable(format!("it panicked: {}", message.unwrap_or("with no message"))))
        })
    }

    fn finish(&self, job: &Job, outcome: &Result<Findings>) -> Result<()> {
        self.save(job, outcome)?;
        match outcome {
            Ok(Findings { scores: Some(scores), seconds, .. }) => {
                note(format_args!("{}: {} {:.4}, in {seconds:.1} s", job.label, scores.metric, scores.test));
            }
            Ok(Findings { seconds, .. }) => note(format_args!("{}: done in {seconds:.1} s", job.label)),
            Err(error) => note(format_args!("{}: failed: {error}", job.label)),
        }
        Ok(())
    }
}

fn awaited_by<'a>(jobs: impl Iterator<Item = &'a Job>) -> HashSet<&'a String> {
    jobs.filter_map(Job::after).collect()
}

impl Executor<'_> {
    /// Runs jobs that do not depend on each other.
    fn run_stage(&self, jobs: Vec<&Job>) -> Result<()> {
        let available = rayon::current_num_threads();
        let by_threads = jobs.into_iter().into_group_map_by(|job| job.threads(available));
        for (threads, jobs) in by_threads.into_iter().sorted_by_key(|(threads, _)| *threads) {
            let workers = (available / threads).clamp(1, jobs.len());
            let queue = Mutex::new(jobs.into_iter().map(|job| (job, false)).collect());
            std::thread::scope(|scope| {
                let workers = (0..workers).map(|_| scope.spawn(|| self.work(&queue, threads))).collect_vec();
                workers.into_iter().try_for_each(|worker| {
                    worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
            })?;
        }
        Ok(())
    }

    /// A job that another process holds goes to the back of the queue, and is waited for there.
    fn work(&self, queue: &Mutex<VecDeque<(&Job, bool)>>, threads: usize) -> Result<()> {
        let queue = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            let Some((job, wait)) = queue().pop_front() else { return Ok(()) };
            let Some(_lock) = self.folder.lock(&job.key, wait)? else {
                note(format_args!("{}: another process is at work on it", job.label));
                queue().push_back((job, true));
                continue;
            };
            if !self.folder.is_done(job) {
                self.folder.finish(job, &self.folder.attempt(job, threads))?;
            }
            self.progress.advance(1);
            if let Ok(mut collected) = self.collected.try_lock()
                && collected.elapsed() >= COLLECT_INTERVAL
            {
                self.folder.collect(self.plan, false)?;
                *collected = Instant::now();
            }
        }
    }
}
