"""Base colours, against Pillow and numpy."""

import copy
import io
import pickle
import struct
import zlib

import numpy as np
import pytest
from builder import picture, textured
from compare_datasets import compare_colors, to_srgb
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import gltf_geom

EXACT = 1e-4
PNG = picture("PNG", "RGBA")

# Each is a format, a mode of Pillow's, and the encoder's options.
LOSSLESS = [
    *(("PNG", mode, {}) for mode in ["1", "L", "LA", "I;16", "P", "RGB", "RGBA"]),
    *(("PNG", "P", {"bits": bits}) for bits in (1, 2, 4)),
    ("PNG", "P", {"transparency": bytes(range(0, 256, 16))}),
    *(("WEBP", mode, {"lossless": True}) for mode in ["RGB", "RGBA"]),
]
LOSSY = [
    *(("JPEG", "RGB", {"subsampling": kind}) for kind in ["4:4:4", "4:2:2", "4:2:0"]),
    ("JPEG", "RGB", {"progressive": True}),
    ("JPEG", "RGB", {"keep_rgb": True}),
    ("JPEG", "RGB", {"restart_marker_blocks": 2}),
    ("JPEG", "L", {}),
    ("JPEG", "CMYK", {}),
    ("WEBP", "RGB", {}),
    ("WEBP", "RGBA", {}),
    ("WEBP", "RGB", {"exif": b"Exif\0\0odd"}),
    ("WEBP", "RGB", {"save_all": True, "append_images": [Image.new("RGB", (37, 22))]}),
]


def load(model, **options):
    return gltf_geom.load(model.glb(), material_colors=True, **options)


@pytest.mark.parametrize("kind", LOSSLESS + LOSSY, ids=lambda kind: str(kind)[:50])
def test_every_kind_of_image(kind, tmp_path):
    format, mode, options = kind
    model = textured(picture(format, mode, **options), alphaMode="BLEND")
    limit = {"tolerance": EXACT} if kind in LOSSLESS else {}
    assert compare_colors(model.save(tmp_path / "a.glb"), **limit)["textured"]


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP"])
@pytest.mark.parametrize("size", [(1, 1), (1, 9), (4, 4), (5, 3), (16, 16), (17, 2)])
def test_small_sizes(format, size, tmp_path):
    compare_colors(textured(picture(format, "RGB", size)).save(tmp_path / "a.glb"))


@pytest.mark.parametrize("filter", [9728, 9729])
@pytest.mark.parametrize("wraps", [(10497, 33071), (33071, 33648), (33648, 10497)])
def test_samplers(filter, wraps, tmp_path):
    model = textured(PNG)
    sampler = model.add("samplers", magFilter=filter, wrapS=wraps[0], wrapT=wraps[1])
    model.json["textures"][0]["sampler"] = sampler
    compare_colors(model.save(tmp_path / "a.glb"), EXACT)

    mesh = load(model)
    again = pickle.loads(pickle.dumps(mesh))
    assert_array_equal(again.sample(500, 1).colors, mesh.sample(500, 1).colors)


@pytest.mark.parametrize("weld", [False, True])
def test_a_transformed_second_set_of_a_diffuse_texture_times_tints(weld, tmp_path):
    transform = {
        "offset": [0.3, 0.1],
        "rotation": 0.4,
        "scale": [2, 0.5],
        "texCoord": 1,
    }
    gloss = {
        "diffuseFactor": [0.9, 0.5, 0.7, 0.8],
        "diffuseTexture": {
            "index": 0,
            "extensions": {"KHR_texture_transform": transform},
        },
    }
    extensions = {"KHR_materials_pbrSpecularGlossiness": gloss}
    model = textured(PNG, alphaMode="BLEND", extensions=extensions)
    random = np.random.default_rng(2).random
    model.json["meshes"][0]["primitives"][0]["attributes"] |= {
        "TEXCOORD_1": model.accessor(random((3, 2), "f4")),
        "COLOR_0": model.accessor(random((3, 4), "f4")),
    }
    compare_colors(model.save(tmp_path / "a.glb"), EXACT, weld=weld)


def test_masked_parts_are_not_sampled(tmp_path):
    model = textured(PNG, alphaMode="MASK", alphaCutoff=0.6)
    compare_colors(model.save(tmp_path / "a.glb"), EXACT)
    mesh = pickle.loads(pickle.dumps(load(model)))
    samples = mesh.sample(2000, 0)
    places = samples.triangles, samples.barycentric
    alphas = load(textured(PNG, alphaMode="BLEND")).sample_at(*places).colors[:, 3]
    assert 0.6 <= alphas.min() < 0.61


