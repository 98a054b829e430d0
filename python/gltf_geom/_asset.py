"""`load`, `open`, and the asset that they read through."""

import json
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Literal, Self, Unpack

from . import _native, _source, document
from ._accessor import Accessor, Accessors, Explanation, explain
from ._arguments import finite, names, natural, optional
from ._arrays import Bytes, elements
from ._decoded import DecodedPrimitive, decode
from ._errors import FormatWarning, UsageError
from ._gpu import UploadPlan
from ._items import Fields, Items
from ._mesh import Mesh
from ._options import (
    ATTRIBUTES,
    Attributes,
    Fit,
    Flattening,
    FlattenOptions,
    SceneOptions,
    Weights,
    require_known,
)
from ._primitive import Primitive
from ._skeleton import Matrices, Skeleton
from ._source import Buffers, FileIdentity, Path, Source


def load(
    source: Source,
    *,
    scene: int | None = None,
    animation: int | str | None = None,
    time: float | None = None,
    weights: Weights | None = None,
    keep: Attributes = ATTRIBUTES,
    generate: Attributes = (),
    attributes: str | Iterable[str] = (),
    rows: bool = False,
    material_colors: bool = False,
    material_factors: bool = False,
    srgb: bool = False,
    weld: bool = False,
    clean: bool = False,
    rig: bool = False,
    bind_pose: bool = False,
    recenter: bool = False,
    fit: Fit = False,
    z_up: bool = False,
    buffers: Buffers | None = None,
    root: Path | None = None,
    allow_extensions: Iterable[str] = (),
    max_bytes: int | None = None,
    threads: int = 0,
) -> Mesh:
    """Read a model as one mesh in world space: the triangles that a viewer shows.

    Nodes, instances, morph targets and skins are applied, and quantized, sparse, Draco
    and meshopt data is decoded.

    Args:
        source: A path, a `zipfile.Path`, the bytes of a model, or a binary file.
        scene: The scene's number. The default is the file's own choice.
        animation: An animation's number or name. The default is the rest pose.
        time: The time in that animation, in seconds. It does not loop.
        weights: Morph weights by mesh number, in place of the file's and animation's.
        keep: Which of "normals", "tangents", "uvs" and "colors" to read if any
            primitive has them. The other primitives get them as for `generate`, but
            tangents are kept only if all triangles have them. One that cannot be used
            is treated as absent, with a `FormatWarning`.
        generate: Which of those to have in any case. The defaults are flat normals,
            MikkTSpace tangents, (0, 0) and white; the first two unshare vertices.
        attributes: Names in the file, such as "_FEATURE_ID_0" or "TEXCOORD_1", to have
            in `Mesh.attributes`. They are NaN or -1 where a primitive lacks them.
        rows: Give each vertex's row in its primitive's accessors, as `Mesh.rows`.
        material_colors: Make `colors` the base colour: vertex colour times factor times
            texture. `Mesh.sample` then looks textures up at each point.
        material_factors: Like `material_colors`, but without textures.
        srgb: Give sRGB colours, in place of linear ones.
        weld: Merge vertices that are equal in everything that is kept.
        clean: Drop triangles that have no area, or that repeat an earlier one.
        rig: Give the mesh its `joints`, `weights` and `skeleton`.
        bind_pose: Leave the vertices where the skeleton's matrices start from.
        recenter: Move the middle of the bounds to zero, without losing precision.
        fit: Recentre, and scale. With True or "box", the longest side runs from -0.5
            to 0.5. With "sphere", the furthest vertex is at a distance of 1.
        z_up: Turn the model so that Z is up: (x, y, z) becomes (x, -z, y).
        buffers: External buffers and images by relative path, in place of the disk: a
            mapping, or a function. The paths come from the model, so distrust them.
        root: A further folder that buffers may be in, besides the model's own.
        allow_extensions: Required extensions that are unknown here, and that you vouch
            leave the geometry alone.
        max_bytes: The most that one call may produce. The default is 2 GiB plus 64
            times the input.
        threads: The most threads to use. 0 is one for each core.

    Raises:
        Error: A subclass of it for any fault in the file, with a JSON `pointer`.
    """
    with open(
        source,
        buffers=buffers,
        root=root,
        allow_extensions=allow_extensions,
        max_bytes=max_bytes,
        threads=threads,
    ) as asset:
        how = Flattening(
            scene=scene,
            animation=animation,
            time=time,
            weights=weights,
            keep=keep,
            generate=generate,
            attributes=attributes,
            rows=rows,
            material_colors=material_colors,
            material_factors=material_factors,
            srgb=srgb,
            weld=weld,
            clean=clean,
            rig=rig,
            bind_pose=bind_pose,
            recenter=recenter,
            fit=fit,
            z_up=z_up,
        )
        return asset._mesh(_native.flatten(asset._native, how.pose, how.flatten))


