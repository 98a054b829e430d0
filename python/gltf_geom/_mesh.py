"""The world mesh, and samples of its surface."""

import os
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol
from warnings import warn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import natural
from ._arrays import Floats, Indices
from ._errors import LossWarning, UsageError
from ._options import ATTRIBUTES
from ._skeleton import Skeleton
from ._source import FileIdentity, Path, identify

if TYPE_CHECKING:
    import trimesh

# Each array's type, and its shape after the first axis.
ARRAYS: dict[str, tuple[type[np.generic], tuple[int, ...]]] = {
    "positions": (np.float32, (3,)),
    "normals": (np.float32, (3,)),
    "tangents": (np.float32, (4,)),
    "uvs": (np.float32, (2,)),
    "colors": (np.float32, (4,)),
    "triangles": (np.uint32, (3,)),
    "lines": (np.uint32, (2,)),
    "points": (np.uint32, ()),
}

# The columns that `Provenance.fill` writes.
RANGE_FIELDS = (
    "node",
    "mesh",
    "primitive",
    "material",
    "corners",
    "first_vertex",
    "vertex_count",
    "first_item",
    "item_count",
    "name",
)


class BinaryOutput(Protocol):
    """A file that is open for writing bytes."""

    def write(self, data: bytes, /) -> object: ...


def empty(name: str) -> NDArray[Any]:
    """One of a mesh's arrays, with no rows."""
    dtype, shape = ARRAYS[name]
    return np.empty((0, *shape), dtype)


@dataclass(frozen=True, eq=False, repr=False)
class Samples:
    """Points on a surface, in no particular order, so any prefix is a fair sample too."""

    positions: Floats
    """The points, (n, 3)."""
    normals: Floats
    """The mesh's normals, interpolated, or the triangles' own. (n, 3)."""
    uvs: Floats | None
    """The mesh's UVs, interpolated, (n, 2)."""
    colors: Floats | None
    """With `material_colors`, the base colour; else the mesh's, interpolated. (n, 4)."""
    triangles: Indices
    """The row of `Mesh.triangles` that each point lies on; of a cloud, `points`. (n,)."""
    barycentric: Floats
    """The weights of that triangle's corners, (n, 3)."""
    nodes: NDArray[np.int32]
    """Each point's node, or -1. (n,)."""
    materials: NDArray[np.int32]
    """Each point's material, or -1. (n,)."""
    attributes: dict[str, NDArray[Any]]
    """The mesh's. Integers and skin weights are the nearest corner's, not a blend."""
    _empty: "Mesh"
    """What the mesh has that does not depend on its rows."""

    def __repr__(self) -> str:
        return _describe(self, {"points": self.positions})

    def to_mesh(self) -> "Mesh":
        """The samples as a mesh of points, which shares their arrays.

        Its attributes include "sample_triangles", "barycentric", "nodes" and "materials".
        """
        sources = {
            "sample_triangles": self.triangles,
            "barycentric": self.barycentric,
            "nodes": self.nodes,
            "materials": self.materials,
        }
        return replace(
            self._empty,
            positions=self.positions,
            points=np.arange(len(self.positions), dtype=np.uint32),
            normals=self.normals,
            uvs=self.uvs,
            colors=self.colors,
            attributes=self.attributes | sources,
        )

    def export(self, target: Path | BinaryOutput, format: str | None = None) -> None:
        """Write the samples as points, like `Mesh.export`."""
        self.to_mesh()._export(target, format)


