"""Welding, named attributes, samples and rigs, from Python and from the program."""

import io
import json
import os
import pickle
import shutil

import numpy as np
import pytest
import trimesh
from builder import (
    ARM,
    CORNERS,
    TORUS,
    Model,
    labelled,
    picture,
    sliding,
    textured,
    triangle,
)
from compare_datasets import compare_rig, compare_welding, skinned
from numpy.testing import assert_allclose, assert_array_equal
from test_export import export, run

import gltf_geom

SOURCES = ["sample_triangles", "barycentric", "nodes", "materials"]


def test_welding_closes_the_torus():
    counts = compare_welding(TORUS)
    assert counts == {"watertight as loaded": False, "watertight when welded": True}
    solid = gltf_geom.load(TORUS, keep=(), weld=True).to_trimesh()
    assert (solid.is_watertight, solid.euler_number) == (True, 0)


def test_cleaning_keeps_the_ranges_right(tmp_path):
    model = Model()
    indices = model.accessor(np.array([0, 1, 2, 0, 0, 1, 1, 2, 0], "u2"))
    model.place(model.primitive(indices=indices))
    model.place(model.primitive(CORNERS * np.float32([1, -1, 1])))
    path = model.save(tmp_path / "a.glb")
    mesh = gltf_geom.load(path, weld=True, clean=True)
    assert mesh.triangles.tolist() == [[0, 1, 2], [0, 1, 3]]
    arrays = np.load(export(path, tmp_path / "a.npz", "--weld", "--clean"))
    assert_array_equal(arrays["triangles"], mesh.triangles)
    assert arrays["range_item_count"].tolist() == [1, 1]
    assert arrays["range_vertex_count"].tolist() == [3, 4]


def test_fitting_to_the_sphere(tmp_path):
    mesh = gltf_geom.load(ARM, fit="sphere")
    assert_allclose(np.linalg.norm(mesh.positions, axis=1).max(), 1, 1e-6)
    arrays = np.load(export(ARM, tmp_path / "a.npz", "--fit-sphere"))
    assert_array_equal(arrays["positions"], mesh.positions)
    assert np.ptp(gltf_geom.load(ARM, fit="box").positions, 0).max() == 1
    with pytest.raises(gltf_geom.UsageError, match="`fit` is 'ball'"):
        gltf_geom.load(ARM, fit="ball")


@pytest.mark.filterwarnings("ignore:left out the model's materials")
def test_named_attributes_reach_python_and_every_format_that_holds_them(tmp_path):
    path = labelled().save(tmp_path / "a.glb")
    mesh = gltf_geom.load(path, attributes=["_ID", "TEXCOORD_1"], rows=True)
    expected = {
        "_ID": [7, 8, 9, -1, -1, -1],
        "TEXCOORD_1": [*CORNERS[:, :2], *[[np.nan] * 2] * 3],
        "rows": [0, 1, 2] * 2,
    }
    options = ["--named-attributes", "_ID,TEXCOORD_1", "--rows"]
    arrays = np.load(export(path, tmp_path / "a.npz", *options))
    for name, values in expected.items():
        assert_array_equal(mesh.attributes[name], values)
        assert_array_equal(arrays[name], mesh.attributes[name], strict=True)

    with open(export(path, tmp_path / "a.ply", *options), "rb") as file:
        stored = trimesh.exchange.ply.load_ply(file)["metadata"]["_ply_raw"]["vertex"][
            "data"
        ]
    assert_array_equal(stored["_ID"], expected["_ID"])
    assert_array_equal(stored["TEXCOORD_1_1"], mesh.attributes["TEXCOORD_1"][:, 1])

    with pytest.warns(gltf_geom.LossWarning, match="GLB cannot hold: TEXCOORD_1$"):
        mesh.export(tmp_path / "b.glb")
    assert gltf_geom.check(tmp_path / "b.glb").is_valid
    again = gltf_geom.load(tmp_path / "b.glb", attributes=["_ID", "_ROWS"])
    assert_array_equal(again.attributes["_ID"], expected["_ID"])
    with pytest.warns(gltf_geom.LossWarning, match="hold: _ID, TEXCOORD_1, rows$"):
        mesh.export(io.BytesIO(), "obj")


