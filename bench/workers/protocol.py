"""The worker's side of the protocol in bench/measure.py, for Python."""

import ctypes
import gc
import json
import os
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
Json = dict[str, Any]
MAX_RUNS = 1001
SAMPLES = 1_000_000  # The points that the sample job asks for.
COLORED_POINTS = 10_000  # Those that the colors job asks for.


def serve(task: Callable[[str], Json]) -> None:
    """Answer each path on standard input with what `task` reports, or its error."""
    for path in sys.stdin.read().splitlines():
        try:
            reply = task(path)
        except Exception as error:  # noqa: BLE001 - whatever a contender raises is its answer
            reply = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(reply), flush=True)


def measure(run: Callable[[], T], describe: Callable[[T], Json]) -> Json:
    """Time `run` on fresh memory. Describing and freeing its output are not timed."""
    runs, seconds = int(os.environ["BENCH_RUNS"]), float(os.environ["BENCH_SECONDS"])
    times: list[float] = []
    reply: Json = {"ms": times}
    end = time.perf_counter() + seconds
    while len(times) < runs or (time.perf_counter() < end and len(times) < MAX_RUNS):
        _start_afresh()
        start = time.perf_counter()
        output = run()
        times.append((time.perf_counter() - start) * 1e3)
        if len(times) == 1:
            reply["peak_bytes"] = memory(Path("/proc/self/status"), "VmHWM:")
            reply["result"] = describe(output)
        del output
    return reply


def output_path() -> Path:
    """Where a job that writes puts its file or folder."""
    return Path(os.environ["BENCH_OUT"])


def memory(report: Path, field: str) -> int:
    """One field, in bytes, of a memory report under /proc."""
    words = report.read_text().split()
    return int(words[words.index(field) + 1]) * 1024


def _start_afresh() -> None:
    if output_path().is_dir():
        shutil.rmtree(output_path())
    output_path().unlink(missing_ok=True)
    gc.collect()
    ctypes.CDLL(None).malloc_trim(64 << 10)  # As in the Rust worker.
