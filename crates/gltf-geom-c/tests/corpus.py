"""Holds corpus.c to the answers of other readers: `corpus.py PROGRAM ANSWERS`."""

import hashlib
import io
import json
import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

Json = dict[str, Any]
PROGRAM, ANSWERS = sys.argv[1], Path(sys.argv[2])
# Sanitizers exit with 1 by default, which is a refusal's status.
SANITIZERS = {"ASAN_OPTIONS": "exitcode=3", "UBSAN_OPTIONS": "exitcode=3"}


def read_lines(name: str) -> list[Json]:
    lines = (ANSWERS / name).read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def run(file: Path, *poses: object) -> subprocess.CompletedProcess[bytes]:
    command = [PROGRAM, str(file), *map(str, poses)]
    environment = os.environ | SANITIZERS
    return subprocess.run(command, capture_output=True, env=environment, check=False)


def parse(output: bytes) -> tuple[list[Json], list[Json]]:
    """The primitives, each with the bytes of its lists, and the flattened scenes."""
    primitives: list[Json] = []
    worlds, stream = [], io.BytesIO(output)
    while text := stream.readline():
        line = json.loads(text)
        if "mesh" in line:
            primitives.append(line | {"lists": {}})
        elif "triangles" in line:
            worlds.append(line)
        else:
            key = line["target"], line["name"]
            primitives[-1]["lists"][key] = stream.read(line["bytes"])
    return primitives, worlds


def check_primitive(got: Json, want: Json) -> None:
    for key in ("mesh", "primitive", "mode", "vertices"):
        assert got[key] == want[key], f"{key} is {got[key]}, not {want[key]}"
    own = want["attributes"] | ({"indices": want["indices"]} if want["indices"] else {})
    lists = {
        (target, name): expected
        for target, attributes in enumerate([own, *want["targets"]], start=-1)
        for name, expected in attributes.items()
    }
    assert got["lists"].keys() == lists.keys(), f"has {list(got['lists'])}"
    for place, expected in lists.items():
        data = got["lists"][place]
        if isinstance(expected, str):
            assert hashlib.sha256(data).hexdigest() == expected, f"{place} differs"
            continue
        # Decoders round a lossy meshopt filter differently, so its answer is samples.
        values = memoryview(data).cast("f")
        for n, sample in enumerate(expected):
            value = values[n * len(values) // len(expected)]
            assert abs(value - sample) <= 1.01 / 127, f"{place} differs"


def check_world(got: Json, want: Json) -> None:
    assert got["triangles"] == want["triangles"], f"has {got['triangles']} triangles"
    bounds = want["min"] + want["max"]
    slack = 1e-4 * math.dist(want["min"], want["max"]) + 1e-6 * max(map(abs, bounds))
    for text, expected in zip(got["bounds"].split(), bounds, strict=True):
        assert abs(float.fromhex(text) - expected) <= slack, f"bounds are not {bounds}"


def check_model(file: Path, want: Json, poses: list[Json]) -> None:
    arguments = []
    for pose in poses:
        animation = pose["animation"]
        arguments += ["rest" if animation is None else animation, pose["time"]]
    done = run(file, *arguments)
    assert done.returncode == 0, done.stderr.decode()
    primitives, worlds = parse(done.stdout)
    for got, expected in zip(primitives, want["primitives"], strict=True):
        check_primitive(got, expected)
    for got, expected in zip(worlds, poses, strict=True):
        check_world(got, expected)


def check_refusal(file: Path, case: Json) -> None:
    done = run(file, "rest", 0)
    if case.get("either") and done.returncode == 0:
        return
    message = done.stderr.decode()
    assert done.returncode == 1, f"exit status {done.returncode}: {message}"
    # The answers name a command-line flag where the library names its option.
    mention = case.get("mentions", "").removeprefix("--")
    assert message.strip() and mention in message, message


def failure(check: partial[None]) -> str:
    try:
        check()
    except (AssertionError, ValueError) as error:
        return f"{check.args[0]}: {error}"
    return ""


def main() -> None:
    posed, checks = read_lines("corpus/posed.jsonl"), []
    for line in read_lines("corpus/expected.jsonl"):
        file = ANSWERS / "corpus" / line["file"]
        poses = [pose for pose in posed if pose["file"] == line["file"]]
        refused = partial(check_refusal, file, {})
        checks += [
            refused if "error" in line else partial(check_model, file, line, poses)
        ]
    for case in read_lines("cases/cases.jsonl"):
        if case["expect"] == "error":
            checks += [partial(check_refusal, ANSWERS / "cases" / case["file"], case)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = [text for text in pool.map(failure, checks) if text]
    print(
        *failures,
        f"{len(checks) - len(failures)} of {len(checks)} files agree",
        sep="\n",
    )
    sys.exit(1 if failures or not checks else 0)


if __name__ == "__main__":
    main()
