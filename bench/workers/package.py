"""The Python package's side of each job. The arguments are a task and its threads."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from protocol import COLORED_POINTS, SAMPLES, Json, measure, output_path, serve

import gltf_geom

THREADS = int(sys.argv[2]) if sys.argv[2:] else 0


def checksum(streams: Iterable[Any]) -> Json:
    """The sum over streams of bits[i] * (i + 1), modulo 2^64."""
    words = (stream.view(np.uint32).ravel() for stream in streams if stream is not None)
    total = sum(int(w @ np.arange(1, w.size + 1, dtype=np.uint64)) for w in words)
    return {"checksum": f"{total % 2**64:016x}"}


def bounds(mesh: gltf_geom.Mesh) -> list[float] | None:
    return None if mesh.bounds is None else list(mesh.bounds.ravel().tolist())


def decode(path: str) -> Json:
    def streams(primitive: Any) -> list[Any]:
        maps = [primitive.attributes, *primitive.targets]
        return [primitive.indices, *(array for each in maps for array in each.values())]

    return measure(
        lambda: gltf_geom.open(path).decode(),
        lambda primitives: checksum(s for each in primitives for s in streams(each)),
    )


def read(path: str) -> Json:
    def run() -> list[Any]:
        primitives = gltf_geom.open(path).primitives
        return [s for each in primitives for s in (each.positions(), each.indices())]

    return measure(run, checksum)


def flatten(path: str) -> Json:
    return measure(
        lambda: gltf_geom.load(path),
        lambda mesh: {"triangles": len(mesh.triangles), "bounds": bounds(mesh)},
    )


def export(path: str) -> Json:
    return measure(lambda: gltf_geom.load(path).export(output_path()), lambda _: {})


def sample(path: str) -> Json:
    mesh = gltf_geom.load(path, keep=())
    return measure(
        lambda: mesh.sample(SAMPLES, seed=0),
        lambda samples: {"samples": len(samples.positions)},
    )


def colors(path: str) -> Json:
    def run() -> Any:
        mesh = gltf_geom.load(path, keep=(), material_colors=True, threads=THREADS)
        return mesh.sample(COLORED_POINTS, seed=0).colors

    return measure(
        run, lambda found: {"samples": len(found), "color": found.mean(0).tolist()}
    )


def weld(path: str) -> Json:
    return measure(
        lambda: gltf_geom.load(path, keep=(), weld=True, threads=THREADS),
        lambda mesh: {
            "triangles": len(mesh.triangles),
            "vertices": len(mesh.positions),
        },
    )


def pose(path: str) -> Json:
    asset = gltf_geom.open(path)
    duration = asset.animations[0].duration or 1
    times = ((0.7 + k / 60) % duration for k in range(2000))
    frames = asset.frames(0, [0.7, *times], keep=())
    next(frames)  # Loading is not timed.
    return measure(lambda: next(frames), lambda mesh: {"bounds": bounds(mesh)})


def check(path: str) -> Json:
    return measure(
        lambda: gltf_geom.check(path), lambda report: {"errors": len(report.errors)}
    )


TASKS: list[Callable[[str], Json]] = [
    decode,
    read,
    flatten,
    export,
    sample,
    colors,
    weld,
    pose,
    check,
]

if __name__ == "__main__":
    serve({task.__name__: task for task in TASKS}[sys.argv[1]])
