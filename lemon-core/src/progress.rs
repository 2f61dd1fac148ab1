//! Progress bars and notes on stderr. They stay off until a program calls [`enable`].

use std::io::{IsTerminal, Write};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, MultiProgress, ProgressBar, ProgressStyle};

static DISPLAY: OnceLock<MultiProgress> = OnceLock::new();

/// A log file cannot redraw a bar, so it gets a line this often.
const LOG_INTERVAL: Duration = Duration::from_secs(30);

/// Turns progress output on for this process.
pub fn enable() {
    DISPLAY.get_or_init(MultiProgress::new);
}

/// Prints a line above the bars.
pub fn note(text: impl std::fmt::Display) {
    if let Some(display) = DISPLAY.get() {
        // A closed stderr is no reason to stop the work.
        let _ = display.suspend(|| writeln!(std::io::stderr(), "{text}"));
    }
}

/// A bar that disappears when dropped.
pub struct Progress {
    bar: ProgressBar,
    /// Whether its units take about equally long, so that the time left can be told.
    even: bool,
    last_logged: Mutex<Instant>,
}

impl Progress {
    /// A bar over `total` units of work, or a counter if the total is not known.
    pub fn new(label: impl Into<String>, total: Option<u64>) -> Self {
        Self::start(label.into(), total, true)
    }

    /// A bar over `total` tasks of any sizes. It counts them, and does not guess the time left.
    pub fn of_tasks(label: impl Into<String>, total: u64) -> Self {
        Self::start(label.into(), Some(total), false)
    }

    fn start(label: String, total: Option<u64>, even: bool) -> Self {
        let bar = ProgressBar::hidden().with_prefix(label);
        let template = match total {
            Some(_) if even => "{prefix} [{bar:24}] {percent}%, {eta} left  {wide_msg}",
            Some(_) => "{prefix} [{bar:24}] {pos} of {len}  {wide_msg}",
            None => "{prefix} {human_pos}  {wide_msg}",
        };
        bar.set_style(
            ProgressStyle::with_template(template).expect("a fixed template").progress_chars("=> "),
        );
        total.inspect(|&total| bar.set_length(total));
        let bar = DISPLAY.get().map_or(bar.clone(), |display| display.add(bar));
        Self { bar, even, last_logged: Mutex::new(Instant::now()) }
    }

    /// Starts from `done` units of earlier work, which do not count toward the speed.
    pub fn resume_at(&self, done: u64) {
        self.bar.set_position(done);
        self.bar.reset_eta();
    }

    /// Counts `units` more as done.
    pub fn advance(&self, units: u64) {
        self.bar.inc(units);
        if let Ok(mut last) = self.last_logged.try_lock()
            && last.elapsed() >= LOG_INTERVAL
            && !std::io::stderr().is_terminal()
        {
            *last = Instant::now();
            let (bar, done) = (&self.bar, self.bar.position());
            let state = match bar.length() {
                Some(total) if self.even => {
                    format!("{}%, {} left", 100 * done / total.max(1), HumanDuration(bar.eta()))
                }
                Some(total) => format!("{done} of {total}"),
                None => done.to_string(),
            };
            note(format_args!("{} {state}  {}", bar.prefix(), bar.message()));
        }
    }

    /// Sets the text after the bar.
    pub fn show(&self, message: impl Into<String>) {
        self.bar.set_message(message.into());
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        DISPLAY.get().inspect(|display| display.remove(&self.bar));
    }
}
