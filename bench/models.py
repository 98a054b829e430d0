"""The generated models. Each is a function of a random generator and a scale."""

import io
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
from document import Array, Document, Json
from numpy.random import Generator
from PIL import Image

GRID = 16383  # Quantized positions have 14 bits.


def tube(rng: Generator, vertices: float) -> tuple[dict[str, Array], Array]:
    """A rough vase in the unit cube: about that many vertices, and their triangles."""
    around = max(4, round(math.sqrt(vertices) * rng.uniform(0.8, 1.2)))
    rings = max(2, round(vertices / around))
    ring, step = np.divmod(np.arange(rings * around), around)
    u, v = step / (around - 1), ring / (rings - 1)
    waves, phase = rng.uniform(3, 15, 2)
    radius = 0.3 + 0.1 * np.sin(waves * v + phase) + rng.random(len(v)) * 0.2 / around
    slope = 0.1 * waves * np.cos(waves * v + phase)
    x, z = np.cos(2 * np.pi * u), np.sin(2 * np.pi * u)
    normals = np.stack([x, -slope, z], axis=1) / np.hypot(1, slope)[:, None]
    attributes = {
        "POSITION": np.stack([0.5 + radius * x, v, 0.5 + radius * z], axis=1),
        "NORMAL": normals,
        "TEXCOORD_0": np.stack([u, v], axis=1),
    }
    quads = np.flatnonzero((step < around - 1) & (ring < rings - 1))
    triangles = quads[:, None, None] + [[0, around, 1], [1, around, around + 1]]
    floats = {name: values.astype("<f4") for name, values in attributes.items()}
    return floats, triangles.reshape(-1, 3)


def quantize(floats: dict[str, Array]) -> dict[str, Array]:
    """The same surface in KHR_mesh_quantization's types, with a colour."""
    colour = np.insert(floats["POSITION"], 3, 1, axis=1)
    return {
        "POSITION": (floats["POSITION"] * GRID).round().astype("<u2"),
        "NORMAL": (floats["NORMAL"] * 127).round().astype("i1"),
        "TEXCOORD_0": (floats["TEXCOORD_0"] * 65535).round().astype("<u2"),
        "COLOR_0": (colour * 255).round().astype("u1"),
    }


def tubes(
    rng: Generator,
    vertices: float,
    parts: float = 1,
    *,
    quantized: bool = False,
    interleaved: bool = False,
    gaps: tuple[int, ...] = (0,),
    external: bool = False,
) -> Document:
    """That many vertices in all, shared among `parts` meshes of one primitive."""
    document, count = Document(), math.ceil(parts)
    store = document.interleaved if interleaved else document.separate
    for part in range(count):
        attributes, triangles = tube(rng, vertices / count)
        node = {"translation": rng.uniform(-20, 20, 3).tolist()} if count > 1 else {}
        if quantized:
            document.require("KHR_mesh_quantization")
            attributes, node["scale"] = quantize(attributes), [1 / GRID] * 3
        if external and part:
            document.buffers.append(bytearray())
        stored = store(attributes, gaps[part % len(gaps)])
        primitive = {"attributes": stored, "indices": document.indices(triangles)}
        document.place([primitive], **node)
    return document


def medium(rng: Generator, scale: float) -> Document:
    """A typical asset: a few meshes, and an image that is most of the file."""
    document = tubes(rng, 1e5 * scale, 20)
    side, png = math.ceil(1630 * math.sqrt(scale)), io.BytesIO()
    image = Image.frombytes("RGB", (side, side), rng.bytes(3 * side * side))
    image.save(png, "PNG", compress_level=0)
    view = document.view(png.getvalue())
    document.append("images", {"bufferView": view, "mimeType": "image/png"})
    return document


def morphs(rng: Generator, scale: float) -> Document:
    """Fifty sparse morph targets, each moving a twentieth of the vertices."""
    document = tubes(rng, 1e5 * scale)
    count = document.json["accessors"][0]["count"]
    moved, targets = math.ceil(count / 20), list[Json]()
    for start in rng.integers(count - moved, size=50):
        chosen = np.arange(start, start + moved, dtype="<u4")
        indices = {"bufferView": document.view(chosen.tobytes()), "componentType": 5125}
        targets.append({})
        for name in ("POSITION", "NORMAL"):
            deltas = np.zeros((count, 3), "<f4")
            deltas[chosen] = rng.normal(0, 0.01, (moved, 3))
            values = {"bufferView": document.view(deltas[chosen].tobytes())}
            sparse = {"count": moved, "indices": indices, "values": values}
            targets[-1][name] = document.accessor(deltas, True, sparse=sparse)
    document.json["meshes"][0]["primitives"][0]["targets"] = targets
    return document


