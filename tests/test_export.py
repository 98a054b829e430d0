"""Reads what `export` and `batch` write with readers that are not ours."""

import json
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import trimesh

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "samples/torus.glb"


def run(*arguments):
    subprocess.run([ROOT / "target/debug/gltf-geom", *arguments], check=True)


def export(model, output, *options):
    run("export", model, "-o", output, *options)
    return output


def unpack(path):
    data = path.read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    return json.loads(data[20 : 20 + length]), data[20 + length :]


def edited(path, change):
    """The sample with its JSON changed."""
    document, rest = unpack(SAMPLE)
    change(document)
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    body = struct.pack("<I4s", len(text), b"JSON") + text + rest
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
    return path


@pytest.fixture(scope="module")
def torus():
    """The sample's world geometry, worked out with numpy."""
    document, rest = unpack(SAMPLE)

    def view(number, kind, width):
        view = document["bufferViews"][number]
        data = rest[8 + view["byteOffset"] :][: view["byteLength"]]
        return np.frombuffer(data, kind).reshape(-1, width)

    normals = view(1, "i1", 4)[:, :3]
    return {
        "positions": view(0, "<i2", 4)[:, :3] * document["nodes"][0]["scale"][0],
        "normals": normals / np.linalg.norm(normals, axis=1)[:, None],
        "uvs": view(2, "<u2", 2) / 65535,
        "colors": np.pad(
            view(3, "u1", 4)[:, :3] / 255,
            [(0, 0), (0, 1)],
            "constant",
            constant_values=1,
        ),
        "triangles": view(4, "<u2", 3),
    }


@pytest.fixture
def mixed(tmp_path):
    """The sample drawn as triangles, lines and points, 100 times over and once mirrored."""

    def change(document):
        primitives = document["meshes"][0]["primitives"]
        primitives += [primitives[0] | {"mode": 1}, primitives[0] | {"mode": 0}]
        document["nodes"] += [
            document["nodes"][0] | {"translation": [x, 0, 0]} for x in range(1, 100)
        ]
        document["nodes"].append({"mesh": 0, "scale": [-1e-4, 1e-4, 1e-4]})
        document["scenes"][0]["nodes"] = list(range(101))

    return edited(tmp_path / "mixed.glb", change)


def srgb(linear):
    return np.where(
        linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055
    )


def test_numpy_reads_npz(tmp_path, torus):
    arrays = np.load(export(SAMPLE, tmp_path / "out.npz"))
    for name, expected in torus.items():
        np.testing.assert_allclose(arrays[name], expected, atol=2e-7)
    assert (arrays["positions"].dtype, arrays["triangles"].dtype) == ("f4", "u4")
    assert (arrays["lines"].shape, arrays["points"].shape) == ((0, 2), (0,))
    origins = ("node", "mesh", "primitive", "material", "item_count")
    assert [arrays[f"range_{name}"].item() for name in origins] == [0, 0, 0, -1, 1024]
    assert arrays["unit"] == 1


@pytest.mark.parametrize("extension", ["obj", "ply", "stl", "glb"])
def test_trimesh_reads_the_triangles(tmp_path, torus, extension):
    mesh = trimesh.load(
        export(SAMPLE, tmp_path / f"out.{extension}"), force="mesh", process=False
    )
    np.testing.assert_allclose(
        mesh.triangles, torus["positions"][torus["triangles"]], atol=2e-7
    )
    assert mesh.volume == pytest.approx(2 * np.pi**2 * 0.4**2, rel=0.05)


@pytest.mark.parametrize("extension", ["obj", "ply"])
def test_trimesh_reads_srgb_colours_and_flipped_uvs(tmp_path, torus, extension):
    def read(attributes):
        path = export(SAMPLE, tmp_path / f"out.{extension}", "--attributes", attributes)
        return trimesh.load(path, process=False, maintain_order=True)

    colors = read("colors").visual.vertex_colors
    np.testing.assert_array_equal(colors, np.rint(srgb(torus["colors"]) * 255))
    mesh = read("uvs,normals")
    np.testing.assert_allclose(
        mesh.visual.uv, torus["uvs"] * [1, -1] + [0, 1], atol=2e-7
    )
    np.testing.assert_allclose(mesh.vertex_normals, torus["normals"], atol=2e-7)


def test_large_outputs_keep_their_order_and_their_lines(tmp_path, mixed):
    arrays = dict(np.load(export(mixed, tmp_path / "out.npz")))
    assert [len(arrays[name]) for name in ("triangles", "lines", "points")] == [
        101 * 3072 // n for n in (3, 2, 1)
    ]

    ply = trimesh.load(
        export(mixed, tmp_path / "out.ply", "--threads", "3"), process=False
    )
    raw = ply.metadata["_ply_raw"]
    np.testing.assert_array_equal(raw["vertex"]["data"]["x"], arrays["positions"][:, 0])
    np.testing.assert_array_equal(
        raw["face"]["data"]["vertex_indices"]["f1"], arrays["triangles"]
    )
    np.testing.assert_array_equal(raw["edge"]["data"]["vertex2"], arrays["lines"][:, 1])

    stl = trimesh.load(
        export(mixed, tmp_path / "out.stl", "--threads", "3"), process=False
    )
    np.testing.assert_array_equal(
        stl.triangles, arrays["positions"][arrays["triangles"]]
    )

    obj = (
        export(mixed, tmp_path / "out.obj", "--attributes", "none", "--threads", "3")
        .read_text()
        .splitlines()
    )
    for keyword, name in [
        ("v", "positions"),
        ("f", "triangles"),
        ("l", "lines"),
        ("p", "points"),
    ]:
        rows = [line[2:] for line in obj if line.startswith(f"{keyword} ")]
        values = np.array(" ".join(rows).split(), arrays[name].dtype)
        values = values.reshape(arrays[name].shape)
        np.testing.assert_array_equal(values, arrays[name] + (keyword != "v"))
    assert sum(line.startswith("o ") for line in obj) == 101


def test_the_khronos_validator_finds_no_errors_in_a_glb(tmp_path, mixed):
    empty = edited(
        tmp_path / "empty.glb", lambda document: document.update(scenes=[{}])
    )
    outputs = [
        export(SAMPLE, tmp_path / "plain.glb"),
        export(
            mixed, tmp_path / "all.glb", "--attributes", "tangents,uvs,colors", "--fit"
        ),
        export(empty, tmp_path / "nothing.glb"),
    ]
    validate = ["node", ROOT / "tests/validate.mjs", *outputs]
    reports = subprocess.run(
        validate, check=True, capture_output=True
    ).stdout.splitlines()
    assert [json.loads(report) for report in reports] == [[], [], []]


def test_batch_samples_lie_on_the_surface(tmp_path):
    run("batch", SAMPLE, "-o", tmp_path, "--samples", "500")
    arrays = np.load(tmp_path / "torus.glb.npz")
    x, y, z = arrays["positions"].T
    np.testing.assert_allclose(
        np.hypot(np.hypot(x, z) - 1, y), np.full(500, 0.4), atol=0.02
    )
    np.testing.assert_allclose(arrays["normals"][:, 1], y / 0.4, atol=0.03)
