// The worker's side of the protocol in bench/measure.py, for Node.js (run with --expose-gc).
import { readFileSync } from "node:fs";

const MAX_RUNS = 1001;

/** Answers each path on standard input with what `task` reports, or with its error. */
export async function serve(task) {
  for (const path of readFileSync(0, "utf8").split("\n").filter(Boolean)) {
    const reply = await task(path).catch((error) => ({ error: String(error) }));
    console.log(JSON.stringify(reply));
  }
}

/** Times `run(number)`. Describing the first output and collecting garbage are not timed. */
export async function measure(run, describe, { collect = true } = {}) {
  const { BENCH_RUNS: runs, BENCH_SECONDS: seconds } = process.env;
  const reply = { ms: [] };
  let total = 0;
  while (reply.ms.length < runs || (total < seconds && reply.ms.length < MAX_RUNS)) {
    const begun = performance.now();
    if (collect) globalThis.gc();
    const start = performance.now();
    const output = await run(reply.ms.length);
    const end = performance.now();
    total += (end - begun) / 1e3;
    if (reply.ms.push(end - start) === 1) {
      const status = readFileSync("/proc/self/status", "utf8");
      reply.peak_bytes = 1024 * status.match(/VmHWM:\s*(\d+)/)[1];
      reply.result = describe(output);
    }
  }
  return reply;
}
