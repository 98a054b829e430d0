"""`open`: primitives, accessors, decoding, GPU layouts and explanations."""

import gc

import numpy as np
import pytest
from builder import CORNERS, TORUS, Model, large, overlong, triangle
from numpy.testing import assert_array_equal

import gltf_geom
from gltf_geom import Field, Mode

INTEGERS = ["i1", "u1", "i2", "u2", "i4", "u4"]


def extremes(dtype):
    limits = np.iinfo(dtype)
    return np.array([[limits.min, 0], [1, 77], [limits.max - 1, limits.max]], dtype)


def fractions(integers):
    return np.maximum(integers / np.iinfo(integers.dtype).max, -1).astype("f4")


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize("normalized", [False, True])
def test_an_accessor_reads_as_floats_and_as_stored(dtype, normalized):
    model, values = Model(), extremes(dtype)
    model.accessor(values, normalized=normalized, name="n")
    [accessor] = gltf_geom.open(model.glb()).accessors
    assert (accessor.index, accessor.name, accessor.count) == (0, "n", 3)
    assert (accessor.type, accessor.dtype, accessor.normalized) == (
        "VEC2",
        dtype,
        normalized,
    )
    assert_array_equal(accessor.stored(), values, strict=True)
    expected = fractions(values) if normalized else values.astype("f4")
    assert_array_equal(accessor.floats(), expected, strict=True)


def test_scalars_are_flat_and_matrices_are_indexed_by_row():
    model, columns = Model(), np.arange(32, dtype="f4").reshape(2, 4, 4)
    model.accessor(np.float32([1, 2]))
    model.accessor(columns)
    accessors = gltf_geom.open(model.glb()).accessors
    assert_array_equal(accessors[0].stored(), np.float32([1, 2]), strict=True)
    assert_array_equal(accessors[-1].floats()[1, :, 3], columns[1][3])
    assert [accessor.index for accessor in accessors[::-1]] == [1, 0]
    with pytest.raises(IndexError, match="the file has 2"):
        accessors[2]


def test_a_primitive_reads_by_name_and_by_meaning():
    model, bytes_ = Model(), np.uint8([[0, 51, 102, 255]] * 3)
    attributes = {
        "NORMAL": model.accessor(CORNERS[::-1]),
        "TANGENT": model.accessor(np.ones((3, 4), "f4")),
        "TEXCOORD_1": model.accessor(CORNERS[:, :2]),
        "COLOR_0": model.accessor(bytes_),
        "JOINTS_0": model.accessor(bytes_),
        "WEIGHTS_0": model.accessor(bytes_[:, ::-1]),
    }
    strip = {"mode": 3, "indices": model.accessor(np.uint16([2, 0, 1])), "material": 4}
    targets = [{"POSITION": model.accessor(-CORNERS)}]
    model.add(
        "meshes",
        name="m",
        primitives=[model.primitive(CORNERS, attributes, targets=targets, **strip)],
    )
    [primitive] = gltf_geom.open(model.glb()).primitives

    assert (primitive.mesh, primitive.index, primitive.name) == (0, 0, "m")
    assert (primitive.material, primitive.mode, primitive.vertex_count) == (
        4,
        Mode.LINE_STRIP,
        3,
    )
    assert list(primitive.attributes) == ["POSITION", *attributes]
    assert primitive.attributes.get("indices") is None
    assert_array_equal(primitive.attributes["COLOR_0"].floats(), bytes_)
    assert_array_equal(primitive.targets[0]["POSITION"].floats(), -CORNERS)
    assert_array_equal(
        primitive.index_accessor.stored(), np.uint16([2, 0, 1]), strict=True
    )

    assert_array_equal(primitive.positions(), CORNERS, strict=True)
    assert_array_equal(primitive.normals(), CORNERS[::-1])
    assert_array_equal(primitive.tangents(), np.ones((3, 4)))
    assert primitive.uvs() is None
    assert_array_equal(primitive.uvs(1), CORNERS[:, :2])
    assert_array_equal(primitive.colors(), fractions(bytes_))
    assert_array_equal(primitive.joints(), bytes_.astype("u2"), strict=True)
    assert_array_equal(primitive.weights(), fractions(bytes_[:, ::-1]))
    assert_array_equal(primitive.indices(), np.uint32([2, 0, 1]), strict=True)
    assert_array_equal(primitive.lines(), [[2, 0], [0, 1]])
    assert (primitive.triangles().shape, primitive.points().shape) == ((0, 3), (0,))


