"""A data set's loader in trimesh, Pillow and numpy: the workers `colors` and `weld`.

It avoids trimesh's slow conveniences: meshes are not copied, textures are not packed
into an atlas, and only the texels that points fall on are converted. trimesh drops
samplers and texture transforms, so every texture repeats and is filtered linearly.
"""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import trimesh
from protocol import COLORED_POINTS, Json, measure, serve

_SRGB = np.arange(256, dtype=np.float32) / 255
LINEAR = np.where(_SRGB <= 0.04045, _SRGB / 12.92, ((_SRGB + 0.055) / 1.055) ** 2.4)


def placed(scene: Any) -> Iterator[tuple[Any, Any]]:
    """Each placement's mesh, and its vertices in world space."""
    for node in scene.graph.nodes_geometry:
        matrix, name = scene.graph[node]
        if isinstance(mesh := scene.geometry[name], trimesh.Trimesh):
            yield mesh, np.asarray(mesh.vertices) @ matrix[:3, :3].T + matrix[:3, 3]


def joined(parts: list[tuple[Any, Any]]) -> Any:
    vertices, faces = trimesh.util.append_faces(
        [vertices for _, vertices in parts], [mesh.faces for mesh, _ in parts]
    )
    return trimesh.Trimesh(vertices, faces, process=False)


def look_up(pixels: Any, uv: Any) -> Any:
    """Linear colours from RGB or RGBA bytes. trimesh has v pointing up."""
    height, width, channels = pixels.shape
    place = uv * [width, -height] - 0.5
    first = np.floor(place)
    share = (place - first).astype(np.float32)
    x, y = first.astype(np.int64).T
    columns, rows = np.stack([x, x + 1]) % width, np.stack([y, y + 1]) % height
    texels = pixels.reshape(-1, channels).take(rows[:, None] * width + columns, axis=0)
    values = LINEAR.take(texels)
    if channels == 4:
        values[..., 3] = _SRGB.take(texels[..., 3])
    top, bottom = values[:, 0] + (values[:, 1] - values[:, 0]) * share[:, :1]
    return top + (bottom - top) * share[:, 1:]


def base_colors(mesh: Any, faces: Any, weights: Any, images: dict[int, Any]) -> Any:
    """The colours of points on one mesh. Alpha is negative where they are masked out."""

    def interpolated(values: Any) -> Any:
        corners = np.asarray(values)[np.asarray(mesh.faces)[faces]]
        return np.einsum("nc,ncv->nv", weights, corners)

    colors, visual = np.ones((len(faces), 4), np.float32), mesh.visual
    if visual.kind == "vertex":
        colors[:, :3] = interpolated(visual.vertex_colors)[:, :3] / 255
    if visual.kind != "texture":
        return colors
    if (tints := visual.vertex_attributes.get("color")) is not None:
        full = np.iinfo(tints.dtype).max if tints.dtype.kind == "u" else 1
        colors[:, : tints.shape[1]] = interpolated(tints) / full
    material = visual.material
    if material.baseColorFactor is not None:
        colors *= material.baseColorFactor / 255
    if (image := material.baseColorTexture) is not None and visual.uv is not None:
        if id(image) not in images:
            is_plain = image.mode in ("RGB", "RGBA")
            images[id(image)] = np.asarray(image if is_plain else image.convert("RGBA"))
        texels = look_up(images[id(image)], interpolated(visual.uv))
        colors[:, : texels.shape[1]] *= texels
    if material.alphaMode == "MASK":
        cutoff = 0.5 if material.alphaCutoff is None else material.alphaCutoff
        colors[:, 3] = np.where(colors[:, 3] < cutoff, -1, 1)
    elif material.alphaMode != "BLEND":
        colors[:, 3] = 1
    return colors


def colored_points(path: str) -> tuple[Any, Any]:
    parts = list(placed(trimesh.load_scene(path, process=False)))
    whole, images = joined(parts), dict[int, Any]()
    starts = np.cumsum([0] + [len(mesh.faces) for mesh, _ in parts])
    points, colors = np.empty((0, 3)), np.empty((0, 4), np.float32)
    for seed in range(100):  # Points that are masked out are drawn again.
        drawn, faces, weights = trimesh.sample.sample_surface(
            whole, COLORED_POINTS - len(points), return_barycentric=True, seed=seed
        )
        owners = np.searchsorted(starts, faces, "right") - 1
        found = np.empty((len(drawn), 4), np.float32)
        for part in np.unique(owners):
            own = np.flatnonzero(owners == part)
            mesh, local = parts[part][0], faces[own] - starts[part]
            found[own] = base_colors(mesh, local, weights[own], images)
        kept = found[:, 3] >= 0
        points = np.concatenate([points, drawn[kept]])
        colors = np.concatenate([colors, found[kept]])
        if len(points) == COLORED_POINTS:
            break
    return points, colors


def welded(path: str) -> Any:
    scene = trimesh.load_scene(path, process=False, skip_materials=True)
    mesh = joined(list(placed(scene)))
    mesh.merge_vertices()
    return mesh


def colors(path: str) -> Json:
    return measure(
        lambda: colored_points(path),
        lambda found: {"samples": len(found[0]), "color": found[1].mean(0).tolist()},
    )


def weld(path: str) -> Json:
    return measure(
        lambda: welded(path),
        lambda mesh: {"triangles": len(mesh.faces), "vertices": len(mesh.vertices)},
    )


if __name__ == "__main__":
    serve({"colors": colors, "weld": weld}[sys.argv[1]])
