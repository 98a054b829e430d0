"""Holds colours, welding and rigs to Pillow and numpy on every model in a folder.

    python tests/compare_datasets.py FOLDER

The references take materials from the JSON, and only stored values from the package.
"""

import base64
import io
import sys
import warnings
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

import numpy as np
from PIL import Image

import gltf_geom

NEAREST, CLAMP, MIRROR = 9728, 33071, 33648
# Decoders may round differently: JPEG's transform is not exact, nor is YCbCr to RGB.
TOLERANCE = 4 / 255
# A point that is within rounding of a sharp edge may fall on its other side.
STRAYS = 0.002


def to_linear(srgb):
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def to_srgb(colors):
    rgb = np.clip(colors[:, :3], 0, 1)
    rgb = np.where(rgb <= 0.0031308, rgb * 12.92, 1.055 * rgb ** (1 / 2.4) - 0.055)
    return np.column_stack([rgb, colors[:, 3]])


def decode(file):
    """An image's RGBA integers, and the value of a full channel."""
    image = Image.open(io.BytesIO(file))
    if image.mode == "I;16":
        grey = np.asarray(image)
        return np.dstack([grey, grey, grey, np.full_like(grey, 65535)]), 65535
    return np.asarray(image.convert("RGBA")), 255


def wrapped(texels, length, mode):
    if mode == CLAMP:
        return np.clip(texels, 0, length - 1)
    if mode == MIRROR:
        return np.where(texels // length % 2, -1 - texels, texels) % length
    return texels % length


def look_up(image, sampler, uvs):
    pixels, full = image
    height, width, _ = pixels.shape

    def fetch(places):
        x = wrapped(places[:, 0].astype(np.int64), width, sampler.get("wrapS"))
        y = wrapped(places[:, 1].astype(np.int64), height, sampler.get("wrapT"))
        texels = pixels[y, x] / full
        return np.column_stack([to_linear(texels[:, :3]), texels[:, 3]])

    places = uvs * [width, height]
    if sampler.get("magFilter") == NEAREST:
        return fetch(np.floor(places))
    first, share = np.divmod(places - 0.5, 1)
    return sum(
        fetch(first + step) * np.where(step, share, 1 - share).prod(1, keepdims=True)
        for step in [(0, 0), (0, 1), (1, 0), (1, 1)]
    )


class BaseColors:
    """A model's base colours, by the specification."""

    def __init__(self, path):
        self.path, self.asset, self.images = path, gltf_geom.open(path), {}
        self.json = self.asset.json()

    def image(self, index):
        if index not in self.images:
            image = self.json["images"][index]
            if "bufferView" in image:
                file = self.asset.view_bytes(image["bufferView"]).tobytes()
            elif image["uri"].startswith("data:"):
                file = base64.b64decode(image["uri"].partition(",")[2])
            else:
                file = (self.path.parent / unquote(image["uri"])).read_bytes()
            self.images[index] = decode(file)
        return self.images[index]

    def texels(self, reference, uvs_of):
        transform = reference.get("extensions", {}).get("KHR_texture_transform", {})
        uvs = uvs_of(transform.get("texCoord", reference.get("texCoord", 0)))
        if uvs is None:
            return 1
        cos, sin = (f(transform.get("rotation", 0)) for f in (np.cos, np.sin))
        uvs = (uvs * transform.get("scale", 1)) @ [[cos, -sin], [sin, cos]]
        texture = self.json["textures"][reference["index"]]
        webp = texture.get("extensions", {}).get("EXT_texture_webp", {})
        image = self.image(texture.get("source", webp.get("source")))
        sampler = (
            self.json["samplers"][texture["sampler"]] if "sampler" in texture else {}
        )
        return look_up(image, sampler, uvs + transform.get("offset", 0))

    def on_primitive(self, part, rows, weights):
        """The colours of points that are blends of a primitive's stored rows."""

        def blended(values):
            return (
                None
                if values is None
                else np.einsum("nc,ncv->nv", weights, values[rows])
            )

        primitive = self.asset.primitive(part.mesh, part.primitive)
        index = self.json["meshes"][part.mesh]["primitives"][part.primitive].get(
            "material"
        )
        material = {} if index is None else self.json["materials"][index]
        gloss = material.get("extensions", {}).get(
            "KHR_materials_pbrSpecularGlossiness"
        )
        owner = material.get("pbrMetallicRoughness", {}) if gloss is None else gloss
        stem = "baseColor" if gloss is None else "diffuse"

        colors = np.ones((len(rows), 4)) * owner.get(f"{stem}Factor", 1)
        if (tints := primitive.colors(0)) is not None:
            colors *= blended(tints.clip(0, 1))
        if reference := owner.get(f"{stem}Texture"):
            colors *= self.texels(reference, lambda n: blended(primitive.uvs(n)))
        if (mode := material.get("alphaMode")) == "MASK":
            colors[:, 3] = colors[:, 3] >= material.get("alphaCutoff", 0.5)
        elif mode != "BLEND":
            colors[:, 3] = 1
        return colors

    def at(self, mesh, triangles, barycentric):
        """The colours of points on a mesh that was loaded with `rows`."""
        parts = mesh.ranges[mesh.ranges.corners == 3]
        owners = np.searchsorted(parts.first_item, triangles, "right") - 1
        colors = np.empty((len(triangles), 4))
        for owner in np.unique(owners):
            own = owners == owner
            rows = mesh.rows[mesh.triangles[triangles[own]]]
            weights = barycentric[own].astype(float)
            colors[own] = self.on_primitive(parts[owner], rows, weights)
        return colors


def compare_colors(path, tolerance=TOLERANCE, **options):
    """Checks samples, and a corner of the triangle of each."""
    mesh = gltf_geom.load(path, keep=(), material_colors=True, rows=True, **options)
    if not len(mesh.triangles):
        return {"without triangles": True}
    samples, reference = mesh.sample(4000, seed=1), BaseColors(path)
    at_corner = np.tile([1, 0, 0], (len(samples.triangles), 1))
    for what, found, barycentric in [
        ("samples", samples.colors, samples.barycentric),
        ("vertices", mesh.colors[mesh.triangles[samples.triangles, 0]], at_corner),
    ]:
        expected = reference.at(mesh, samples.triangles, barycentric)
        errors = abs(to_srgb(found) - to_srgb(expected)).max(1)
        wrong = np.mean(~(errors <= tolerance))
        assert wrong <= STRAYS, f"{wrong:.1%} of the {what} have the wrong colour"
    return {"textured": bool(reference.images)}


def is_watertight(triangles):
    """Whether every edge belongs to exactly two triangles."""
    ends = np.sort([triangles.ravel(), np.roll(triangles, 1, 1).ravel()], 0)
    edges = ends[0].astype(np.uint64) << np.uint64(32) | ends[1].astype(np.uint64)
    return bool(np.all(np.unique(edges, return_counts=True)[1] == 2))


def compare_welding(path):
    plain, welded = (gltf_geom.load(path, keep=(), weld=weld) for weld in (False, True))
    distinct = np.unique((plain.positions + 0).view("V12"))  # Adding 0 makes -0 into 0.
    assert len(welded.positions) == len(distinct), "the number of vertices is wrong"
    assert np.array_equal(
        welded.positions[welded.triangles], plain.positions[plain.triangles]
    ), "welding changed a triangle"
    return {
        "watertight as loaded": is_watertight(plain.triangles),
        "watertight when welded": is_watertight(welded.triangles),
    }


def skinned(mesh, matrices):
    """Linear blend skinning of a mesh in its bind pose."""
    joints = (matrices @ mesh.skeleton.inverse_binds)[mesh.joints]
    blend = np.einsum("nk,nkij->nij", mesh.weights, joints)
    return np.einsum("nij,nj->ni", blend[:, :3, :3], mesh.positions) + blend[:, :3, 3]


def compare_rig(path, **options):
    """Checks the middle of each animation. A rig has nothing to say about morphing."""
    with gltf_geom.open(path) as asset:
        if not asset.animations or any(each.targets for each in asset.primitives):
            return {}
        mesh = asset.flatten(keep=(), rig=True, bind_pose=True, **options)
        for number, animation in enumerate(asset.animations):
            time = animation.duration / 2
            (matrices,) = asset.clip(mesh.skeleton, number, [time])
            frame = asset.flatten(
                keep=(), animation=number, time=time, z_up=options.get("z_up", False)
            )
            found = skinned(mesh, matrices) * mesh.unit + mesh.origin
            error = abs(found - frame.positions - frame.origin).max()
            assert error <= 1e-5 * abs(frame.positions).max(), (
                f"skinning is off by {error}"
            )
    return {"animated": True}


def main(folder):
    warnings.simplefilter("ignore", gltf_geom.FormatWarning)
    paths = sorted(p for p in folder.rglob("*") if p.suffix in (".glb", ".gltf"))
    counts, failures = Counter(), 0
    for path in paths:
        for compare in (compare_colors, compare_welding, compare_rig):
            try:
                counts.update(compare(path))
            except (AssertionError, gltf_geom.Error) as error:
                print(f"{path}: {compare.__name__}: {error}")
                failures += 1
    found = "".join(f", {int(count)} {what}" for what, count in counts.items())
    print(f"{len(paths)} models{found}, {failures} failures")
    if not counts["textured"]:
        sys.exit(f"there are no textured models in {folder}")
    sys.exit(failures > 0)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