def test_attributes_of_the_callers_own():
    mesh = gltf_geom.load(triangle().glb())
    mesh.attributes["big"] = [1, 2**40, 3]
    mesh.attributes["place"] = mesh.positions.astype(float)[:, :2]
    samples = mesh.sample(50, 0)
    assert_allclose(samples.attributes["place"], samples.positions[:, :2], atol=1e-6)
    nearest = np.array([1, 2**40, 3])[samples.barycentric.argmax(1)]
    assert_array_equal(samples.attributes["big"], nearest)
    mesh.export(file := io.BytesIO(), "ply")
    stored = trimesh.load(io.BytesIO(file.getvalue()), "ply", process=False)
    assert stored.metadata["_ply_raw"]["vertex"]["data"]["big"].tolist() == [
        1,
        2**40,
        3,
    ]

    for format, name, values, reason in [
        ("npz", "positions", [1, 2, 3], "something else of that name"),
        ("ply", "x", [1, 2, 3], "something else of that name"),
        ("npz", "../a", [1, 2, 3], "only ASCII"),
        ("ply", "a\nend_header", [1, 2, 3], "only ASCII"),
        ("npz", "a", [1, 2], "differ in length"),
        ("npz", "a", ["a"] * 3, "numbers"),
        ("npz", "a", np.ones((3, 2, 2)), "shape"),
    ]:
        mesh.attributes = {name: values}
        with pytest.raises(gltf_geom.UsageError, match=reason):
            mesh.export(io.BytesIO(), format)


def test_samples_say_where_they_came_from():
    mesh = gltf_geom.load(labelled().glb())
    samples = mesh.sample(200, 0)
    corners = mesh.positions[mesh.triangles[samples.triangles]]
    blend = np.einsum("nc,ncv->nv", samples.barycentric, corners)
    assert_allclose(samples.positions, blend, atol=1e-6)
    assert_array_equal(samples.nodes, samples.positions[:, 2] > 0.5)
    assert_array_equal(samples.materials, -samples.nodes)


def test_samples_follow_a_mesh_to_another_frame():
    with gltf_geom.open(sliding().glb()) as asset:
        first, later = asset.frames(0, [0, 1])
    samples = first.sample(100, 0)
    moved = later.sample_at(samples.triangles, samples.barycentric)
    assert_allclose(moved.positions, samples.positions + [4, 0, 0], atol=1e-6)
    with pytest.raises(gltf_geom.NotFoundError, match="triangle 1"):
        later.sample_at([1], [[1, 0, 0]])


def test_face_normals():
    mesh = gltf_geom.load(TORUS)
    samples = mesh.sample(100, 0, face_normals=True)
    expected = mesh.to_trimesh().face_normals[samples.triangles]
    assert_allclose(samples.normals, expected, atol=1e-5)


def test_a_cloud_gives_its_own_points():
    model = Model()
    model.place(model.primitive(mode=0))
    positions = gltf_geom.load(model.glb()).sample(3, 0).positions
    assert sorted(positions.tolist()) == sorted(CORNERS.tolist())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", ["npz", "ply", "obj", "glb"])
def test_python_export_and_batch_write_the_same_samples(format, tmp_path):
    path = textured(picture("JPEG", "RGB")).save(tmp_path / "a.glb")
    mesh = gltf_geom.load(path, material_colors=True, fit=True)
    mesh.sample(99, 5, face_normals=True).export(tmp_path / f"python.{format}")
    options = [
        "--samples",
        "99",
        "--seed",
        "5",
        "--face-normals",
        "--material-colors",
        "--fit",
    ]
    expected = export(path, tmp_path / f"cli.{format}", *options).read_bytes()
    run("batch", path, "-o", tmp_path / "out", "--format", format, *options)
    assert (tmp_path / f"python.{format}").read_bytes() == expected
    assert (tmp_path / f"out/a.glb.{format}").read_bytes() == expected


