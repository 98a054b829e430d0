"""Builds the small models that the Python package's tests read."""

import io
import json
import struct
from pathlib import Path

import numpy as np
from PIL import Image

TORUS = Path(__file__).parent.parent / "samples/torus.glb"
ARM = TORUS.with_name("arm.glb")
CORNERS = np.array([[0, 0, 0], [1, 0, 0], [0, 2, 0]], "f4")

CODES = {
    "i1": 5120,
    "u1": 5121,
    "i2": 5122,
    "u2": 5123,
    "i4": 5124,
    "u4": 5125,
    "f4": 5126,
}
TYPES = {
    (): "SCALAR",
    (2,): "VEC2",
    (3,): "VEC3",
    (4,): "VEC4",
    (2, 2): "MAT2",
    (4, 4): "MAT4",
}


class Model:
    def __init__(self):
        self.json, self.data = {"asset": {"version": "2.0"}}, b""

    def add(self, collection, **item):
        self.json.setdefault(collection, []).append(item)
        return len(self.json[collection]) - 1

    def view(self, content):
        offset, length = len(self.data), len(content)
        self.data += content + bytes(-length % 4)
        return self.add("bufferViews", buffer=0, byteOffset=offset, byteLength=length)

    def accessor(self, values, **more):
        """Store an array, packed. A matrix is given as a list of its columns."""
        return self.add(
            "accessors",
            bufferView=self.view(values.tobytes()),
            componentType=CODES[values.dtype.str[1:]],
            type=TYPES[values.shape[1:]],
            count=len(values),
            **more,
        )

    def primitive(self, positions=CORNERS, attributes=None, **more):
        bounds = {"min": positions.min(0).tolist(), "max": positions.max(0).tolist()}
        position = self.accessor(positions, **bounds)
        return {"attributes": {"POSITION": position, **(attributes or {})}, **more}

    def place(self, *primitives, **node):
        """Add a mesh, and a node that draws it."""
        mesh = self.add("meshes", primitives=[*primitives] or [self.primitive()])
        return self.add("nodes", mesh=mesh, **node)

    def text(self, **buffer):
        buffers = {"buffers": [{"byteLength": len(self.data), **buffer}]}
        return json.dumps(self.json | (buffers if self.data else {})).encode()

    def glb(self):
        text = self.text()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.data), b"BIN") + self.data
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks

    def save(self, path, uri=None):
        """Write a GLB or, given a buffer's URI, a .gltf and that buffer."""
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.text(uri=uri) if uri else self.glb())
        if uri:
            (path.parent / uri).write_bytes(self.data)
        return path


def triangle(**node):
    model = Model()
    model.place(**node)
    return model


def sliding():
    """A triangle whose animation "Slide" takes it from x = 0 to x = 8 in 2 seconds."""
    model = triangle()
    times = model.accessor(np.array([0, 2], "f4"), min=[0], max=[2])
    places = model.accessor(np.array([[0, 0, 0], [8, 0, 0]], "f4"))
    model.add(
        "animations",
        name="Slide",
        samplers=[{"input": times, "output": places}],
        channels=[{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
    )
    return model


def picture(format, mode, size=(37, 22), **options):
    """An image file of random texels, in one of Pillow's modes."""
    texels = np.random.default_rng(0).integers(0, 256, (*size[::-1], 4), np.uint8)
    image = Image.fromarray(texels)
    if mode == "I;16":
        image = Image.fromarray(texels.view(np.uint16)[..., 0])
    elif mode == "P":
        image = image.convert("RGB").quantize(2 ** options.get("bits", 8))
    image.convert(mode).save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def textured(file, **material):
    """A triangle whose base colour texture is this image file, with UVs beyond 0 and 1."""
    model = Model()
    uvs = model.accessor(np.array([[-1.3, -1.2], [3.1, -0.9], [-1.1, 3.3]], "f4"))
    model.add("textures", source=model.add("images", bufferView=model.view(file)))
    model.add(
        "materials", pbrMetallicRoughness={"baseColorTexture": {"index": 0}}, **material
    )
    model.place(model.primitive(attributes={"TEXCOORD_0": uvs}, material=0))
    return model


def labelled():
    """A triangle with a material, `_ID` and a second UV set; and a bare one at z = 1."""
    model = Model()
    uvs = model.accessor(CORNERS[:, :2])
    labels = model.accessor(np.array([7, 8, 9], "u2"))
    attributes = {"_ID": labels, "TEXCOORD_0": uvs, "TEXCOORD_1": uvs}
    model.place(model.primitive(attributes=attributes, material=model.add("materials")))
    model.place(translation=[0, 0, 1])
    return model


def overlong():
    """A model whose only accessor runs past its view."""
    model = triangle()
    model.json["accessors"][0]["count"] = 6
    return model


def short_normals():
    """A triangle with two normals."""
    model = Model()
    normals = model.accessor(np.array([[0, 0, 1]] * 2, "f4"))
    model.place(model.primitive(attributes={"NORMAL": normals}))
    return model


def large():
    """A model big enough to be shared among threads, and its positions."""
    positions = np.random.default_rng(1).random((600_000, 3), "f4")
    model = Model()
    model.place(model.primitive(positions))
    return model, positions