def open(
    source: Source,
    *,
    buffers: Buffers | None = None,
    root: Path | None = None,
    allow_extensions: Iterable[str] = (),
    max_bytes: int | None = None,
    threads: int = 0,
) -> "Asset":
    """Read a model's JSON, and leave the rest until it is asked for.

    The arguments are those of `load`. The file is not mapped: if it changes later,
    reads give either the original values or an error.
    """
    model = _source.model(source)
    reading = _source.reading(
        source, buffers, root, allow_extensions, max_bytes, threads
    )
    label = repr(model) if isinstance(model, str) else f"of {len(model):,} bytes"
    return Asset(_native.Asset(model, reading), label, _source.identity(source))


class Asset(Fields):
    """A model, from `open`. Threads may share it, and its arrays outlive it.

    Its files close with `close`, at the end of a `with` block, or when it is freed.
    """

    def __init__(
        self, native: _native.Asset, label: str, input: FileIdentity | None
    ) -> None:
        self._native, self._label, self._input = native, label, input
        self._asset, self._address = native, ("Asset", 0, 0)
        self._mesh_names: dict[int, str | None] = {}
        self._omissions: dict[tuple[str, ...], tuple[str, ...]] = {}

    def __repr__(self) -> str:
        return f"<gltf_geom.Asset {self._label}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the files. Later reads raise `UsageError`."""
        self._native.close()

    def release(self) -> bool:
        """Free what Draco and meshopt data has decoded to. Later reads decode it again.

        Returns False, and frees nothing, while another thread's call or an unfinished
        `frames` is using the asset, or if it is closed.
        """
        return self._native.release()

    @cached_property
    def primitives(self) -> Sequence[Primitive]:
        """Every primitive of every mesh, in the file's order."""
        return tuple(map(self._primitive, self._native.primitives()))

    def primitive(self, mesh: int, index: int = 0) -> Primitive:
        """One primitive of one mesh."""
        return self._primitive((natural("mesh", mesh), natural("index", index)))

    @property
    def accessors(self) -> Sequence[Accessor]:
        """Every accessor. Each is checked when it is looked up."""
        return Accessors(self._native)

    @property
    def metadata(self) -> document.Metadata:
        """The version, generator and copyright, and the extensions that are listed."""
        return document.Metadata(self._native)

    @property
    def default_scene(self) -> document.Scene | None:
        """The scene that the file names as its default, else its first."""
        scene: document.Scene | None = self._field("default_scene")
        return scene

    @property
    def scenes(self) -> Sequence[document.Scene]:
        """Every scene."""
        return Items(self._native, document.Scene)

    @property
    def nodes(self) -> Sequence[document.Node]:
        """Every node."""
        return Items(self._native, document.Node)

    @property
    def meshes(self) -> Sequence[document.Mesh]:
        """Every mesh."""
        return Items(self._native, document.Mesh)

    @property
    def skins(self) -> Sequence[document.Skin]:
        """Every skin."""
        return Items(self._native, document.Skin)

    @property
    def animations(self) -> Sequence[document.Animation]:
        """Every animation."""
        return Items(self._native, document.Animation)

    @property
    def cameras(self) -> Sequence[document.Camera]:
        """Every camera."""
        return Items(self._native, document.Camera)

    @property
    def lights(self) -> Sequence[document.Light]:
        """Every light of KHR_lights_punctual."""
        return Items(self._native, document.Light)

    @property
    def materials(self) -> Sequence[document.Material]:
        """Every material."""
        return Items(self._native, document.Material)

    @property
    def textures(self) -> Sequence[document.Texture]:
        """Every texture."""
        return Items(self._native, document.Texture)

    @property
    def samplers(self) -> Sequence[document.Sampler]:
        """Every sampler of textures."""
        return Items(self._native, document.Sampler)

    @property
    def images(self) -> Sequence[document.Image]:
        """Every image."""
        return Items(self._native, document.Image)

    @property
    def variants(self) -> Sequence[document.Variant]:
        """Every variant of KHR_materials_variants."""
        return Items(self._native, document.Variant)

    def flatten(self, **options: Unpack[FlattenOptions]) -> Mesh:
        """The scene as one mesh in world space. The options are those of `load`."""
        require_known("Asset.flatten", options, FlattenOptions.__optional_keys__)
        how = Flattening(**options)
        return self._mesh(_native.flatten(self._native, how.pose, how.flatten))

    def frames(
        self,
        animation: int | str,
        times: Iterable[float],
        **options: Unpack[SceneOptions],
    ) -> Iterator[Mesh]:
        """A mesh for each time, decoding the model only once.

        The options are those of `load`. `recenter` and `fit` go by the first frame.
        """
        require_known("Asset.frames", options, SceneOptions.__optional_keys__)
        how = Flattening(animation=animation, **options)
        poser = _native.Poser(self._native, how.flatten)
        return (self._mesh(poser.pose(how.at(time))) for time in times)

    def clip(
        self, skeleton: Skeleton, animation: int | str, times: Iterable[float]
    ) -> Matrices:
        """A skeleton's `matrices` at each time of an animation: (times, joints, 4, 4).

        Args:
            skeleton: That of a mesh of this model. The matrices are in that mesh's space.
            animation: An animation's number or name.
            times: Seconds. The animation does not loop.
        """
        if not isinstance(skeleton, Skeleton):
            raise UsageError("`skeleton` must be that of a mesh loaded with `rig=True`")
        if not isinstance(animation, str):
            animation = natural("animation", animation)
        seconds = [finite("times", time) for time in times]
        matrices = _native.clip(self._native, skeleton._compiled, animation, seconds)
        return elements(matrices, 4, 4).reshape(len(seconds), len(skeleton), 4, 4)

    def decode(
        self, *, mesh: int | None = None, attributes: Iterable[str] | None = None
    ) -> list[DecodedPrimitive]:
        """Read every primitive's attributes, morph targets and indices, in parallel.

        Args:
            mesh: Only this mesh.
            attributes: Only these, such as "POSITION". The indices are always read.
        """
        chosen = None if attributes is None else names(attributes)
        return decode(self._native, optional("mesh", mesh), chosen)

    def upload_plan(
        self,
        api: Literal["gl", "webgl2", "vulkan", "d3d", "metal", "webgpu"],
        *,
        attributes: Iterable[str] | None = None,
        allow: Iterable[str] = (),
        keep_integers: bool = False,
        primitive_restart: bool | None = None,
    ) -> UploadPlan:
        """One buffer for a graphics API, with the file's own bytes where it takes them.

        Args:
            api: The graphics API.
            attributes: Only these, such as "POSITION".
            allow: The API's names of optional formats and topologies that may be used.
            keep_integers: Let integers that are not normalized reach the shader as such.
            primitive_restart: If false, strips with restart values become lists.
                The default is true, except for WebGPU.
        """
        chosen = [] if attributes is None else names(attributes)
        if attributes is not None and not chosen:
            raise UsageError("`attributes` is empty; leave it out to have them all")
        data, layout, ignored = _native.upload_plan(
            self._native, api, chosen, names(allow), keep_integers, primitive_restart
        )
        for line in ignored:
            message = f"model {self._label}: ignored an attribute: {line}"
            warnings.warn(message, FormatWarning, stacklevel=2)
        return UploadPlan(data, json.loads(layout))

    def explain(
        self,
        attribute: str = "POSITION",
        element: int = 0,
        *,
        mesh: int = 0,
        primitive: int = 0,
        target: int | None = None,
    ) -> Explanation:
        """Trace one element of an attribute, or of "indices", to its bytes and back."""
        where = natural("mesh", mesh), natural("primitive", primitive)
        place = (*where, optional("target", target), attribute)
        return explain(self._native, place, element)

    def summary(self) -> dict[str, Any]:
        """What the file holds, from its JSON alone."""
        return self._native.summary()

    def sizes(self) -> dict[str, Any]:
        """Where the bytes of the model's files go: what `info --sizes --json` adds."""
        return self._native.sizes()

    def json(self) -> dict[str, Any]:
        """The JSON, parsed, as the file has it."""
        parsed: dict[str, Any] = json.loads(self._native.json())
        return parsed

    def view_bytes(self, index: int) -> Bytes:
        """The bytes of any buffer view, such as an image's, decompressed if need be."""
        return self._native.view_bytes(natural("index", index))

    def _mesh(self, fields: dict[str, Any]) -> Mesh:
        """A mesh from the compiled module, for a public call to return."""
        for line in fields["warnings"]:
            warnings.warn(f"model {self._label}: {line}", FormatWarning, stacklevel=3)
        if (kept := tuple(fields["attributes"])) not in self._omissions:
            self._omissions[kept] = tuple(self._native.omissions(list(kept)))
        if fields["skeleton"] is not None:
            fields["skeleton"] = Skeleton._of(fields["skeleton"])
        return Mesh(**fields, _input=self._input, _omissions=self._omissions[kept])

    def _primitive(self, place: tuple[int, int]) -> Primitive:
        # A mesh's primitives share one string, since there may be many and it may be long.
        mesh, _ = place
        if mesh not in self._mesh_names:
            self._mesh_names[mesh] = _native.mesh_name(self._native, place)
        return Primitive(self._native, place, self._mesh_names[mesh])
