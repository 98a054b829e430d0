"""What a loaded mesh can do."""

import copy
import io
import os
import pickle

import numpy as np
import pytest
import trimesh
from builder import CORNERS, TORUS, Model, large, triangle
from numpy.testing import assert_allclose, assert_array_equal

import gltf_geom


def mixed():
    """A named triangle, and then a line strip and points that share a node."""
    model = Model()
    model.place(model.primitive(material=model.add("materials")), name="sail")
    model.place(model.primitive(mode=3), model.primitive(mode=0))
    return gltf_geom.load(model.glb())


def test_repr():
    assert (
        repr(mixed()) == "<gltf_geom.Mesh: vertices=9, triangles=1, lines=2, points=3>"
    )
    assert repr(gltf_geom.load(TORUS).sample(2000)) == (
        "<gltf_geom.Samples: points=2000, with normals, uvs, colors>"
    )


def test_ranges_say_where_everything_came_from():
    ranges = mixed().ranges
    assert {name: ranges[name].tolist() for name in ranges.dtype.names} == {
        "node": [0, 1, 1],
        "mesh": [0, 1, 1],
        "primitive": [0, 0, 1],
        "material": [0, -1, -1],
        "name": ["sail", None, None],
        "corners": [3, 2, 1],
        "first_vertex": [0, 3, 6],
        "vertex_count": [3, 3, 3],
        "first_item": [0, 0, 0],
        "item_count": [1, 2, 3],
    }


def test_an_empty_scene_is_an_empty_mesh():
    mesh = gltf_geom.load(Model().text())
    assert (mesh.positions.shape, mesh.bounds, len(mesh.ranges)) == ((0, 3), None, 0)
    with pytest.raises(gltf_geom.NotFoundError, match="no surface"):
        mesh.sample(1)


def test_arrays_are_rusts_own_memory_and_writable():
    mesh = gltf_geom.load(TORUS)
    for array in (mesh.positions, mesh.triangles, mesh.colors, mesh.sample(5).normals):
        assert not array.flags.owndata and not isinstance(array.base, np.ndarray)
        assert array.flags.writeable and array.flags.c_contiguous


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_copy_has_everything(clone):
    mesh = gltf_geom.load(TORUS, fit=True)
    twin = clone(mesh)
    for name in (
        "positions",
        "normals",
        "uvs",
        "colors",
        "triangles",
        "ranges",
        "unit",
    ):
        assert_array_equal(getattr(twin, name), getattr(mesh, name))
    assert twin.ranges[0].name == "torus"
    assert_array_equal(twin.sample(9, seed=1).uvs, clone(mesh.sample(9, seed=1)).uvs)


def test_read_only_arrays_from_out_of_band_pickles_work():
    parts = []
    head = pickle.dumps(
        gltf_geom.load(triangle().glb()), 5, buffer_callback=parts.append
    )
    mesh = pickle.loads(head, buffers=[bytes(part) for part in parts])
    assert not mesh.positions.flags.writeable
    assert_array_equal(mesh.bounds, [[0, 0, 0], [1, 2, 0]])


def test_methods_follow_edits_of_any_type_and_order():
    mesh = gltf_geom.load(triangle().glb())
    mesh.positions *= 2
    assert_array_equal(mesh.bounds, [[0, 0, 0], [2, 4, 0]])
    mesh.positions = np.asfortranarray(CORNERS, "f8")[:, ::-1]
    mesh.triangles = [[0, 1, 2]]
    assert_array_equal(mesh.bounds, [[0, 0, 0], [0, 2, 1]])
    assert_array_equal(mesh.sample(2).normals, [[-1, 0, 0]] * 2)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("triangles", [[0, 1, 3]], "index of 3"),
        ("triangles", [[0, 1, -1]], "whole numbers"),
        ("triangles", [[0, 1, 2**32 + 2]], "whole numbers"),
        ("triangles", [0, 1, 2], r"expected \(n, 3\)"),
        ("positions", None, "`positions` has the shape"),
        ("uvs", np.zeros((2, 2)), "differ in length"),
    ],
)
@pytest.mark.filterwarnings("ignore::gltf_geom.LossWarning")
def test_arrays_that_do_not_go_together_are_refused(name, value, message, tmp_path):
    mesh = gltf_geom.load(triangle().glb())
    setattr(mesh, name, value)
    with pytest.raises(gltf_geom.UsageError, match=message):
        mesh.sample(1)
    with pytest.raises(gltf_geom.UsageError, match=message):
        mesh.export(tmp_path / "out.npz")
    assert not list(tmp_path.iterdir())


