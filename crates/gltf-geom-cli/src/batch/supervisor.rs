//! Runs the batch in a worker process, and starts another if a model kills that one.
//!
//! The worker is this program, with the same arguments. Its standard input brings the text of
//! `--list`, ended by a NUL, and closes when the supervisor dies. Its standard output has a NUL
//! once it has begun on a model, and then the summary.

use std::io::{self, BufRead, Write};
use std::process::{self, Command, ExitStatus, Stdio};
use std::sync::Once;
use std::time::{Duration, Instant};
use std::{env, thread};

use crate::failure::{Failure, Outcome, say};

/// Set in a worker: `first`, or after a crash the milliseconds that the run has taken so far.
const VARIABLE: &str = "GLTF_GEOM_BATCH_WORKER";

/// Starts workers until one ends by itself.
pub fn supervise(list: &[u8]) -> Outcome {
    let (started, mut role) = (Instant::now(), "first".to_owned());
    loop {
        let (status, printed) = run_worker(&role, list).map_err(|error| {
            say(format_args!("error: cannot run a worker process: {error}"));
            Failure::Reported
        })?;
        let summary = printed.strip_prefix(b"\0");
        // A worker that died before any model would only do so again.
        if is_crash(status) && summary.is_some() {
            say(format_args!(
                "warning: the worker process died ({status}); going on with another"
            ));
            role = started.elapsed().as_millis().to_string();
            continue;
        }
        let relayed = io::stdout().write_all(summary.unwrap_or(&printed));
        return match status.code() {
            Some(0) => Ok(relayed?),
            Some(1) => Err(Failure::Reported),
            Some(2) => Err(Failure::ReportedUsage),
            _ => {
                say(format_args!("error: the worker process died ({status})"));
                Err(Failure::Reported)
            }
        };
    }
}

fn run_worker(role: &str, list: &[u8]) -> io::Result<(ExitStatus, Vec<u8>)> {
    let mut worker = Command::new(env::current_exe()?)
        .args(env::args_os().skip(1))
        .env(VARIABLE, role)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut stdin = worker.stdin.take();
    if let Some(stdin) = &mut stdin {
        // If the worker has died already, its status says why.
        _ = stdin.write_all(list).and_then(|()| stdin.write_all(b"\0"));
    }
    let output = worker.wait_with_output()?;
    Ok((output.status, output.stdout))
}

/// Whether a model may have caused this end, rather than a person or a limit on the whole job.
fn is_crash(status: ExitStatus) -> bool {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGKILL, SIGSEGV, SIGTRAP};
        return [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGKILL, SIGSEGV, SIGTRAP].contains(&signal);
    }
    !matches!(status.code(), Some(0..=2))
}

/// This process, if it is a worker.
pub struct Worker {
    /// How long the workers that crashed had taken; `None` in the first.
    before_crash: Option<Duration>,
    started: Instant,
    has_begun: Once,
}

impl Worker {
    pub fn current() -> Option<Self> {
        let role = env::var(VARIABLE).ok()?;
        Some(Self {
            before_crash: role.parse().ok().map(Duration::from_millis),
            started: Instant::now(),
            has_begun: Once::new(),
        })
    }

    /// Returns the text of `--list`. From now on, this process ends when the supervisor does.
    pub fn connect(&self) -> io::Result<Vec<u8>> {
        let mut list = Vec::new();
        io::stdin().lock().read_until(0, &mut list)?;
        if list.pop() != Some(0) {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        // If the system has no thread to give, the worker finishes the run on its own.
        _ = thread::Builder::new().stack_size(64 << 10).spawn(|| {
            _ = io::stdin().lock().fill_buf();
            process::exit(1)
        });
        Ok(list)
    }

    pub fn is_after_crash(&self) -> bool {
        self.before_crash.is_some()
    }

    /// The time since the first worker started.
    pub fn elapsed(&self) -> Duration {
        self.before_crash.unwrap_or_default() + self.started.elapsed()
    }

    /// Tells the supervisor that a crash from now on may be a model's doing.
    pub fn note_begun(&self) {
        self.has_begun.call_once(|| {
            let mut stdout = io::stdout();
            _ = stdout.write_all(b"\0").and_then(|()| stdout.flush());
        });
    }
}
