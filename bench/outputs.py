"""Counts what a contender wrote, without taking its word for it."""

from pathlib import Path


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