def skinned(rng: Generator, scale: float) -> Document:
    """A chain of 32 joints that sways for two seconds; four influences a vertex."""
    document, joints = Document(), 32
    attributes, triangles = tube(rng, 1e5 * scale)
    lowest = (attributes["POSITION"][:, 1:2] * (joints - 4)).astype("u1")
    attributes["JOINTS_0"] = lowest + np.arange(4, dtype="u1")
    attributes["WEIGHTS_0"] = rng.dirichlet([4] * 4, len(lowest)).astype("<f4")
    times = document.packed(np.linspace(0, 2, 31, dtype="<f4"), bounded=True)
    samplers, channels = [], []
    for joint in range(joints):
        children = {"children": [joint + 1]} if joint + 1 < joints else {}
        document.append("nodes", {"translation": [0, 1 / joints, 0]} | children)
        turns = np.insert(rng.normal(0, 0.03, (31, 3)), 3, 1, axis=1)
        turns /= np.linalg.norm(turns, axis=1, keepdims=True)
        samplers.append(
            {"input": times, "output": document.packed(turns.astype("<f4"))}
        )
        channels.append(
            {"sampler": joint, "target": {"node": joint, "path": "rotation"}}
        )
    document.append("animations", {"samplers": samplers, "channels": channels})
    inverse_binds = np.tile(np.eye(4, dtype="<f4"), (joints, 1, 1))
    inverse_binds[:, 3, 1] = -np.arange(1, joints + 1) / joints
    matrices = document.packed(inverse_binds)
    document.append(
        "skins", {"joints": [*range(joints)], "inverseBindMatrices": matrices}
    )
    document.roots.append(0)
    stored = document.separate(attributes)
    document.place(
        [{"attributes": stored, "indices": document.indices(triangles)}], skin=0
    )
    return document


def shards(rng: Generator, scale: float) -> Document:
    """One mesh of 100,000 primitives, each a lone triangle."""
    document = Document()
    corners = rng.random((math.ceil(1e5 * scale), 3, 3), np.float32)
    document.place(
        [{"attributes": document.separate({"POSITION": c})} for c in corners]
    )
    return document


def shared(rng: Generator, scale: float) -> Document:
    """A thousand primitives that index one set of vertices."""
    document = Document()
    attributes, triangles = tube(rng, 1e6 * scale)
    stored = document.separate(attributes)
    parts = np.array_split(triangles, min(1000, len(triangles)))
    document.place(
        [{"attributes": stored, "indices": document.indices(p)} for p in parts]
    )
    return document


def instances(rng: Generator, scale: float) -> Document:
    """A million placements of one small mesh."""
    document, count = tubes(rng, 8), math.ceil(1e6 * scale)
    turns = rng.normal(size=(count, 4))
    transforms = {
        "TRANSLATION": rng.uniform(-500, 500, (count, 3)),
        "ROTATION": turns / np.linalg.norm(turns, axis=1, keepdims=True),
        "SCALE": rng.uniform(0.5, 2, (count, 3)),
    }
    stored = {name: document.packed(v.astype("<f4")) for name, v in transforms.items()}
    extension = "EXT_mesh_gpu_instancing"
    document.require(extension)
    document.json["nodes"][0]["extensions"] = {extension: {"attributes": stored}}
    return document


def extras(rng: Generator, scale: float) -> Document:
    """Little geometry under 30 MB of an application's own data."""
    document = tubes(rng, 1e5 * scale, 100)
    for item in document.json["meshes"] + document.json["nodes"]:
        rows = rng.random((math.ceil(1000 * scale), 6)).tolist()
        log = [{"note": 'a "quoted" {label}', "values": row} for row in rows]
        item["extras"] = {"log": log}
    return document


def save_tree(rng: Generator, scale: float, folder: Path) -> None:
    """10,000 models of 24 to 10,000 vertices in mixed layouts, a hundred a folder."""
    for number in range(math.ceil(1e4 * scale)):
        vertices = math.exp(rng.uniform(math.log(24), math.log(1e4)))
        quantized, interleaved, embedded = (rng.random(3) < [0.3, 0.3, 0.1]).tolist()
        parts = int(rng.integers(1, 5))
        name = f"{number // 100}/{number}.{'gltf' if embedded else 'glb'}"
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        model = tubes(
            rng, vertices, parts, quantized=quantized, interleaved=interleaved
        )
        model.save(folder / name)


MODELS: dict[str, Callable[[Generator, float], Document]] = {
    "float.glb": lambda r, s: tubes(r, 4e6 * s),
    "quantized.glb": lambda r, s: tubes(r, 4e6 * s, 64 * s, quantized=True),
    "interleaved.glb": lambda r, s: tubes(
        r, 4e6 * s, 64 * s, quantized=True, interleaved=True
    ),
    "many.glb": lambda r, s: tubes(r, 24 * 5e4 * s, 5e4 * s),
    "base64.gltf": lambda r, s: tubes(r, 6.7e5 * s),
    "tiny.glb": lambda r, _: tubes(r, 24),
    "morphs.glb": morphs,
    "medium.glb": medium,
    "strides.glb": lambda r, s: tubes(
        r, 1e6 * s, 16, quantized=True, gaps=(8, 20, 36, 64)
    ),
    "huge.glb": lambda r, s: tubes(r, 8e6 * s, quantized=True),
    "shards.glb": shards,
    "shared.glb": shared,
    "instances.glb": instances,
    "external.gltf": lambda r, s: tubes(r, 1e6 * s, 500, external=True),
    "pretty.glb": lambda r, s: tubes(r, 24 * 2e4 * s, 2e4 * s),
    "extras.glb": extras,
    "skinned.glb": skinned,
    "parts.glb": lambda r, s: tubes(r, 1e6 * s, 200),
    "whole.glb": lambda r, s: tubes(r, 1e6 * s),
}
TREE = "tree"


def save(name: str, seed: int, scale: float, path: Path) -> None:
    """Write the model of that name, which no other model's presence affects."""
    rng = np.random.default_rng([seed, *name.encode()])
    if name == TREE:
        save_tree(rng, scale, path)
    else:
        MODELS[name](rng, scale).save(path, indent=4 if name == "pretty.glb" else None)
