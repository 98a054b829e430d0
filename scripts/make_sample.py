"""Write the samples: a quantized torus with colours, and a skinned arm, bare and textured."""

import json
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).parent.parent
RINGS, SIDES = 32, 16
RADIUS, TUBE = 1.0, 0.4
STEP = (RADIUS + TUBE) / 16383
COMPONENT_TYPES = {
    "int8": 5120,
    "uint8": 5121,
    "int16": 5122,
    "uint16": 5123,
    "float32": 5126,
}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
VERTICES, INDICES = 34962, 34963
NEAREST, CLAMP_TO_EDGE = 9728, 33071

Array = np.ndarray[Any, Any]
Json = dict[str, Any]


class Model:
    """A document of one mesh, and the bytes of its BIN chunk."""

    def __init__(self) -> None:
        self.data = b""
        self.views: list[Json] = []
        self.accessors: list[Json] = []

    def add(self, values: Array, target: int | None = None, **more: Any) -> int:
        rows = np.ascontiguousarray(values).view("u1")
        view: Json = {"buffer": 0, "byteOffset": len(self.data)}
        if target == VERTICES:
            rows = np.pad(rows, [(0, 0), (0, -rows.shape[1] % 4)])
            view["byteStride"] = rows.shape[1]
        self.views.append(
            view | {"byteLength": rows.size} | ({"target": target} if target else {})
        )
        self.data += rows.tobytes()
        accessor = {
            "bufferView": len(self.views) - 1,
            "componentType": COMPONENT_TYPES[values.dtype.name],
            "count": len(values),
            "type": TYPES[values.shape[1]],
        }
        self.accessors.append(accessor | more)
        return len(self.accessors) - 1

    def bounded(self, values: Array, target: int | None = None) -> int:
        return self.add(
            values, target, min=values.min(0).tolist(), max=values.max(0).tolist()
        )

    def fractions(self, values: Array, kind: str) -> int:
        stored = np.rint(values * np.iinfo(kind).max).astype(kind)
        return self.add(stored, VERTICES, normalized=True)

    def image(self, texels: Array) -> Json:
        """Rows of RGB as a PNG in a view."""

        def chunk(kind: bytes, data: bytes) -> bytes:
            check = zlib.crc32(kind + data)
            return struct.pack(f">I4s{len(data)}sI", len(data), kind, data, check)

        height, width, _ = texels.shape
        rows = b"".join(b"\0" + row.astype("u1").tobytes() for row in texels)
        png = b"\x89PNG\r\n\x1a\n"
        png += chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
        png += chunk(b"IDAT", zlib.compress(rows, 0)) + chunk(b"IEND", b"")
        view = {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(png)}
        self.views.append(view)
        self.data += png + b"\0" * (-len(png) % 4)
        return {"bufferView": len(self.views) - 1, "mimeType": "image/png"}

    def write(self, path: Path, attributes: Json, **more: Any) -> None:
        row = SIDES + 1
        quads = (np.arange(RINGS)[:, None] * row + np.arange(SIDES)).reshape(-1, 1)
        corners = (quads + [0, row, 1, 1, row, row + 1]).reshape(-1, 1)
        primitive: Json = {
            "attributes": attributes,
            "indices": self.add(corners.astype("<u2"), INDICES),
        }
        primitive |= {"material": 0} if "materials" in more else {}
        document = {
            "asset": {
                "version": "2.0",
                "generator": "gltf-geom scripts/make_sample.py",
            },
            "scene": 0,
            "meshes": [{"name": path.stem, "primitives": [primitive]}],
            "accessors": self.accessors,
            "bufferViews": self.views,
            "buffers": [{"byteLength": len(self.data)}],
        }
        text = json.dumps(document | more, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.data), b"BIN\0") + self.data
        header = struct.pack("<4sII", b"glTF", 2, 12 + len(chunks))
        path.write_bytes(header + chunks)


def grid() -> Array:
    """The two coordinates of each vertex, from 0 to 1. The seams have doubled vertices."""
    return np.mgrid[0 : 1 : (RINGS + 1) * 1j, 0 : 1 : (SIDES + 1) * 1j].reshape(2, -1)


