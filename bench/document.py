"""Builds a glTF document from numpy arrays, and saves it in any container."""

import base64
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Json = dict[str, Any]

COMPONENT_TYPES = {
    "i1": 5120,
    "u1": 5121,
    "i2": 5122,
    "u2": 5123,
    "u4": 5125,
    "f4": 5126,
}
ELEMENT_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
NORMALIZED = ("NORMAL", "TEXCOORD", "COLOR", "WEIGHTS")
ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER = 34962, 34963


class Document:
    """A model under construction. Views go into the last of `buffers`."""

    def __init__(self) -> None:
        self.json: Json = {"asset": {"version": "2.0"}, "scene": 0}
        self.roots: list[int] = []
        self.buffers = [bytearray()]

    def append(self, array: str, item: Json) -> int:
        items: list[Json] = self.json.setdefault(array, [])
        items.append(item)
        return len(items) - 1

    def require(self, extension: str) -> None:
        for key in ("extensionsUsed", "extensionsRequired"):
            self.json[key] = sorted({*self.json.get(key, []), extension})

    def view(self, data: bytes, **more: Any) -> int:
        buffer = self.buffers[-1]
        buffer.extend(bytes(-len(buffer) % 4))
        place = {"buffer": len(self.buffers) - 1, "byteOffset": len(buffer)}
        buffer.extend(data)
        return self.append("bufferViews", place | {"byteLength": len(data)} | more)

    def accessor(self, values: Array, bounded: bool = False, **more: Any) -> int:
        """An accessor of the shape and type of `values`; `more` says where they are."""
        rows = values.reshape(len(values), -1)
        item = more | {
            "componentType": COMPONENT_TYPES[rows.dtype.str[1:]],
            "count": len(rows),
            "type": ELEMENT_TYPES[rows.shape[1]],
        }
        if bounded:
            item |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        return self.append("accessors", item)

    def packed(self, values: Array, bounded: bool = False, **view: Any) -> int:
        """An accessor with a view to itself."""
        index = self.view(values.tobytes(), **view)
        return self.accessor(values, bounded, bufferView=index)

    def indices(self, triangles: Array) -> int:
        kind = "<u2" if triangles.max() < 0xFFFF else "<u4"
        return self.packed(triangles.ravel().astype(kind), target=ELEMENT_ARRAY_BUFFER)

    def interleaved(self, attributes: Mapping[str, Array], gap: int = 0) -> Json:
        """Attributes that share one view, with `gap` unused bytes after each vertex."""
        offsets, stride = {}, 0
        for name, values in attributes.items():
            offsets[name] = stride
            stride += (values[0].nbytes + 3) // 4 * 4
        stride += gap
        count = len(next(iter(attributes.values())))
        block = np.zeros((count, stride), np.uint8)
        for name, values in attributes.items():
            columns = slice(offsets[name], offsets[name] + values[0].nbytes)
            block[:, columns] = np.ascontiguousarray(values).view(np.uint8)
        view = self.view(block.tobytes(), byteStride=stride, target=ARRAY_BUFFER)
        accessors = {}
        for name, values in attributes.items():
            more: Json = {"bufferView": view, "byteOffset": offsets[name]}
            if values.dtype.kind != "f" and name.startswith(NORMALIZED):
                more["normalized"] = True
            accessors[name] = self.accessor(values, name == "POSITION", **more)
        return accessors

    def separate(self, attributes: Mapping[str, Array], gap: int = 0) -> Json:
        """Attributes with a view each."""
        return {
            name: self.interleaved({name: values}, gap)[name]
            for name, values in attributes.items()
        }

    def place(self, primitives: list[Json], **node: Any) -> None:
        """A mesh, on a root node of its own."""
        name = f"object {len(self.roots)}"
        mesh = self.append("meshes", {"name": name, "primitives": primitives})
        self.roots.append(self.append("nodes", {"name": name, "mesh": mesh} | node))

    def save(self, path: Path, indent: int | None = None) -> None:
        """GLB or JSON, by suffix. JSON embeds one buffer, and puts several in files."""
        buffers: list[Json] = [{"byteLength": len(data)} for data in self.buffers]
        if len(buffers) > 1:
            for number, data in enumerate(self.buffers):
                buffers[number]["uri"] = name = f"{path.stem}-{number}.bin"
                path.with_name(name).write_bytes(data)
        elif path.suffix == ".gltf":
            payload = base64.b64encode(self.buffers[0]).decode()
            buffers[0]["uri"] = f"data:application/gltf-buffer;base64,{payload}"
        whole = self.json | {"scenes": [{"nodes": self.roots}], "buffers": buffers}
        separators = None if indent else (",", ":")
        content = json.dumps(whole, indent=indent, separators=separators).encode()
        if path.suffix == ".glb":
            body = _chunk(b"JSON", content, b" ") + _chunk(
                b"BIN\0", self.buffers[0], b"\0"
            )
            content = b"glTF" + _u32(2) + _u32(12 + len(body)) + body
        path.write_bytes(content)


def _chunk(kind: bytes, data: bytes | bytearray, filler: bytes) -> bytes:
    padding = filler * (-len(data) % 4)
    return _u32(len(data) + len(padding)) + kind + data + padding


def _u32(number: int) -> bytes:
    return number.to_bytes(4, "little")
