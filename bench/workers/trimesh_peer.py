"""trimesh's side: the workers `flatten`, `export` and `sample`, and the command `pool IN OUT`."""

import multiprocessing
import os
import sys
from pathlib import Path
from typing import Any

import trimesh
from protocol import SAMPLES, Json, measure, output_path, serve


def load(path: str | Path) -> Any:
    return trimesh.load(path, force="mesh", process=False)


def describe(mesh: Any) -> Json:
    return {"triangles": len(mesh.faces), "bounds": mesh.bounds.ravel().tolist()}


def convert(source: str | Path, target: Path) -> None:
    """Write OBJ without its material files, or binary PLY."""
    options = {"write_texture": False} if target.suffix == ".obj" else {}
    target.parent.mkdir(parents=True, exist_ok=True)
    load(source).export(target, **options)


def sample(path: str) -> Json:
    mesh = load(path)

    def run() -> Any:
        # A new mesh each time, since trimesh keeps the areas that it has worked out.
        fresh = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
        return trimesh.sample.sample_surface(fresh, SAMPLES, seed=0)[0]

    return measure(run, lambda points: {"samples": len(points)})


def convert_tree(source: Path, target: Path) -> None:
    pairs = [
        (model, target / model.relative_to(source).with_suffix(".ply"))
        for model in sorted(source.rglob("*"))
        if model.suffix in (".glb", ".gltf")
    ]
    with multiprocessing.Pool(len(os.sched_getaffinity(0))) as pool:
        pool.starmap(convert, pairs, chunksize=16)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["flatten"]:
            serve(lambda path: measure(lambda: load(path), describe))
        case ["export"]:
            out = output_path()
            serve(lambda path: measure(lambda: convert(path, out), lambda _: {}))
        case ["sample"]:
            serve(sample)
        case ["pool", source, target]:
            convert_tree(Path(source), Path(target))
        case _:
            sys.exit(__doc__)