def test_bounds_name_the_primitive_that_is_not_finite():
    mesh = mixed()
    mesh.positions[7, 0] = np.nan
    with pytest.raises(gltf_geom.FormatError) as raised:
        _ = mesh.bounds
    assert raised.value.pointer == "/meshes/1/primitives/1"


def test_samples_lie_on_the_triangles_in_proportion_to_area():
    model = triangle()
    model.place(scale=[3, 1, 1], translation=[0, 0, 1])
    samples = gltf_geom.load(model.glb()).sample(40_000, seed=3)
    x, y, z = samples.positions.T
    assert_array_equal(z, samples.triangles)
    assert samples.triangles.mean() == pytest.approx(0.75, abs=0.01)
    assert (x / (1 + 2 * z) + y / 2).max() <= 1 + 1e-6 and min(x.min(), y.min()) >= 0


def test_only_the_seed_decides_the_samples():
    content = large()[0].glb()
    one, many = (gltf_geom.load(content, threads=threads) for threads in (1, 4))
    assert_array_equal(
        one.sample(50_000, 7).positions, many.sample(50_000, 7).positions
    )
    assert not np.array_equal(one.sample(9, 7).positions, one.sample(9, 8).positions)
    assert not np.array_equal(one.sample(9).positions, one.sample(9).positions)


@pytest.mark.parametrize("format", ["obj", "ply", "stl", "glb"])
def test_trimesh_reads_what_is_exported(format, tmp_path):
    mesh = gltf_geom.load(triangle(translation=[0, 0, 5]).glb())
    path, file = tmp_path / f"out.{format.upper()}", io.BytesIO()
    mesh.export(path)
    mesh.export(file, format)
    assert file.getvalue() == path.read_bytes()
    read = trimesh.load(path, force="mesh", process=False)
    assert_array_equal(read.triangles, [CORNERS + [0, 0, 5]])


def test_a_long_export_reaches_a_file_object_whole():
    model, positions = large()
    file = io.BytesIO()
    gltf_geom.load(model.glb()).export(file, "npz")
    assert_array_equal(np.load(io.BytesIO(file.getvalue()))["positions"], positions)


def test_what_a_format_cannot_hold_is_a_warning(tmp_path):
    with pytest.warns(
        gltf_geom.LossWarning, match="STL cannot hold: 2 lines, 3 points"
    ) as seen:
        mixed().export(tmp_path / "out.stl")
    assert seen[0].filename == __file__
    assert (tmp_path / "out.stl").stat().st_size == 84 + 50


def test_a_glb_warns_of_what_only_the_model_had():
    mesh = pickle.loads(pickle.dumps(gltf_geom.load(TORUS.with_name("arm.glb"))))
    with pytest.warns(gltf_geom.LossWarning, match="model's skins, animations"):
        mesh.export(io.BytesIO(), "GLB")
    mesh.export(io.BytesIO(), "npz")


def test_export_never_replaces_a_read_only_file(tmp_path):
    path = tmp_path / "kept.ply"
    path.touch(0o444)
    with pytest.raises(gltf_geom.Error, match="read-only"):
        mixed().export(path)
    assert path.read_bytes() == b""


def test_export_never_replaces_an_input(tmp_path, monkeypatch):
    triangle().save(tmp_path / "in/a.gltf", uri="a.bin")
    monkeypatch.chdir(tmp_path / "in")
    mesh = pickle.loads(pickle.dumps(gltf_geom.load("a.gltf")))
    monkeypatch.chdir(tmp_path)
    for name in ("in/a.gltf", "in/a.bin"):
        with pytest.raises(gltf_geom.UsageError, match="which is an input"):
            mesh.export(name, "glb")
    assert_array_equal(gltf_geom.load("in/a.gltf").positions, CORNERS)


