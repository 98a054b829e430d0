"""`load`: its sources and its options."""

import io
import mmap
import os
import posixpath
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from builder import CORNERS, TORUS, Model, short_normals, sliding, triangle
from numpy.testing import assert_allclose, assert_array_equal

import gltf_geom


def mapped(path):
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


@pytest.mark.parametrize(
    "source",
    [
        str,
        lambda path: path,
        lambda path: path.read_bytes(),
        lambda path: bytearray(path.read_bytes()),
        lambda path: memoryview(path.read_bytes()),
        lambda path: np.fromfile(path, "u1"),
        lambda path: io.BytesIO(path.read_bytes()),
        lambda path: path.open("rb"),
        mapped,
    ],
)
def test_every_kind_of_source_gives_the_world_mesh(source, tmp_path):
    path = triangle(translation=[1, 2, 3]).save(tmp_path / "é.glb")
    mesh = gltf_geom.load(source(path))
    assert_array_equal(mesh.positions, CORNERS + np.float32([1, 2, 3]), strict=True)
    assert_array_equal(mesh.triangles, np.uint32([[0, 1, 2]]), strict=True)
    assert (mesh.lines.shape, mesh.points.shape) == ((0, 2), (0,))


def test_ray_and_trimesh_are_imported_only_on_use():
    code = """if True:
        import sys, gltf_geom
        assert not {"ray", "trimesh"} & set(sys.modules)
        assert gltf_geom.ray.read_gltf
    """
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_path_need_not_be_unicode(tmp_path):
    path = triangle().save(tmp_path / os.fsdecode(b"\xff.glb"))
    assert_array_equal(gltf_geom.load(path).positions, CORNERS)


def test_other_sources_are_refused_by_name():
    with pytest.raises(TypeError, match="not int"):
        gltf_geom.load(3)
    with TORUS.open() as text, pytest.raises(TypeError, match="'rb'"):
        gltf_geom.load(text)
    with pytest.raises(TypeError, match="binary file"):
        gltf_geom.load(io.StringIO("{}"))


def test_a_changed_bytearray_does_not_change_an_open_asset():
    content = bytearray(triangle().glb())
    asset = gltf_geom.open(content)
    content[:] = bytes(len(content))
    assert_array_equal(asset.flatten().positions, CORNERS)


def test_a_model_in_memory_takes_its_buffers_from_a_mapping_or_a_function():
    model = triangle()
    text = model.text(uri="a%20b.bin")
    supplied = {"a b.bin": bytearray(model.data)}
    for buffers in (supplied, supplied.__getitem__):
        assert_array_equal(gltf_geom.load(text, buffers=buffers).positions, CORNERS)

    with pytest.raises(
        gltf_geom.UriError, match="open it by path, or supply its buffers"
    ):
        gltf_geom.load(text)
    for buffers in ({}, {}.__getitem__, lambda name: None):
        with pytest.raises(FileNotFoundError, match="a b.bin") as raised:
            gltf_geom.load(text, buffers=buffers)
        assert raised.value.pointer.startswith("/buffers/0")


def test_what_a_buffer_function_raises_comes_through():
    def interrupt(name):
        raise KeyboardInterrupt(name)

    with pytest.raises(KeyboardInterrupt, match="a.bin"):
        gltf_geom.load(triangle().text(uri="a.bin"), buffers=interrupt)


def test_a_buffer_outside_the_folder_needs_root(tmp_path):
    path = triangle().save(tmp_path / "models/a.gltf", uri="../a.bin")
    with pytest.raises(gltf_geom.UriError, match="`root`"):
        gltf_geom.load(path)
    assert_array_equal(gltf_geom.load(path, root=tmp_path).positions, CORNERS)


def test_the_quantized_sample_is_the_torus_of_its_formula():
    mesh = gltf_geom.load(TORUS)
    x, y, z = mesh.positions.T
    assert_allclose(np.hypot(np.hypot(x, z) - 1, y), 0.4, atol=1e-4)
    assert_allclose(mesh.normals[:, 1], y / 0.4, atol=0.01)
    assert_allclose(mesh.bounds, [[-1.4, -0.4, -1.4], [1.4, 0.4, 1.4]], atol=1e-4)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"normals": 3, "uvs": 2, "colors": 4}),
        ({"keep": ()}, {}),
        ({"keep": "uvs"}, {"uvs": 2}),
        ({"keep": ["colors", "tangents"]}, {"colors": 4}),
        ({"keep": (), "generate": ["tangents"]}, {"normals": 3, "tangents": 4}),
    ],
)
def test_attributes_are_kept_and_generated_as_asked(options, expected):
    mesh = gltf_geom.load(TORUS, **options)
    arrays = {
        name: getattr(mesh, name) for name in ("normals", "tangents", "uvs", "colors")
    }
    shapes = {name: array.shape for name, array in arrays.items() if array is not None}
    assert shapes == {name: (len(mesh.positions), n) for name, n in expected.items()}


def test_generated_attributes_have_the_specifications_defaults():
    mesh = gltf_geom.load(triangle().glb(), generate=["normals", "uvs", "colors"])
    assert_array_equal(mesh.normals, [[0, 0, 1]] * 3)
    assert_array_equal(mesh.uvs, np.zeros((3, 2)))
    assert_array_equal(mesh.colors, np.ones((3, 4)))


