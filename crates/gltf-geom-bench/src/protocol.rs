//! The worker's side of the protocol: paths in, one JSON line of timings out for each.

use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Instant;
use std::{env, fs, io};

use anyhow::{Context, Result, anyhow};
use serde_json::{Value, json};

const MAX_RUNS: usize = 1001;

/// Answers each path on standard input with what `task` reports, or with its error or panic.
pub fn serve(task: impl Fn(&Path) -> Result<Value>) -> Result<()> {
    for path in io::stdin().lines() {
        let path = path?;
        let reply = catch_unwind(AssertUnwindSafe(|| task(Path::new(&path))))
            .unwrap_or_else(|_| Err(anyhow!("panicked")))
            .unwrap_or_else(|error| json!({ "error": format!("{error:#}") }));
        println!("{reply}");
    }
    Ok(())
}

/// Times `run` on fresh memory. Describing the first output and freeing any are not timed.
pub fn measure<T>(
    mut run: impl FnMut() -> Result<T>,
    describe: impl Fn(&T) -> Value,
) -> Result<Value> {
    let runs: usize = setting("BENCH_RUNS")?.parse()?;
    let seconds: f64 = setting("BENCH_SECONDS")?.parse()?;
    let mut times = Vec::with_capacity(runs.max(MAX_RUNS));
    let mut total = 0.0;
    let mut reply = Value::Null;
    while times.len() < runs || (total < seconds && times.len() < MAX_RUNS) {
        release_free_pages();
        let start = Instant::now();
        let output = black_box(run()?);
        let elapsed = start.elapsed().as_secs_f64();
        if times.is_empty() {
            let peak = peak_bytes()?;
            reply = json!({ "peak_bytes": peak, "result": describe(&output) });
        }
        times.push(elapsed * 1e3);
        total += elapsed;
    }
    reply["ms"] = times.into();
    Ok(reply)
}

fn setting(name: &str) -> Result<String> {
    env::var(name).with_context(|| format!("{name} is set by bench/run"))
}

/// All but 64 KB. With none kept, a tiny file's time is mostly whether the heap happens to grow.
fn release_free_pages() {
    // SAFETY: `malloc_trim` has no preconditions, and touches only memory that is free.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(64 << 10);
    }
}

fn peak_bytes() -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let mut words = status.split_whitespace().skip_while(|&w| w != "VmHWM:");
    Ok(words.nth(1).context("no VmHWM")?.parse::<u64>()? * 1024)
}
