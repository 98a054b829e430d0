"""The whole document. The library's own tests cover its rules; these, the conversion."""

import inspect
import math

import numpy as np
import pytest
from builder import sliding

import gltf_geom
from gltf_geom import document

PNG = b"\x89PNG\r\n\x1a\n"


def furnished():
    """A model with one item of every kind."""
    model = sliding()
    node, mesh = model.json["nodes"][0], model.json["meshes"][0]
    places = model.accessor(np.array([[1, 2, 3], [4, 5, 6]], "f4"))
    node["extensions"] = {
        "KHR_lights_punctual": {"light": 0},
        "EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}},
    }
    node |= {"camera": 0, "skin": 0, "translation": [1, 2, 3], "extras": {"id": 7}}
    model.add("scenes", nodes=[model.add("nodes", name="root", children=[0])])
    shift = np.eye(4, dtype="f4")
    shift[3, 0] = 9
    model.add("skins", joints=[1], inverseBindMatrices=model.accessor(shift[None]))
    model.add("cameras", type="perspective", perspective={"yfov": 0.8, "znear": 1})

    mappings = {"mappings": [{"material": 0, "variants": [0]}]}
    mesh["extras"] = {"targetNames": ["smile"]}
    mesh["primitives"][0]["targets"] = [{"POSITION": 0}]
    mesh["primitives"][0]["extensions"] = {"KHR_materials_variants": mappings}
    transform = {"KHR_texture_transform": {"scale": [2, 3]}}
    model.add(
        "materials",
        alphaMode="MASK",
        emissiveTexture={"index": 0},
        normalTexture={"index": 0, "texCoord": 1, "extensions": transform},
        extensions={"KHR_materials_ior": {"ior": 1.4}},
    )
    model.add("textures", source=0, sampler=model.add("samplers", wrapS=33071))
    model.add("images", uri="a.png")
    model.json["extensions"] = {
        "KHR_lights_punctual": {"lights": [{"type": "spot", "color": [1, 0, 0]}]},
        "KHR_materials_variants": {"variants": [{"name": "night"}]},
    }
    return model


@pytest.fixture
def asset(tmp_path):
    (tmp_path / "a.png").write_bytes(PNG)
    return gltf_geom.open(furnished().save(tmp_path / "a.glb"))


def test_the_library_gives_every_field_of_every_class(asset):
    lists = "scenes nodes meshes skins animations cameras lights"
    lists += " materials textures samplers images variants"
    objects = [getattr(asset, name)[0] for name in lists.split()]
    objects += [asset.metadata, asset.materials[0].normal_texture]
    objects += asset.animations[0].channels
    classes = [it for it in vars(document).values() if isinstance(it, type)]
    assert set(map(type, objects)) == {
        it
        for it in classes
        if issubclass(it, document.Part) and it.__module__ == document.__name__
    }
    for owner in objects:
        for name, member in inspect.getmembers(owner):
            if inspect.ismethod(member) and not name.startswith("_"):
                member()


def test_a_material_has_every_property_of_the_library(asset):
    names = gltf_geom._native.field(asset._native, ("Material", 0, 0), "property_names")
    assert len(names) > 50
    assert set(names) <= set(inspect.get_annotations(document.Material))


def test_a_material_leads_to_its_image(asset, tmp_path):
    material = asset.materials[0]
    assert (material.alpha_mode, material.ior) == ("mask", 1.4)
    assert (material.base_color, material.base_color_texture) == ((1, 1, 1, 1), None)
    assert material.attenuation_distance == math.inf
    normal = material.normal_texture
    assert (normal.uv_set, normal.transform) == (1, ((0, 0), 0, (2, 3)))
    assert material.emissive_texture.uv_set == 0
    assert normal.texture.sampler_state == (None, None, "clamp_to_edge", "repeat")
    image = normal.texture.image
    assert image == asset.images[0]
    assert (image.bytes(), image.media_type) == (PNG, "image/png")
    assert image.file.samefile(tmp_path / "a.png")


def test_a_node_leads_to_all_that_it_places(asset):
    (node,) = asset.default_scene.nodes[0].children
    assert (node.index, node.parent.name, node.extras) == (0, "root", {"id": 7})
    assert node.translation == (1, 2, 3) == tuple(node.matrix[:3, 3])
    assert (node.camera.yfov, node.camera.xmag, node.camera.zfar) == (0.8, None, None)
    assert (node.light.kind, node.light.color) == ("spot", (1, 0, 0))
    assert node.skin.inverse_bind_matrices()[0, 0, 3] == 9
    assert node.instances().translations.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert node.instance_attributes["TRANSLATION"].count == 2
    assert (node.mesh.target_names, node.mesh.weights) == (("smile",), (0,))
    (primitive,) = node.mesh.primitives
    assert primitive.bounds == ((0, 0, 0), (1, 2, 0))
    assert primitive.variant_materials == ((asset.variants[0], asset.materials[0]),)
    assert list(primitive.extensions) == ["KHR_materials_variants"]


def test_a_channel_has_its_keys(asset):
    (channel,) = asset.animations[0].channels
    assert (channel.pointer, channel.interpolation) == (
        "/nodes/0/translation",
        "linear",
    )
    assert channel.times().tolist() == [0, 2]
    assert channel.values().tolist() == [[0, 0, 0], [8, 0, 0]]


def test_a_fault_costs_one_field():
    model = furnished()
    model.json["materials"][0]["alphaCutoff"] = "half"
    asset = gltf_geom.open(model.glb(), buffers={"a.png": PNG})
    with pytest.raises(gltf_geom.FormatError) as raised:
        _ = asset.materials[0].alpha_cutoff
    assert raised.value.pointer == "/materials/0/alphaCutoff"
    assert (asset.materials[-1].ior, asset.images[0].bytes()) == (1.4, PNG)
    with pytest.raises(IndexError, match="no material 1"):
        asset.materials[1]


def test_sizes_total_the_files(asset, tmp_path):
    total = sum(file.stat().st_size for file in tmp_path.iterdir())
    assert sum(asset.sizes()["sizes"].values()) == total