def test_changed_colors_win_over_the_texture():
    mesh = load(textured(PNG))
    assert copy.deepcopy(mesh).sample(100, 0).colors.std(0)[0] > 0.1
    mesh.colors[:] = [0.25, 0.5, 0.75, 1]
    assert_allclose(mesh.sample(100, 0).colors, [[0.25, 0.5, 0.75, 1]] * 100, 1e-6)


def test_srgb_is_converted_once_for_each_format():
    linear, srgb = load(textured(PNG)), load(textured(PNG), srgb=True)
    expected = to_srgb(linear.sample(100, 0).colors)
    assert_allclose(srgb.sample(100, 0).colors, expected, atol=1e-5)

    def written(mesh, format):
        mesh.sample(100, 0).export(file := io.BytesIO(), format)
        return file.getvalue()

    for format in ("ply", "obj"):
        assert written(srgb, format) == written(linear, format)
    colors = [gltf_geom.load(written(mesh, "glb")).colors for mesh in (srgb, linear)]
    assert_allclose(*colors, atol=1e-5)


def test_a_pickle_has_each_image_once():
    model = textured(PNG)
    model.add("textures", source=0, sampler=model.add("samplers", wrapS=33071))
    material = model.add(
        "materials", pbrMetallicRoughness={"baseColorTexture": {"index": 1}}
    )
    primitives = model.json["meshes"][0]["primitives"]
    primitives.append(primitives[0] | {"material": material})
    assert pickle.dumps(load(model)).count(PNG) == 1


@pytest.mark.parametrize(
    "file",
    [
        b"\xabKTX 20\xbb\r\n\x1a\n" + bytes(99),
        b"no image at all",
        *(picture(format, "RGB")[:-150] for format in ("PNG", "JPEG", "WEBP")),
        picture("JPEG", "RGB")[:-150] + b"\xff\xd9",
    ],
    ids=["ktx2", "text", "cut png", "cut jpeg", "cut webp", "short jpeg"],
)
def test_a_bad_image_is_an_error_that_names_the_way_out(file):
    model = textured(file)
    model.json["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] = [
        0.5,
        0,
        1,
        1,
    ]
    with pytest.raises(gltf_geom.FormatError, match="`material_factors`") as caught:
        load(model)
    assert caught.value.pointer == "/images/0"
    colors = gltf_geom.load(model.glb(), material_factors=True).colors
    assert_array_equal(colors, [[0.5, 0, 1, 1]] * 3)


def test_only_the_images_that_are_drawn_are_read(tmp_path):
    model = textured(PNG)
    model.json["images"] = [{"uri": "wood.png"}, {"uri": "absent.png"}]
    model.json["materials"][0]["normalTexture"] = {
        "index": model.add("textures", source=1)
    }
    model.add("materials", pbrMetallicRoughness={"baseColorTexture": {"index": 1}})
    path = model.save(tmp_path / "a.glb")
    with pytest.raises(
        gltf_geom.MissingFileError, match="wood.png.*`material_factors`"
    ):
        gltf_geom.load(path, material_colors=True)
    (tmp_path / "wood.png").write_bytes(PNG)
    compare_colors(path, EXACT)
    with pytest.raises(gltf_geom.UsageError, match="input"):
        gltf_geom.load(path, material_colors=True).export(tmp_path / "wood.png", "ply")
    assert_array_equal(
        load(model, buffers={"wood.png": PNG}).colors, load(textured(PNG)).colors
    )


def test_an_image_is_charged_to_the_budget_by_its_header():
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + PNG[24:29]
    png = PNG[:12] + header + struct.pack(">I", zlib.crc32(header)) + PNG[33:]
    jpeg = picture("JPEG", "RGB").replace(struct.pack(">BHH", 8, 22, 37), b"\x08NNNN")
    webp = picture("WEBP", "RGB").replace(struct.pack("<HH", 37, 22), b"\xff\x3f" * 2)
    for file in (png, jpeg, webp):
        with pytest.raises(gltf_geom.BudgetError, match="/images/0.*`max_bytes`"):
            load(textured(file), max_bytes=100 << 20)


@pytest.mark.parametrize("kind", [LOSSLESS[6], LOSSLESS[-1], *LOSSY[2:4], *LOSSY[-4:]])
def test_damage_gives_colors_or_an_error(kind, capfd):
    format, mode, options = kind
    file, random = picture(format, mode, **options), np.random.default_rng(3)
    refused = 0
    for _ in range(150):
        damaged = bytearray(file)
        damaged[int(len(file) * random.random() ** 3)] = random.integers(256)
        try:
            colors = load(textured(damaged), max_bytes=16 << 20).sample(200, 0).colors
        except (gltf_geom.FormatError, gltf_geom.BudgetError):
            refused += 1
        else:
            assert 0 <= colors.min() and colors.max() <= 1 + 1e-6
    assert refused > 0
    assert "panicked" not in capfd.readouterr().err