def test_a_broken_primitive_leaves_the_others_readable():
    model = overlong()
    model.place()
    broken, whole = gltf_geom.open(model.glb()).primitives
    assert "POSITION" in broken.attributes
    with pytest.raises(gltf_geom.FormatError, match="/accessors/0"):
        broken.positions()
    assert_array_equal(whole.positions(), CORNERS)


def test_decoded_arrays_are_read_only_where_they_are_shared():
    model = Model()
    first = model.primitive(attributes={"_ID": model.accessor(np.uint8([7, 8, 9]))})
    second = {
        "attributes": {"POSITION": first["attributes"]["POSITION"]},
        "indices": model.accessor(np.uint8([2, 1, 0])),
        "targets": [{"POSITION": model.accessor(-CORNERS)}],
    }
    model.place(first, second)
    a, b = gltf_geom.open(model.glb()).decode()

    assert (b.mesh, b.index, b.mode, a.indices) == (0, 1, Mode.TRIANGLES, None)
    assert a.attributes["POSITION"] is b.attributes["POSITION"]
    with pytest.raises(ValueError, match="read-only"):
        a.attributes["POSITION"][0] = 1
    a.attributes["_ID"] += 1
    assert_array_equal(a.attributes["_ID"], np.float32([8, 9, 10]), strict=True)
    assert_array_equal(b.attributes["POSITION"], CORNERS, strict=True)
    assert_array_equal(b.targets[0]["POSITION"], -CORNERS)
    assert_array_equal(b.indices, np.uint32([2, 1, 0]), strict=True)


def test_decode_reads_only_what_is_chosen():
    model = overlong()
    model.place(model.primitive(attributes={"NORMAL": model.accessor(CORNERS)}))
    asset = gltf_geom.open(model.glb())
    [primitive] = asset.decode(mesh=1, attributes=["NORMAL"])
    assert list(primitive.attributes) == ["NORMAL"]
    assert asset.decode(mesh=1, attributes=[])[0].attributes == {}


def test_arrays_outlive_the_asset_and_the_file(tmp_path):
    model, positions = large()
    path = model.save(tmp_path / "a.glb")
    with gltf_geom.open(path) as asset:
        primitive = asset.primitive(0)
        arrays = [
            primitive.positions(),
            asset.decode()[0].attributes["POSITION"],
            asset.flatten().positions,
        ]
    with pytest.raises(gltf_geom.UsageError, match="closed"):
        primitive.positions()
    del asset, primitive
    path.write_bytes(b"")
    gc.collect()
    for array in arrays:
        assert_array_equal(array, positions)


def test_the_document_and_its_views():
    model = triangle(name="n")
    asset = gltf_geom.open(model.glb())
    assert asset.json()["nodes"] == model.json["nodes"]
    assert asset.view_bytes(0).tobytes() == CORNERS.tobytes()
    assert asset.summary()["meshes"][0]["primitives"][0]["vertices"] == 3


def test_explain_leads_to_the_bytes_in_the_file():
    asset = gltf_geom.open(TORUS)
    explanation = asset.explain("NORMAL", 5)
    stored = np.frombuffer(
        TORUS.read_bytes(), "i1", 3, explanation.hops[-1]["position"]
    )
    assert (explanation.element, explanation.format) == (5, "VEC3 i8 normalized")
    assert [part["stored"] for part in explanation.components] == stored.tolist()
    assert [part["value"] for part in explanation.components] == fractions(
        stored
    ).tolist()
    assert "/bufferViews/1" in str(explanation)
    assert asset.accessors[1].explain(5).components == explanation.components


