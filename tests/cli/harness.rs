//! Runs `lemon` in a temporary folder, with a cache of its own and no way to the network.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub struct Sandbox(TempDir);

/// What a finished command left.
#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// The folder of real data sets. A test that gets `None` has been announced as skipped, and should return.
pub fn real_data() -> Option<PathBuf> {
    let folder = std::env::var_os("LEMON_DATA").filter(|folder| !folder.is_empty());
    if folder.is_none() {
        eprintln!("skipped: LEMON_DATA is not set");
    }
    folder.map(PathBuf::from)
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, making its folders.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        lemon::files::write(&self.path(name), contents).unwrap();
    }

    /// The command for `line`, whose arguments are parted by spaces. Add any that hold a space with `arg`.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lemon"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command.env("LEMON_CACHE", self.path(".cache")).env("LEMON_OFFLINE", "1").env_remove("LEMON_DATA");
        command
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(line), b"").ok()
    }

    /// Runs a command that must fail without a panic, and returns its stderr.
    #[track_caller]
    pub fn fails(&self, line: &str) -> String {
        let outcome = Outcome::of(&mut self.command(line), b"");
        assert!(matches!(outcome.code, Some(1 | 2)) && !outcome.stderr.contains("panicked"), "{outcome:?}");
        outcome.stderr
    }
}

impl Outcome {
    /// Runs `command` to its end with `input` on its stdin.
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // The command may well stop before it has read everything.
            scope.spawn(move || stdin.write_all(input).ok());
            child.wait_with_output().unwrap()
        });
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code(), stdout, stderr }
    }

    /// Asserts that the command succeeded.
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self
    }
}
