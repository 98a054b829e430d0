"""Every entry point, under a cap on memory, on small files that multiply something.

Each may succeed or raise `gltf_geom.Error`. None may abort, or run into the cap: that
would mean that something was spent outside `max_bytes`.
"""

import inspect
import io
import json
import os
import pickle
import random
import resource
import subprocess
import sys
import warnings

import numpy as np
import pytest
from builder import Model, sliding, textured, triangle
from PIL import Image

import gltf_geom
from gltf_geom import Field

MAX_BYTES = 16 << 20
CAP = 256 << 20
SEEDS = range(2)


def zeros(model, count, type="VEC3", **more):
    """An accessor that takes no bytes of the file."""
    return model.add("accessors", componentType=5126, type=type, count=count, **more)


def instance(model, count):
    attributes = {"TRANSLATION": zeros(model, count)}
    extension = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    model.json["nodes"][0]["extensions"] = extension


# In each, `a` times `b` bytes is well over the cap.
def a_name_on_instances(a, b):
    model = triangle(name="n" * a)
    instance(model, b)
    return model


def a_mesh_name_on_primitives(a, b):
    model = triangle()
    model.json["meshes"][0]["name"] = "n" * a
    model.json["meshes"][0]["primitives"] *= b
    return model


def an_accessor_name_on_primitives(a, b):
    model = triangle()
    model.json["accessors"][0]["name"] = "n" * a
    model.json["meshes"][0]["primitives"] *= b
    return model


def a_fault_on_primitives(a, b):
    model = triangle()
    normals = zeros(model, 3, "n" * a)
    model.json["meshes"][0]["primitives"][0]["attributes"]["NORMAL"] = normals
    model.json["meshes"][0]["primitives"] *= b
    return model


def a_uri_on_primitives(a, b):
    model = triangle()
    model.json["meshes"][0]["primitives"] *= b
    return model.text(uri="n" * a)


def weights_on_nodes(a, b):
    model = triangle()
    model.json["meshes"][0]["weights"] = [1] * a
    model.json["nodes"] *= b
    return model


def animated_weights_on_nodes(a, b):
    model = triangle()
    model.json["meshes"][0]["primitives"][0]["targets"] = [{}] * a
    model.json["nodes"] *= b
    keys = {"input": zeros(model, 1, "SCALAR"), "output": zeros(model, a, "SCALAR")}
    targets = [{"node": node, "path": "weights"} for node in range(b)]
    channels = [{"sampler": 0, "target": target} for target in targets]
    model.add("animations", samplers=[keys], channels=channels)
    return model


def vertices_on_instances(a, b):
    model = Model()
    model.place({"attributes": {"POSITION": zeros(model, a)}})
    instance(model, b)
    return model


def primitives_on_nodes(a, b):
    model = triangle()
    model.json["meshes"][0]["primitives"] *= b
    model.json["nodes"] *= a
    return model