def test_material_colors():
    model = Model()
    red = model.add(
        "materials", pbrMetallicRoughness={"baseColorFactor": [1, 0, 0, 0.5]}
    )
    model.place(model.primitive(material=red))
    mesh = gltf_geom.load(model.glb(), material_colors=True)
    assert_array_equal(mesh.colors, [[1, 0, 0, 1]] * 3)  # The material is opaque.
    mesh = gltf_geom.load(model.glb(), material_factors=True)
    assert_array_equal(mesh.colors, [[1, 0, 0, 0.5]] * 3)


def test_scene():
    model = triangle()
    model.add("scenes", nodes=[0])
    model.add("scenes", nodes=[model.place(scale=[2, 2, 2])])
    assert_array_equal(gltf_geom.load(model.glb()).positions, CORNERS)
    assert_array_equal(gltf_geom.load(model.glb(), scene=1).positions, 2 * CORNERS)


@pytest.mark.parametrize("animation", [0, np.int64(0), "Slide"])
def test_animation_and_time(animation):
    mesh = gltf_geom.load(sliding().glb(), animation=animation, time=0.5)
    assert_array_equal(mesh.positions, CORNERS + [2, 0, 0])


def test_frames_are_independent_and_share_the_first_ones_space():
    asset = gltf_geom.open(sliding().glb())
    assert list(map(tuple, asset.animations)) == [("Slide", 2.0)]
    frames = list(asset.frames("Slide", np.linspace(0, 2, 3), recenter=True))
    for mesh, x in zip(frames, [0, 4, 8], strict=True):
        assert_array_equal(mesh.positions, CORNERS - [0.5, 1, 0] + [x, 0, 0])


def test_weights():
    model = Model()
    model.place(model.primitive(targets=[{"POSITION": model.accessor(CORNERS)}]))
    mesh = gltf_geom.load(model.glb(), weights={0: np.float32([0.5])})
    assert_array_equal(mesh.positions, 1.5 * CORNERS)


def test_axis_and_fitting():
    far = triangle(translation=[1e9, 0, 0]).glb()
    mesh = gltf_geom.load(far, recenter=True)
    assert_array_equal(mesh.positions, CORNERS - [0.5, 1, 0])
    assert (mesh.origin, mesh.unit) == ((1e9 + 0.5, 1, 0), 1)

    mesh = gltf_geom.load(far, fit=True, z_up=True)
    assert_array_equal(mesh.bounds, [[-0.25, 0, -0.5], [0.25, 0, 0.5]])
    assert mesh.unit == 2


@pytest.mark.parametrize(
    "options",
    [
        {"time": 1},
        {"time": float("nan"), "animation": 0},
        {"animation": -1},
        {"scene": -1},
        {"threads": -1},
        {"max_bytes": 1 << 64},
        {"keep": ["colours"]},
        {"generate": "NORMAL"},
        {"weights": {0: [float("inf")]}},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(gltf_geom.UsageError, match=f"`{next(iter(options))}`"):
        gltf_geom.load(sliding().glb(), **options)


@pytest.mark.parametrize("uri", ["a b.bin", "data/../a.bin", "../a.bin"])
def test_a_member_of_an_archive_finds_its_buffers(uri, tmp_path):
    model, path = triangle(), tmp_path / "models.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("deep/model.gltf", model.text(uri=uri))
        archive.writestr("deep/bare.gltf", model.text(uri="absent.bin"))
        archive.writestr(posixpath.normpath(f"deep/{uri}"), model.data)
    mesh = gltf_geom.load(zipfile.Path(path, "deep/model.gltf"))
    assert_array_equal(mesh.positions, CORNERS)
    with pytest.raises(gltf_geom.UsageError, match="which is an input"):
        mesh.export(path, "glb")
    with pytest.raises(gltf_geom.MissingFileError, match="absent.bin"):
        gltf_geom.load(zipfile.Path(path, "deep/bare.gltf"))


def test_another_librarys_path_is_named_in_full():
    with pytest.raises(TypeError, match=r"not cloud\.Path$"):
        gltf_geom.load(type("Path", (), {"__module__": "cloud"})())


def test_a_wrong_keyword_names_the_call_that_was_made():
    asset = gltf_geom.open(sliding().glb())
    with pytest.raises(TypeError, match=r"^Asset.flatten\(\) .* mean 'recenter'"):
        asset.flatten(recentre=True)
    with pytest.raises(TypeError, match=r"^Asset.frames\(\) .* argument 'time'"):
        asset.frames(0, [0], time=1)


def test_an_unusable_attribute_is_a_warning_unless_it_is_asked_for():
    content = short_normals().glb()
    for read in (gltf_geom.load, lambda content: gltf_geom.open(content).flatten()):
        with pytest.warns(gltf_geom.FormatWarning, match="attributes/NORMAL") as seen:
            mesh = read(content)
        assert [warning.filename for warning in seen] == [__file__]
        assert mesh.normals is None and mesh.warnings[0] in str(seen[0].message)
        assert_array_equal(mesh.positions, CORNERS)
    assert not gltf_geom.load(content, keep=()).warnings
    with pytest.raises(gltf_geom.FormatError, match="attributes/NORMAL"):
        gltf_geom.load(content, generate="normals")


def test_tangents_that_only_some_triangles_have_are_made_only_on_request():
    model = triangle()
    values = {"NORMAL": [0, 0, 1], "TANGENT": [1, 0, 0, 1]}
    own = {name: model.accessor(np.float32([row] * 3)) for name, row in values.items()}
    model.place(model.primitive(attributes=own))
    assert gltf_geom.load(model.glb()).tangents is None
    assert gltf_geom.load(model.glb(), generate="tangents").tangents.shape == (6, 4)
