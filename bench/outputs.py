"""Counts what a contender wrote, without taking its word for it."""

import json
from pathlib import Path

import numpy as np


def obj(path: Path) -> dict[str, int]:
    with path.open("rb") as file:
        return {"triangles": sum(line.startswith(b"f ") for line in file)}


def ply(path: Path) -> dict[str, int]:
    with path.open("rb") as file:
        header = file.read(4096).partition(b"end_header")[0]
    if b"format binary" not in header:
        raise ValueError(f"{path.name} is not binary PLY")
    return {"triangles": int(header.partition(b"element face")[2].split()[0])}


def ply_tree(folder: Path) -> dict[str, int]:
    counts = [ply(file)["triangles"] for file in folder.rglob("*.ply")]
    return {"files": len(counts), "triangles": sum(counts)}


def stl(path: Path) -> dict[str, int]:
    return {"triangles": (path.stat().st_size - 84) // 50}


def npz(path: Path) -> dict[str, int]:
    return {"triangles": len(np.load(path)["triangles"])}


def glb(path: Path) -> dict[str, int]:
    """The triangles of a file that has one mesh."""
    with path.open("rb") as file:
        document = json.loads(file.read(int.from_bytes(file.read(20)[12:16], "little")))
    indices = document["meshes"][0]["primitives"][0]["indices"]
    return {"triangles": document["accessors"][indices]["count"] // 3}


def size(path: Path) -> dict[str, int]:
    files = path.iterdir() if path.is_dir() else [path]
    return {"bytes": sum(file.stat().st_size for file in files)}


def converted(path: Path) -> dict[str, int]:
    """The triangles that a GLB file's nodes place, and its size."""
    with path.open("rb") as file:
        document = json.loads(file.read(int.from_bytes(file.read(20)[12:16], "little")))
    meshes = [node["mesh"] for node in document["nodes"] if "mesh" in node]
    primitives = [p for mesh in meshes for p in document["meshes"][mesh]["primitives"]]
    lists = [p.get("indices", p["attributes"]["POSITION"]) for p in primitives]
    corners = sum(document["accessors"][index]["count"] for index in lists)
    return {"triangles": corners // 3, "output_bytes": path.stat().st_size}