def test_export_failures(tmp_path):
    mesh, closed = mixed(), io.BytesIO()
    closed.close()
    with pytest.raises(gltf_geom.UsageError, match="obj, ply, stl, npz, glb"):
        mesh.export(tmp_path / "out.fbx")
    with pytest.raises(gltf_geom.UsageError, match="`format`"):
        mesh.export(io.BytesIO())
    with pytest.raises(FileNotFoundError):
        mesh.export(tmp_path / "absent/out.ply")
    with pytest.raises(ValueError, match="closed file"):
        mesh.export(closed, "ply")


def test_to_trimesh():
    mesh = gltf_geom.load(TORUS)
    other = mesh.to_trimesh()
    assert other.volume == pytest.approx(2 * np.pi**2 * 0.4**2, rel=0.05)
    assert_array_equal(other.vertices, mesh.positions)
    assert_allclose(other.vertex_normals, mesh.normals, atol=1e-6)

    uv = gltf_geom.load(TORUS, keep="uvs").to_trimesh().visual.uv
    assert_allclose(
        uv, np.column_stack([mesh.uvs[:, 0], 1 - mesh.uvs[:, 1]]), atol=1e-7
    )


def test_trimesh_gets_srgb_colours_with_linear_alpha():
    mesh = gltf_geom.load(triangle().glb())
    mesh.colors = [[0.2, 0.2, 0.2, 0.2], [0, 0.001, 1, 1], [0.5, 0.5, 0.5, 1]]
    expected = [[124, 124, 124, 51], [0, 3, 255, 255], [188, 188, 188, 255]]
    assert_array_equal(mesh.to_trimesh().visual.vertex_colors, expected)


def test_trimesh_gets_no_made_up_texture():
    other = gltf_geom.load(TORUS, keep="uvs").to_trimesh()
    assert trimesh.sample.sample_surface(other, 5, sample_color=True)[2] is None
    written = gltf_geom.open(other.export(file_type="glb"))
    assert "images" not in written.json() and written.primitive(0).uvs() is not None


def test_ranges_share_each_name():
    model = triangle()
    model.json["meshes"][0]["name"] = "hull"
    model.add("nodes", mesh=0)
    first, second = gltf_geom.load(model.glb()).ranges.name
    assert first == "hull" and first is second


@pytest.mark.parametrize("rows", [[1], [1, 0], [1, 1], [0, 1, 1]])
def test_an_export_has_no_ranges_that_an_edit_made_wrong(rows):
    model, file = triangle(), io.BytesIO()
    model.place()
    mesh = gltf_geom.load(model.glb())
    mesh.triangles = mesh.triangles[rows]
    with pytest.warns(gltf_geom.LossWarning, match="ranges"):
        mesh.export(file, "npz")
    assert len(np.load(io.BytesIO(file.getvalue()))["range_node"]) == 0


def test_an_export_keeps_ranges_that_an_edit_left_right():
    mesh, file = mixed(), io.BytesIO()
    mesh.positions, mesh.triangles = mesh.positions * 2, mesh.triangles[:, ::-1]
    mesh.export(file, "npz")
    assert np.load(io.BytesIO(file.getvalue()))["range_node"].tolist() == [0, 1, 1]


def test_export_never_replaces_the_file_behind_a_file_object(tmp_path):
    path = triangle().save(tmp_path / "a.glb")
    for name in (path, os.open(path, os.O_RDONLY)):
        with open(name, "rb") as file:
            mesh = pickle.loads(pickle.dumps(gltf_geom.load(file)))
        with pytest.raises(gltf_geom.UsageError, match="which is an input"):
            mesh.export(path)
    assert path.read_bytes() == triangle().glb()
    for _ in range(2):
        mesh.export(tmp_path / "b.glb")
