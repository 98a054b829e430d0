"""Compares the sizes and errors of `convert --quantize --compress meshopt` with gltfpack's.

Both get each static model as plain floats, since gltfpack cannot read Draco. gltfpack is
told to keep as much as it can. Images are left out of the sizes. An error is the furthest
that a triangle's corner lies from every original one, over the scene's longest side.

It needs numpy and scipy, Node.js and cargo.
"""

import argparse
import gzip
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import tools
from inputs import given
from scipy.spatial import KDTree

KEEP = ["-cc", "-kn", "-km", "-ke", "-kv"]
SHRINK = ["--quantize", "--compress", "meshopt"]


def run(*words: str | Path) -> None:
    subprocess.run(words, check=True, capture_output=True)


def parts(path: Path) -> tuple[dict[str, Any], bytes, bytes]:
    """A GLB file's JSON, all that comes before its binary data, and that data."""
    data = path.read_bytes()
    end = 20 + int.from_bytes(data[12:16], "little")
    return json.loads(data[20:end]), data[: end + 8], data[end + 8 :]


def sizes(path: Path) -> list[int]:
    """The bytes of a GLB file without those of its images: raw, and gzipped."""
    document, head, data = parts(path)
    keep = np.ones(len(data), bool)
    for image in document.get("images", []):
        if "bufferView" in image:
            view = document["bufferViews"][image["bufferView"]]
            keep[view.get("byteOffset", 0) :][: view["byteLength"]] = False
    rest = head + np.frombuffer(data, np.uint8)[keep].tobytes()
    return [len(rest), len(gzip.compress(rest, 6))]


def has_tiled_uvs(path: Path) -> bool:
    """Whether a file that `convert --dequantize` wrote has UVs outside 0 to 1."""
    document, _, data = parts(path)
    for mesh in document.get("meshes", []):
        for primitive in mesh["primitives"]:
            for name, index in primitive["attributes"].items():
                uvs = document["accessors"][index]
                if name.startswith("TEXCOORD") and uvs["componentType"] == 5126:
                    view = document["bufferViews"][uvs["bufferView"]]
                    start = view["byteOffset"] + uvs.get("byteOffset", 0)
                    strides = view.get("byteStride", 8), 4
                    values = np.ndarray((uvs["count"], 2), "<f4", data, start, strides)
                    if values.min() < 0 or values.max() > 1:
                        return True
    return False


def corners(binary: str, path: Path) -> Any:
    arrays = path.with_suffix(".npz")
    run(binary, "export", path, "-o", arrays, "--recenter")
    with np.load(arrays) as mesh:
        is_corner = np.zeros(len(mesh["positions"]), bool)
        is_corner[mesh["triangles"]] = True
        return mesh["positions"][is_corner].astype(np.float64) + mesh["origin"]


def compare(binary: str, model: Path, folder: Path, errors: bool) -> Any:
    """Raw size, gzipped size and error: ours, and then gltfpack's. None unless static."""
    plain, ours, theirs = (folder / f"{name}.glb" for name in ("plain", "a", "b"))
    run(binary, "convert", model, "-o", plain, "--dequantize")
    if {"animations", "skins"} & parts(plain)[0].keys():
        return None
    run(binary, "convert", plain, "-o", ours, *SHRINK)
    flags = KEEP + ["-vtf"] * has_tiled_uvs(plain)
    run(*tools.node("node_modules/gltfpack/cli.js"), "-i", plain, "-o", theirs, *flags)
    rows = np.array([[*sizes(path), 0.0] for path in (ours, theirs)])
    if errors and len(original := corners(binary, plain)):
        tree, side = (
            KDTree(original, balanced_tree=False),
            np.ptp(original, axis=0).max(),
        )
        for row, path in zip(rows, (ours, theirs), strict=True):
            row[2] = tree.query(corners(binary, path))[0].max() / side
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", type=Path, help="a model, or a folder of them")
    parser.add_argument("--binary", help="gltf-geom (default: a release build)")
    parser.add_argument("--no-errors", action="store_true", help="measure only sizes")
    options = parser.parse_args()
    binary = options.binary or tools.release("gltf-geom")

    def show(name: str, rows: Any) -> None:
        raw, zipped, error = rows.T
        cells = [f"{a:,.0f} | {b:,.0f} | {a / b:.3f}" for a, b in (raw, zipped)]
        print(f"| {name} | {' | '.join(cells)} | {error[0]:.2e} | {error[1]:.2e} |")

    print(
        "| Model | Ours | gltfpack | Ratio | Gzipped | gltfpack | Ratio | Error | gltfpack |"
    )
    print("|---" * 9 + "|")
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for model in given(options.models, whole_folder=False):
            try:
                rows = compare(binary, model.path, Path(folder), not options.no_errors)
            except subprocess.CalledProcessError as error:
                print(f"| {model.name} | left out: {error.stderr[-120:]!r} |")
                continue
            if rows is not None:
                show(model.name, rows)
                results.append(rows)
    totals = np.sum(results, axis=0)
    totals[:, 2] = np.max(results, axis=0)[:, 2]
    show(f"{len(results)} models: total sizes, worst errors", totals)


if __name__ == "__main__":
    main()