def accessors_on_a_view(a, b):
    model = Model()
    model.accessor(np.zeros((a // 12, 3), "f4"))
    model.json["accessors"] *= b
    model.place(*({"attributes": {"POSITION": n}} for n in range(b)))
    return model


def a_count_alone(a, b):
    model = Model()
    model.place({"attributes": {"POSITION": zeros(model, a * b)}, "mode": 5})
    return model


def an_image_on_textures(a, b):
    Image.new("L", (a // 100, 100)).save(file := io.BytesIO(), "PNG")
    model = textured(file.getvalue())
    primitives = model.json["meshes"][0]["primitives"]
    for _ in range(b):
        source = model.add("images", **model.json["images"][0])
        colors = {"baseColorTexture": {"index": model.add("textures", source=source)}}
        material = model.add("materials", pbrMetallicRoughness=colors)
        primitives.append(primitives[0] | {"material": material})
    return model


def paths_to_a_node(a, b):
    model = triangle()
    for node in range((a * b).bit_length()):
        model.add("nodes", children=[node, node])
    return model


MULTIPLIERS = [
    a_name_on_instances,
    a_mesh_name_on_primitives,
    an_accessor_name_on_primitives,
    a_fault_on_primitives,
    a_uri_on_primitives,
    weights_on_nodes,
    animated_weights_on_nodes,
    vertices_on_instances,
    primitives_on_nodes,
    accessors_on_a_view,
    a_count_alone,
    an_image_on_textures,
    paths_to_a_node,
]


class Counter:
    """A file that keeps nothing, and takes no more than the cap."""

    size = 0

    def write(self, data):
        self.size += len(data)
        assert self.size < CAP


# Arguments for the methods that need some. Every other public member is found by itself.
ARGUMENTS = {
    "primitive": [(0,)],
    "frames": [(0, [0, 1])],
    "upload_plan": [("webgpu",), ("gl",)],
    "view_bytes": [(0,)],
    "interleave": [([Field("POSITION", "float32x3"), Field("NORMAL", "snorm8x4")],)],
    "sample": [(100,)],
    "sample_at": [([0], [[1, 0, 0]])],
    "clip": [],  # It needs a skeleton, so `exercise` calls it.
    "export": [(Counter(), format) for format in ("obj", "ply", "stl", "npz", "glb")],
    "close": [],
}


REFUSED = []


def attempt(what, call, *arguments, **options):
    print(what, flush=True)
    try:
        result = call(*arguments, **options)
        return list(result) if inspect.isgenerator(result) else result
    except gltf_geom.Error as error:
        assert "cannot allocate" not in error.message
        REFUSED.append(what)


def use_every_member(owner):
    for name, member in inspect.getmembers(type(owner)):
        if name.startswith("_"):
            continue
        if not inspect.isfunction(member):
            attempt(name, getattr, owner, name)
            continue
        for arguments in ARGUMENTS.get(name, [()]):
            attempt(name, member, owner, *arguments)


def exercise(content):
    limits = {"max_bytes": MAX_BYTES, "threads": 1}
    attempt("check", gltf_geom.check, content, **limits)
    everything = {"generate": ["normals", "tangents"], "material_colors": True}
    tidied = {"weld": True, "clean": True, "rows": True, "rig": True}
    for options in ({}, everything, tidied, {"animation": 0}):
        if mesh := attempt("load", gltf_geom.load, content, **options, **limits):
            use_every_member(mesh)
            attempt("pickle", pickle.dumps, mesh)
    with gltf_geom.open(content, **limits) as asset:
        use_every_member(asset)
        if mesh := attempt("rig", asset.flatten, rig=True):
            attempt("clip", asset.clip, mesh.skeleton, 0, range(100))
        use_every_member(asset.primitive(0))
        if accessor := attempt("accessor", asset.accessors.__getitem__, 0):
            use_every_member(accessor)


def cap_memory():
    with open("/proc/self/statm") as status:
        used = int(status.read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + CAP, used + CAP))


@pytest.mark.filterwarnings("ignore::gltf_geom.LossWarning")
def test_every_call_is_one_that_a_good_file_allows():
    exercise(sliding().glb())
    assert REFUSED == []


def resident():
    with open("/proc/self/statm") as status:
        return int(status.read().split()[1]) * resource.getpagesize()


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_release_frees_decoded_data_unless_it_is_in_use():
    # A meshopt stream of zeros: a header, 4 bytes for each 256 of output, a tail.
    count, model = 4 << 20, sliding()
    stream = model.accessor(np.zeros(1 + count // 256 * 48 + 32, "u1"))
    place = model.json["bufferViews"][stream]
    start = place["byteOffset"]
    model.data = model.data[:start] + b"\xa0" + model.data[start + 1 :]
    meshopt = {**place, "byteStride": 12, "count": count, "mode": "ATTRIBUTES"}
    place |= {"byteLength": 12 * count, "byteOffset": 0, "buffer": 1}
    place["extensions"] = {"EXT_meshopt_compression": meshopt}
    document = json.loads(model.text(uri="a.bin"))
    fallback = {"EXT_meshopt_compression": {"fallback": True}}
    document["buffers"].append({"byteLength": 12 * count, "extensions": fallback})

    asset = gltf_geom.open(json.dumps(document).encode(), buffers=lambda _: model.data)
    assert not asset.view_bytes(stream).any()
    before, frames = resident(), asset.frames(0, [0])
    assert not asset.release()
    del frames
    assert asset.release() and before - resident() > 10 * count
    assert len(asset.view_bytes(stream)) == 12 * count


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("name", [multiplier.__name__ for multiplier in MULTIPLIERS])
def test_it(name):
    run = subprocess.run(
        [sys.executable, __file__, name],
        capture_output=True,
        text=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        timeout=120,
        check=False,
    )
    assert run.returncode == 0, f"in {run.stdout.split()[-1:]}: {run.stderr[-2000:]}"


if __name__ == "__main__":
    import trimesh  # noqa: F401  `to_trimesh` would import it under the cap.

    warnings.simplefilter("ignore")
    cap_memory()
    for seed in SEEDS:
        b = random.Random(f"{sys.argv[1]} {seed}").randrange(3_000, 9_000)
        model = globals()[sys.argv[1]](2 * CAP // b, b)
        exercise(model if isinstance(model, bytes) else model.glb())