@pytest.mark.parametrize(
    ("options", "keys"),
    [
        ([], ["normals", "tangents", "uvs", "colors"]),
        (["--samples", "10"], ["normals", "uvs", "colors", *SOURCES]),
        (["--clips", "4"], ["joints", "joint_names", "clip_matrices"]),
    ],
)
def test_the_outputs_of_a_batch_have_the_same_keys(options, keys, tmp_path):
    shutil.copytree(TORUS.parent, tmp_path / "in")
    triangle().save(tmp_path / "in/bare.glb")
    if "--samples" not in options:
        Model().save(tmp_path / "in/empty.glb")
    run("batch", tmp_path / "in", "-o", tmp_path / "out", *options)
    outputs = {path.name: dict(np.load(path)) for path in tmp_path.glob("out/*.npz")}
    assert len(outputs) == len(os.listdir(tmp_path / "in"))
    ranks = [{key: array.ndim for key, array in it.items()} for it in outputs.values()]
    assert all(each == ranks[0] for each in ranks)
    assert set(keys) <= set(ranks[0])
    assert outputs["bare.glb.npz"]["uvs"].shape == (0, 2)


def test_a_batch_redoes_a_model_whose_texture_changed(tmp_path):
    model = textured(b"")
    model.json["images"] = [{"uri": "paint.png"}]
    path = model.save(tmp_path / "a.glb")

    def stamp_and_colors(mode):
        if mode:
            (tmp_path / "paint.png").write_bytes(picture("PNG", mode))
        run("batch", path, "-o", tmp_path / "out", "--material-colors")
        line = json.loads((tmp_path / "out/manifest.jsonl").read_text())
        return line["stamp"], np.load(tmp_path / "out/a.glb.npz")["colors"].tolist()

    first = stamp_and_colors("RGB")
    assert stamp_and_colors(None) == first
    assert stamp_and_colors("L")[1] != first[1]


@pytest.mark.parametrize("options", [{}, {"fit": "sphere", "z_up": True}])
def test_skinning_in_numpy_gives_what_load_gives(options, tmp_path):
    for path in (ARM, sliding().save(tmp_path / "a.glb")):
        assert compare_rig(path, **options) == {"animated": True}


def test_a_skeleton_survives_pickling():
    mesh = pickle.loads(pickle.dumps(gltf_geom.load(ARM, rig=True, bind_pose=True)))
    skeleton = mesh.skeleton
    with gltf_geom.open(ARM) as asset:
        nodes, clip = asset.json()["nodes"], asset.clip(skeleton, "Wave", [0, 0.5, 1])
        frame = asset.flatten(animation="Wave", time=0.5, rig=True)
    assert clip.shape == (3, len(skeleton), 4, 4)
    assert_allclose(frame.skeleton.matrices, clip[1], atol=1e-12)
    assert_allclose(skinned(mesh, clip[1]), frame.positions, atol=1e-5)
    assert skeleton.names == tuple(nodes[node].get("name") for node in skeleton.nodes)
    for node, parent in zip(skeleton.nodes[1:], skeleton.parents[1:], strict=True):
        assert node in nodes[skeleton.nodes[parent]]["children"]


def test_an_exported_rig_plays_in_numpy(tmp_path):
    arrays = np.load(export(ARM, tmp_path / "a.npz", "--bind-pose", "--clips", "4"))
    mesh = gltf_geom.load(ARM, rig=True, bind_pose=True)
    for key in ("positions", "joints", "weights"):
        assert_array_equal(arrays[key], getattr(mesh, key))
    for key in ("names", "nodes", "parents", "matrices", "inverse_binds"):
        assert_array_equal(arrays[f"joint_{key}"], getattr(mesh.skeleton, key))
    with gltf_geom.open(ARM) as asset:
        times = np.arange(0, asset.animations[0].duration + 0.01, 0.25)
        frames = [frame.positions for frame in asset.frames("Wave", times)]
    assert arrays["clip_names"].tolist() == ["Wave"]
    assert arrays["clip_starts"].tolist() == [0, len(times)]
    assert_array_equal(arrays["clip_times"], times)
    played = [skinned(mesh, matrices) for matrices in arrays["clip_matrices"]]
    assert_allclose(played, frames, atol=1e-5)
