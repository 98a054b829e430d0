"""Write samples/torus.glb: a small quantized torus with vertex colours."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np

RINGS, SIDES = 32, 16
RADIUS, TUBE = 1.0, 0.4
STEP = (RADIUS + TUBE) / 16383
COMPONENT_TYPES = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123}

Array = np.ndarray[Any, Any]


def torus() -> dict[str, Array]:
    """Each attribute in its stored type, and the indices. The seams have doubled vertices."""
    u, v = np.mgrid[0 : 1 : (RINGS + 1) * 1j, 0 : 1 : (SIDES + 1) * 1j].reshape(2, -1)
    around, across = 2 * np.pi * u, 2 * np.pi * v
    outward = np.column_stack([-np.cos(around), 0 * u, np.sin(around)])
    normals = outward * np.cos(across)[:, None] + np.outer(np.sin(across), [0, 1, 0])
    hues = 0.5 + 0.45 * np.cos(around[:, None] + [0, 2.1, 4.2])

    row = SIDES + 1
    quads = (np.arange(RINGS)[:, None] * row + np.arange(SIDES)).reshape(-1, 1)
    return {
        "POSITION": np.rint((RADIUS * outward + TUBE * normals) / STEP).astype("<i2"),
        "NORMAL": np.rint(normals * 127).astype("i1"),
        "TEXCOORD_0": np.rint(np.column_stack([u, v]) * 65535).astype("<u2"),
        "COLOR_0": np.rint(hues**2.2 * 255).astype("u1"),
        "indices": (quads + [0, row, 1, 1, row, row + 1]).reshape(-1, 1).astype("<u2"),
    }


def glb(lists: dict[str, Array]) -> bytes:
    data = b""
    views: list[dict[str, Any]] = []
    accessors: list[dict[str, Any]] = []
    for number, (name, values) in enumerate(lists.items()):
        rows = values.view("u1")
        view: dict[str, Any] = {"buffer": 0, "byteOffset": len(data), "target": 34963}
        if name != "indices":
            rows = np.pad(rows, [(0, 0), (0, -rows.shape[1] % 4)])
            view |= {"byteStride": rows.shape[1], "target": 34962}
        views.append(view | {"byteLength": rows.size})
        data += rows.tobytes()

        accessor: dict[str, Any] = {
            "bufferView": number,
            "componentType": COMPONENT_TYPES[values.dtype.name],
            "count": len(values),
            "type": ["SCALAR", "VEC2", "VEC3"][values.shape[1] - 1],
        }
        if name == "POSITION":
            accessor |= {"min": values.min(0).tolist(), "max": values.max(0).tolist()}
        elif name != "indices":
            accessor["normalized"] = True
        accessors.append(accessor)

    attributes = {name: number for number, name in enumerate(lists)}
    primitive = {"indices": attributes.pop("indices"), "attributes": attributes}
    document = {
        "asset": {"version": "2.0", "generator": "gltf-geom scripts/make_sample.py"},
        "extensionsUsed": ["KHR_mesh_quantization"],
        "extensionsRequired": ["KHR_mesh_quantization"],
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "torus", "mesh": 0, "scale": [STEP] * 3}],
        "meshes": [{"name": "torus", "primitives": [primitive]}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": len(data)}],
    }
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", len(data), b"BIN\0") + data
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


if __name__ == "__main__":
    (Path(__file__).parent.parent / "samples/torus.glb").write_bytes(glb(torus()))