def torus() -> None:
    u, v = grid()
    around, across = 2 * np.pi * u, 2 * np.pi * v
    outward = np.column_stack([-np.cos(around), 0 * u, np.sin(around)])
    normals = outward * np.cos(across)[:, None] + np.outer(np.sin(across), [0, 1, 0])
    positions = np.rint((RADIUS * outward + TUBE * normals) / STEP).astype("<i2")
    hues = 0.5 + 0.45 * np.cos(around[:, None] + [0, 2.1, 4.2])

    model = Model()
    attributes = {
        "POSITION": model.bounded(positions, VERTICES),
        "NORMAL": model.fractions(normals, "i1"),
        "TEXCOORD_0": model.fractions(np.column_stack([u, v]), "<u2"),
        "COLOR_0": model.fractions(hues**2.2, "u1"),
    }
    model.write(
        ROOT / "samples/torus.glb",
        attributes,
        extensionsUsed=["KHR_mesh_quantization"],
        extensionsRequired=["KHR_mesh_quantization"],
        scenes=[{"nodes": [0]}],
        nodes=[{"name": "torus", "mesh": 0, "scale": [STEP] * 3}],
    )


def bands(model: Model) -> Json:
    """A material that is red, yellow, green and blue as u goes from 0 to 1."""
    # The image runs the other way, so a reader that ignores the transform shows it.
    texels = np.array([[[0, 0, 255], [0, 255, 0], [255, 255, 0], [255, 0, 0]]])
    transform = {"KHR_texture_transform": {"offset": [1, 0], "scale": [-1, 1]}}
    texture = {"index": 0, "extensions": transform}
    surface = {"baseColorTexture": texture, "metallicFactor": 0}
    return {
        "extensionsUsed": list(transform),
        "materials": [{"name": "bands", "pbrMetallicRoughness": surface}],
        "textures": [{"source": 0, "sampler": 0}],
        "samplers": [{"magFilter": NEAREST, "wrapS": CLAMP_TO_EDGE}],
        "images": [model.image(texels)],
    }


def arm(path: Path, is_textured: bool) -> None:
    """A spindle 2 m tall, whose elbow swings a quarter turn each way."""
    u, v = grid()
    radius, angle = 0.2 * np.sqrt(np.sin(np.pi * u)), 2 * np.pi * v
    positions = np.column_stack([radius * np.cos(angle), 2 * u, radius * np.sin(angle)])
    forearm = np.rint(np.clip(4 * u - 1.5, 0, 1) * 255) / 255
    weights = np.column_stack([1 - forearm, forearm, 0 * u, 0 * u])
    binds = np.stack([np.eye(4)] * 2).reshape(2, 16)
    binds[1, 13] = -1
    halves = np.radians([0, 45, 0, -45, 0])
    turns = np.column_stack([0 * halves, 0 * halves, np.sin(halves), np.cos(halves)])

    model = Model()
    attributes = {
        "POSITION": model.bounded(positions.astype("<f4"), VERTICES),
        "JOINTS_0": model.add(((weights > 0) * [0, 1, 0, 0]).astype("u1"), VERTICES),
        "WEIGHTS_0": model.fractions(weights, "u1"),
    }
    if is_textured:
        attributes["TEXCOORD_0"] = model.fractions(np.column_stack([u, v]), "<u2")
    times = np.linspace(0, 2, 5, dtype="<f4")[:, None]
    sampler = {"input": model.bounded(times), "output": model.add(turns.astype("<f4"))}
    channel = {"sampler": 0, "target": {"node": 2, "path": "rotation"}}
    model.write(
        path,
        attributes,
        scenes=[{"nodes": [0, 1]}],
        nodes=[
            {"name": path.stem, "mesh": 0, "skin": 0},
            {"name": "shoulder", "children": [2]},
            {"name": "elbow", "translation": [0, 1, 0]},
        ],
        skins=[
            {"joints": [1, 2], "inverseBindMatrices": model.add(binds.astype("<f4"))}
        ],
        animations=[{"name": "Wave", "samplers": [sampler], "channels": [channel]}],
        **(bands(model) if is_textured else {}),
    )


if __name__ == "__main__":
    torus()
    arm(ROOT / "samples/arm.glb", is_textured=False)
    arm(ROOT / "crates/gltf-geom-drivers/examples/sleeve.glb", is_textured=True)
