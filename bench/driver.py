"""Times gltf-geom beside other libraries, and checks that they produce the same.

Markdown goes to standard output and every figure to a JSON file, which
`python3 bench/chart.py RESULTS.json OUT.svg` draws. A lead is the fastest peer's time
over ours, both from this run. `ours-1` is held to one thread. Peers run at their best
settings, and the better of reading and mapping the file counts. Freeing the output is
not timed, and free memory goes back to the system between runs.

The exit status is 1 if a contender could not be set up, if results that should agree
do not, or if a file that should be read is not.

It needs Linux with glibc, Python 3.11, cargo, g++ and Node.js, assimp for `obj` and
`ply`, and micromamba for `draco`. The rest is installed under target/bench and
bench/node_modules.
"""

import argparse
import json
import os
import platform
import re
import sys
import textwrap
from dataclasses import asdict, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import inputs
import report
from jobs import JOBS, Job, self_timed
from measure import Settings, measure
from tools import CACHE, Unavailable
from verdict import Remark, remarks

EXAMPLES = """examples:
  bench/run decode tiny medium --scale 0.1 --skip 'copy*'    a quick look
  bench/run decode --cold                with one run in a new process, after a pause
  bench/run decode a.glb models/         your own files; a folder is summarised by size
  bench/run draco models/ --cold         total times, and the largest file in a new process
  bench/run all --setup                  build and generate now, to time later
"""


def parse() -> argparse.Namespace:
    listing = "".join(
        f"  {name:<11} {job.summary}\n"
        + _indented("contenders: " + " ".join(c.name for c in job.contenders))
        + _indented("files: " + " ".join(job.files))
        for name, job in JOBS.items()
    )
    parser = argparse.ArgumentParser(
        "bench/run",
        description=__doc__,
        epilog=f"jobs:\n{listing}\n{EXAMPLES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add(
        "words",
        nargs="*",
        metavar="JOB|FILE",
        help="jobs or `all` (default: decode); then files, folders or names of generated files (default: each job's own)",
    )
    add("--seed", type=int, default=0, help="of the generated files (default: 0)")
    add("--scale", type=float, default=1, help="multiplies their size (default: 1)")
    add(
        "--only",
        default="*",
        metavar="A,B",
        help="run these contenders; * is a wildcard",
    )
    add("--skip", default="", metavar="A,B", help="leave these contenders out")
    add("--runs", type=int, help="the least number of runs (default: the job's own)")
    add(
        "--seconds",
        type=float,
        help="repeat fast runs for this long (default: 0.3, or 0.03 with a folder)",
    )
    add("--cold", action="store_true", help="also time one run in a new process")
    add("--pause", type=float, default=5, help="seconds idle before it (default: 5)")
    add(
        "--huge-pages",
        action="store_true",
        help="have the peers' malloc use huge pages",
    )
    add(
        "--peer",
        metavar="PROGRAM",
        help="a further peer for decode: `PROGRAM FILE` prints JSON with median_ms and checksum",
    )
    add(
        "--setup", action="store_true", help="install, build and generate; time nothing"
    )
    add(
        "--json",
        type=Path,
        default=CACHE / "results.json",
        metavar="FILE",
        help="where the results go (default: target/bench/results.json)",
    )
    options = parser.parse_intermixed_args()

    words = options.words
    options.jobs = (
        list(JOBS) if "all" in words else [w for w in words if w in JOBS] or ["decode"]
    )
    options.files = [word for word in words if word not in (*JOBS, "all")]
    for word in options.files:
        if word not in inputs.BY_STEM and not Path(word).exists():
            parser.error(f"{word} is not a job, a generated file or a path")
    if (
        options.scale <= 0
        or options.seed < 0
        or (options.runs is not None and options.runs < 1)
    ):
        parser.error("--scale and --runs must be positive, and --seed not negative")
    return options


def set_up(name: str, options: argparse.Namespace) -> tuple[Job, list[Remark]]:
    """The job with those of the chosen contenders that can run, and word of the rest."""
    job, ready, missing = JOBS[name], [], []
    extra = [self_timed(options.peer)] if options.peer and name == "decode" else []
    for contender in job.contenders + extra:
        if _among(contender.name, options.only) and not _among(
            contender.name, options.skip
        ):
            try:
                contender.ways()
                ready.append(contender)
            except Unavailable as error:
                missing.append(Remark(f"{contender.name} not run: {error}", True))
    return replace(job, contenders=ready), missing


def gather(job: Job, options: argparse.Namespace) -> list[inputs.Input]:
    found = []
    for word in options.files or job.files:
        if word in inputs.BY_STEM:
            found.append(inputs.generated(word, options.seed, options.scale))
        else:
            found += inputs.given(Path(word), job.takes_folder)
    return found


def run(name: str, options: argparse.Namespace) -> dict[str, Any]:
    """Do one job, print its report and return its results."""
    job, notes = set_up(name, options)
    files = gather(job, options) if job.contenders else []
    if not files:
        notes.append(Remark("no contender or no file to run", True))
    quick = any(file.origin == "folder" for file in files)
    settings = Settings(
        options.runs or job.runs,
        (0.03 if quick else 0.3) if options.seconds is None else options.seconds,
        options.pause if options.cold else None,
        options.huge_pages,
    )
    rows = [] if options.setup else measure(job, files, settings)
    notes += [remark for row in rows for remark in remarks(job, row)]

    print(f"\n## {name}: {job.summary}\n", *report.tables(rows), sep="\n")
    for note in notes:
        print(f"- {'FAILED: ' * note.failure}{report.printable(note.text)}")
    sys.stdout.flush()
    return {
        "settings": asdict(settings),
        "remarks": [asdict(note) for note in notes],
        "rows": [
            {
                "file": row.input.name,
                "origin": row.input.origin,
                "bytes": row.size,
                "ratios": row.ratios(),
                "cold_ratios": row.ratios(cold=True),
                "cells": {key: asdict(cell) for key, cell in row.cells.items()},
            }
            for row in rows
        ],
    }


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    pages = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    mode = re.search(r"\[(.*)]", pages.read_text()) if pages.exists() else None
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{' '.join(platform.libc_ver())}, transparent huge pages {mode[1] if mode else 'absent'}"
    )


def main() -> int:
    options = parse()
    given = ", peers given huge pages" * options.huge_pages
    print(
        f"{machine()}; seed {options.seed}, scale {options.scale:g}{given}", flush=True
    )
    try:
        jobs = {name: run(name, options) for name in options.jobs}
    except Unavailable as error:
        sys.exit(f"cannot generate the files: {error}")
    if not options.setup:
        setting = {"machine": machine(), "seed": options.seed, "scale": options.scale}
        options.json.write_text(json.dumps(setting | {"jobs": jobs}))
    return any(note["failure"] for job in jobs.values() for note in job["remarks"])


def _among(name: str, patterns: str) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns.split(","))


def _indented(text: str) -> str:
    return (
        textwrap.indent(textwrap.fill(text, 74, break_on_hyphens=False), " " * 14)
        + "\n"
    )


if __name__ == "__main__":
    sys.exit(main())
