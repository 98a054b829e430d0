"""Runs a job's workers and collects their answers.

A worker reads paths from standard input, one a line. For each it does the job at least
BENCH_RUNS times, and on until BENCH_SECONDS have passed or 1001 runs are done. A job
that writes, writes to BENCH_OUT. The worker then prints one line of JSON:

    {"ms": [each run], "peak_bytes": after the first run, "result": {what it produced}}
    {"error": "why it cannot read the file"}
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from inputs import Input
from jobs import Contender, Job, Role
from tools import CACHE


@dataclass(frozen=True)
class Settings:
    runs: int
    seconds: float
    pause: float | None  # Before each cold run; None for no cold runs.
    huge_pages: bool


@dataclass
class Cell:
    """One contender's answer on one file."""

    role: Role
    ms: float | None = None
    times: list[float] = field(default_factory=list)
    cold_ms: float | None = None
    peak_bytes: int | None = None
    result: dict[str, Any] = field(default_factory=dict)
    error: str | None = None


@dataclass
class Row:
    input: Input
    size: int
    cells: dict[str, Cell] = field(default_factory=dict)

    def ratios(self, cold: bool = False) -> dict[str, float]:
        """How many times faster than the fastest peer each of our contenders is."""
        cells = self.cells
        times = {n: ms for n, c in cells.items() if (ms := c.cold_ms if cold else c.ms)}
        peers = [ms for name, ms in times.items() if cells[name].role == "peer"]
        ours = [name for name in times if cells[name].role == "ours"]
        return {name: min(peers) / times[name] for name in ours if peers}


def measure(job: Job, inputs: list[Input], settings: Settings) -> list[Row]:
    """Each file gets new processes, but those of a folder share them where they can.

    Of a folder's files, only the largest gets a cold run.
    """
    rows = [Row(each, _size(each.path)) for each in inputs]
    shared = [r for r in rows if r.input.origin == "folder" and not job.output]
    groups = [[r] for r in rows if r.input.origin != "folder" or job.output]
    for group in filter(None, [*groups, shared]):
        label = group[0].input.name if len(group) == 1 else f"{len(group)} files"
        print(f"timing {label}", file=sys.stderr)
        paths = [row.input.path for row in group]
        in_folder = group[0].input.origin == "folder"
        largest = max(group, key=lambda row: row.size)
        for contender in job.contenders:
            if in_folder and contender.role == "limit":
                continue
            ways = contender.ways()
            answers = [_run(job, contender, way, paths, settings) for way in ways]
            for row, cells in zip(group, zip(*answers, strict=True), strict=True):
                best = min(cells, key=lambda cell: cell.ms or float("inf"))
                if in_folder:
                    best.peak_bytes = None  # It would be that of the files before it.
                if contender.cold and row is largest and not best.error:
                    _add_cold(best, job, contender, row.input.path, settings)
                row.cells[contender.name] = best
    return rows


def _add_cold(
    cell: Cell, job: Job, contender: Contender, path: Path, settings: Settings
) -> None:
    if settings.pause is None:
        return
    once, cells = replace(settings, runs=1, seconds=0), []
    for way in contender.ways():
        time.sleep(settings.pause)
        cells += _run(job, contender, way, [path], once)
    best = min(cells, key=lambda each: each.ms or float("inf"))
    cell.cold_ms, cell.peak_bytes = best.ms, cell.peak_bytes or best.peak_bytes


def _run(
    job: Job,
    contender: Contender,
    way: list[str],
    paths: list[Path],
    settings: Settings,
) -> list[Cell]:
    """One worker's answers. If it dies, that file is lost and a new one takes the rest."""
    replies: list[dict[str, Any]] = []
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        out = Path(scratch) / (job.output[0] if job.output else "unused")
        environment = os.environ | {
            "BENCH_RUNS": str(settings.runs),
            "BENCH_SECONDS": str(settings.seconds),
            "BENCH_OUT": str(out),
        }
        if settings.huge_pages and contender.role == "peer":
            environment["GLIBC_TUNABLES"] = "glibc.malloc.hugetlb=1"
        while len(replies) < len(paths):
            request = "".join(f"{path}\n" for path in paths[len(replies) :])
            worker = subprocess.run(
                way,
                input=request,
                env=environment,
                capture_output=True,
                text=True,
                check=False,
            )
            replies += map(json.loads, worker.stdout.split("\n")[:-1])
            if len(replies) < len(paths):
                death = f"exit status {worker.returncode}: {worker.stderr[-300:]}"
                replies.append({"error": death})
        if job.output and "error" not in replies[0]:
            try:
                replies[0]["result"] = job.output[1](out)
            except (OSError, ValueError, IndexError) as error:
                replies[0] = {"error": f"bad output: {error}"}
    return [_cell(contender.role, reply) for reply in replies]


def _cell(role: Role, reply: dict[str, Any]) -> Cell:
    if "error" in reply:
        return Cell(role, error=reply["error"])
    return Cell(
        role,
        statistics.median(reply["ms"]),
        reply["ms"],
        peak_bytes=reply.get("peak_bytes"),
        result=reply["result"] or {},
    )


def _size(path: Path) -> int:
    files = path.rglob("*") if path.is_dir() else [path]
    return sum(file.stat().st_size for file in files if file.is_file())