def test_an_upload_plan_says_where_the_values_are():
    asset = gltf_geom.open(triangle().glb())
    plan = asset.upload_plan("vulkan")
    position = plan.layout["primitives"][0]["attributes"]["POSITION"]
    assert (position["format"], position["stride"]) == (
        "VK_FORMAT_R32G32B32_SFLOAT",
        12,
    )
    assert plan.data[position["offset"] :][:36].tobytes() == CORNERS.tobytes()
    with pytest.raises(gltf_geom.UsageError, match="glide"):
        asset.upload_plan("glide")


@pytest.mark.parametrize(
    ("options", "format"),
    [
        ({}, "VK_FORMAT_R32G32B32_SFLOAT"),
        ({"keep_integers": True}, "VK_FORMAT_R16G16B16A16_SINT"),
        ({"allow": ["VK_FORMAT_R16G16B16_SSCALED"]}, "VK_FORMAT_R16G16B16_SSCALED"),
    ],
)
def test_upload_plan_options(options, format):
    plan = gltf_geom.open(TORUS).upload_plan(
        "vulkan", attributes=["POSITION"], **options
    )
    attributes = plan.layout["primitives"][0]["attributes"]
    assert {name: one["format"] for name, one in attributes.items()} == {
        "POSITION": format
    }


@pytest.mark.parametrize(
    ("api", "restart", "topology"),
    [
        ("webgpu", None, "line-list"),
        ("webgpu", True, "line-strip"),
        ("webgl2", None, "LINE_STRIP"),
        ("webgl2", False, "LINES"),
    ],
)
def test_primitive_restart_defaults_to_what_the_api_can_do(api, restart, topology):
    model = Model()
    indices = model.accessor(np.array([0, 1, 65535, 1, 2], "u2"))
    model.place(model.primitive(indices=indices, mode=3))
    options = {} if restart is None else {"primitive_restart": restart}
    plan = gltf_geom.open(model.glb()).upload_plan(api, **options)
    assert plan.layout["primitives"][0]["topology"] == topology


def test_interleave():
    primitive = gltf_geom.open(triangle().glb()).primitive(0)
    vertices = primitive.interleave(
        [
            Field("NORMAL", "snorm8x3"),
            Field("POSITION", "float32x3"),
            Field("COLOR_0", "unorm8x2", offset=20, default=(1, 0, 0, 1)),
        ]
    )
    assert (vertices.data.shape, vertices.mode) == ((3, 24), Mode.TRIANGLES)
    rows = vertices.data[vertices.indices]
    assert_array_equal(rows[:, :3], [[0, 0, 127]] * 3)
    assert rows[:, 4:16].tobytes() == CORNERS.tobytes()
    assert_array_equal(rows[:, 20:22], [[255, 0]] * 3)
    with pytest.raises(gltf_geom.UsageError, match="stride of 8"):
        primitive.interleave([Field("POSITION", "float32x3")], stride=8)


@pytest.mark.parametrize("dtype", [*INTEGERS, ">i2"])
def test_plain_arrays_normalize_and_quantize(dtype):
    values, limits = extremes(dtype).T, np.iinfo(dtype)
    assert_array_equal(gltf_geom.normalize(values), fractions(values), strict=True)
    lowest = -limits.max if limits.min else 0
    expected = np.array([[lowest, 0], [round(limits.max / 4), limits.max]], dtype)
    assert_array_equal(
        gltf_geom.quantize([[-3, np.nan], [0.25, 3]], dtype), expected, strict=True
    )


def test_other_types_are_not_normalized():
    with pytest.raises(TypeError, match="int64 is not"):
        gltf_geom.normalize(np.int64([1]))
    with pytest.raises(TypeError, match="float32 is not"):
        gltf_geom.quantize([1.0], "f4")