@dataclass(eq=False, repr=False)
class Mesh:
    """A whole scene as one mesh in world space.

    The arrays are the caller's own: change or replace them, and the methods follow.
    """

    positions: Floats
    """The vertices, (n, 3)."""
    triangles: Indices = field(default_factory=lambda: empty("triangles"))
    """The triangles, (m, 3), counter-clockwise from the front."""
    lines: Indices = field(default_factory=lambda: empty("lines"))
    """The lines, (k, 2)."""
    points: Indices = field(default_factory=lambda: empty("points"))
    """The vertices that are drawn as points, (j,)."""
    normals: Floats | None = None
    """Unit normals, (n, 3)."""
    tangents: Floats | None = None
    """Unit tangents with the bitangent's sign last, (n, 4)."""
    uvs: Floats | None = None
    """UVs with the texture transform applied, (n, 2). (0, 0) is the image's top left."""
    colors: Floats | None = None
    """RGBA colours from 0 to 1, (n, 4). They are linear, unless `is_srgb`."""
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Where (0, 0, 0) was before recentring: `world = origin + position * unit`."""
    unit: float = 1.0
    """The world length of one unit. It is 1 unless the mesh was fitted."""
    warnings: Sequence[str] = field(default=(), kw_only=True)
    """Each optional attribute or material that could not be used, with the reason."""
    is_srgb: bool = field(default=False, kw_only=True)
    """Whether `colors` are sRGB. Their alpha is linear anyway."""
    attributes: dict[str, NDArray[Any]] = field(default_factory=dict, kw_only=True)
    """Further values for each vertex, by name: (n,) or (n, k), float32 or int64."""
    skeleton: Skeleton | None = field(default=None, kw_only=True)
    """What `joints` refers to, if the mesh was loaded with `rig`."""
    _texturing: _native.Texturing | None = field(default=None, kw_only=True)
    _provenance: _native.Provenance = field(
        default=_native.Provenance("[]", [], [], 0), kw_only=True
    )
    _input: FileIdentity | None = field(default=None, kw_only=True)
    _omissions: tuple[str, ...] = field(default=(), kw_only=True)

    def __repr__(self) -> str:
        items = {
            "triangles": self.triangles,
            "lines": self.lines,
            "points": self.points,
        }
        present = {name: array for name, array in items.items() if len(array)}
        return _describe(self, {"vertices": self.positions} | present)

    @property
    def rows(self) -> NDArray[np.int64] | None:
        """With `rows`, each vertex's row in its primitive's accessors, (n,)."""
        return self.attributes.get("rows")

    @property
    def joints(self) -> NDArray[np.int64] | None:
        """With `rig`, the joints of `skeleton` that move each vertex, (n, 4 or more)."""
        return self.attributes.get("joints")

    @property
    def weights(self) -> Floats | None:
        """With `rig`, the weight of each of those joints. A row totals 1."""
        return self.attributes.get("weights")

    @property
    def bounds(self) -> Floats | None:
        """The least and the greatest corner, (2, 3); None if there are no vertices.

        Raises:
            FormatError: A position is NaN or infinite.
        """
        alone = Mesh(self.positions, _provenance=self._provenance)
        return _native.bounds(alone._conformed())

    @cached_property
    def ranges(self) -> np.recarray[Any, Any]:
        """Where each stretch of the arrays, as they were loaded, came from.

        There is a record for each placed primitive, in depth-first scene order, with
        `node`, `mesh`, `primitive` and `material` (-1 for none), `name` (the node's,
        else the mesh's), `first_vertex`, `vertex_count`, `first_item` and `item_count`.
        Items are rows of `triangles`, `lines` or `points`, as `corners` is 3, 2 or 1.
        Its vertices are the span that its items use, so welded ranges can overlap.
        """
        table = np.empty((len(self._provenance), len(RANGE_FIELDS)), np.int64)
        self._provenance.fill(table)
        columns: dict[str, NDArray[Any]] = dict(zip(RANGE_FIELDS, table.T, strict=True))
        # Records share each name's string, and -1 picks the None at the end.
        names = np.array([*self._provenance.names(), None], dtype=object)
        columns["name"] = names[columns["name"]]
        dtype = [(name, column.dtype) for name, column in columns.items()]
        return np.rec.fromarrays(list(columns.values()), dtype)

    def sample(
        self, n: int, seed: int | None = None, *, face_normals: bool = False
    ) -> Samples:
        """`n` points spread evenly, at random, over the triangles.

        With `material_colors`, textures are looked up at each point and masked-out parts
        get none, unless `colors` has been changed. A mesh without triangles gives its
        own points in a random order, and repeats none until all are used.

        Args:
            n: How many.
            seed: The same seed gives the same points, on any number of threads. Without
                one they differ on each call, and in each forked process.
            face_normals: Give the triangles' normals, even if the vertices have some.

        Raises:
            NotFoundError: No triangle has any area.
            FormatError: A position is NaN or infinite.
        """
        seed = secrets.randbits(64) if seed is None else natural("seed", seed)
        mesh, count = self._conformed(), natural("n", n)
        return self._samples(_native.sample(mesh, count, seed, bool(face_normals)))

    def sample_at(
        self,
        triangles: ArrayLike,
        barycentric: ArrayLike,
        *,
        face_normals: bool = False,
    ) -> Samples:
        """Samples at given places, such as those of another frame's `Samples`."""
        places = (
            _conform("triangles", triangles, np.uint32, ()),
            _conform("barycentric", barycentric, np.float32, (3,)),
        )
        fields = _native.sample_at(self._conformed(), *places, bool(face_normals))
        return self._samples(fields)

    def export(self, target: Path | BinaryOutput, format: str | None = None) -> None:
        """Write the mesh as "obj", "ply", "stl", "npz" or "glb".

        A path appears whole or not at all, and may not be a file that the mesh was read
        from. What the format cannot hold is left out, with a `LossWarning`. For GLB,
        so is what the model had and a mesh has not, such as skins and textures.

        Args:
            target: A path, or a binary file.
            format: The format. The default is the one that the path's extension names.
        """
        self._export(target, format)

    def to_trimesh(self) -> "trimesh.Trimesh":
        """The triangles as a `trimesh.Trimesh`, with the same vertices in order.

        It is watertight if the surface is and the mesh was loaded with `keep=()` and
        `weld=True`. Colours become its visual, as the sRGB bytes that PLY would have.
        Otherwise UVs do, with no texture. Its `vertex_attributes` are `attributes`, and
        the UVs as "uv", with v pointing up as trimesh has it.
        """
        import trimesh

        mesh = trimesh.Trimesh(
            self.positions,
            self.triangles,
            vertex_normals=self.normals,
            vertex_colors=_native.srgb_colors(self._conformed()),
            vertex_attributes=dict(self.attributes),
            process=False,
        )
        if self.uvs is not None:
            uv = mesh.vertex_attributes["uv"] = self.uvs * [1, -1] + [0, 1]
            if self.colors is None:
                # Given no material, trimesh would make up a grey image.
                visual: Any = trimesh.visual
                white = visual.material.SimpleMaterial(diffuse=[255, 255, 255, 255])
                mesh.visual = visual.TextureVisuals(uv=uv, material=white)
        return mesh

    def _export(self, target: Path | BinaryOutput, format: str | None) -> None:
        """For a public method to call, since the warnings point at its caller."""
        if format is None:
            if not isinstance(target, str | os.PathLike):
                raise UsageError("writing to a file object needs a `format`")
            format = os.path.splitext(os.fsdecode(target))[1].removeprefix(".")
        if isinstance(target, str | os.PathLike) and self._was_read_from(target):
            path = os.fsdecode(target)
            raise UsageError(f"refusing to overwrite {path}, which is an input")
        mesh = self._conformed()
        if losses := ", ".join(_native.losses(mesh, format)):
            message = f"left out what {format.upper()} cannot hold: {losses}"
            warn(message, LossWarning, stacklevel=3)
        if self._omissions and format.lower() == "glb":
            message = f"left out the model's {', '.join(self._omissions)}"
            warn(message, LossWarning, stacklevel=3)
        if isinstance(target, str | os.PathLike):
            _native.save(mesh, format, os.fsdecode(target))
        else:
            _native.write(mesh, format, target)

    def _samples(self, fields: dict[str, Any]) -> Samples:
        rest = Mesh(
            empty("positions"),
            origin=self.origin,
            unit=self.unit,
            warnings=self.warnings,
            is_srgb=self.is_srgb,
            skeleton=self.skeleton,
            _provenance=self._provenance.without_ranges(),
            _input=self._input,
        )
        return Samples(**fields, _empty=rest)

    @property
    def _compiled_skeleton(self) -> _native.Skeleton | None:
        return None if self.skeleton is None else self.skeleton._compiled

    def _was_read_from(self, path: Path) -> bool:
        """Whether the model was a file object of this file. Rust knows of paths."""
        try:
            return self._input is not None and self._input == identify(os.stat(path))
        except OSError:
            return False

    def _conformed(self) -> "Mesh":
        """This mesh, with any array that Rust could not read in place converted."""
        arrays: dict[str, Any] = {
            name: _conform(name, array, *ARRAYS[name])
            for name in ARRAYS
            if (array := getattr(self, name)) is not None or name not in ATTRIBUTES
        }
        named = {name: _attribute(name, it) for name, it in self.attributes.items()}
        return replace(self, **arrays, attributes=named)


def _attribute(name: str, given: Any) -> NDArray[Any]:
    array = np.asarray(given)
    if array.dtype.kind not in "biuf" or 0 in array.shape[1:]:
        raise UsageError(f"`{name}` must hold one or more numbers for each vertex")
    dtype = np.float32 if array.dtype.kind == "f" else np.int64
    return _conform(name, array, dtype, array.shape[1:2])


def _conform(
    name: str, given: Any, dtype: type[np.generic], shape: tuple[int, ...]
) -> NDArray[Any]:
    array = np.asarray(given)
    if array.ndim == 0 or (array.size and array.shape[1:] != shape):
        expected = str(("n", *shape)).replace("'", "")
        raise UsageError(f"`{name}` has the shape {array.shape}; expected {expected}")
    with np.errstate(invalid="ignore"):
        converted = np.require(array, dtype, ["C", "A"])
    is_changed = array.dtype != dtype and dtype is np.uint32
    if is_changed and not np.array_equal(converted, array):
        raise UsageError(f"`{name}` must hold whole numbers from 0 to 2**32 - 1")
    return converted


def _describe(owner: Mesh | Samples, lists: dict[str, NDArray[Any]]) -> str:
    text = ", ".join(f"{name}={len(array)}" for name, array in lists.items())
    held = [name for name in ATTRIBUTES if getattr(owner, name, None) is not None]
    if listed := ", ".join([*held, *owner.attributes]):
        text += f", with {listed}"
    return f"<gltf_geom.{type(owner).__name__}: {text}>"
