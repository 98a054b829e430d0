"""The columns of a model's row in a data set. Every row of a run has the same ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import names
from ._arrays import elements
from ._asset import Asset
from ._errors import UsageError
from ._mesh import ARRAYS, Mesh, empty
from ._options import FlattenOptions

# A string, a number, a list of names, or an array.
Row = dict[str, Any]

_SAMPLED = ("positions", "normals", "uvs", "colors")


@dataclass(frozen=True)
class Columns:
    """Makes rows, by the arguments of `read_gltf`."""

    options: FlattenOptions
    samples: int | None
    seed: int
    face_normals: bool
    clips: float | None

    def blank(self) -> Row:
        """The row of a model that has nothing. It has each column's type."""
        row: Row = {"warnings": None, "vertex_count": 0, "triangle_count": 0}
        row |= {"unit": 1.0, "origin": np.zeros(3), "bounds": empty("positions")}
        row |= {name: empty(name) for name in self._arrays()}
        if self.samples is not None:
            row |= _nothing("i8", (), "sample_triangles", "nodes", "materials")
            row |= _nothing("f4", (3,), "barycentric")
        if self.options.get("rows"):
            row |= _nothing("i8", (), "rows")
        if self.options.get("rig"):
            row |= _nothing("i8", (4,), "joints") | _nothing("f4", (4,), "weights")
            row |= {"joint_names": []}
            row |= _nothing("i8", (), "joint_nodes", "joint_parents")
            row |= _nothing("f8", (4, 4), "joint_matrices", "joint_inverse_binds")
        if self.clips is not None:
            row |= {"clip_names": []} | _nothing("i8", (), "clip_starts")
            row |= _nothing("f8", (), "clip_times")
            row |= _nothing("f8", (0, 4, 4), "clip_matrices")
        for name in dict.fromkeys(names(self.options.get("attributes", ()))):
            if name in (*row, "path", "error", "error_type"):
                raise UsageError(f"`attributes` has {name!r}, which names a column")
            # One file's are integers, and another's floats. This type holds both.
            row |= _nothing("f8", (1,), name)
        return row

    def of(self, asset: Asset) -> Row:
        """A model's row."""
        mesh, row = asset.flatten(**self.options), self.blank()
        row |= {
            "warnings": "\n".join(mesh.warnings) or None,
            "vertex_count": len(mesh.positions),
            "triangle_count": len(mesh.triangles),
            "unit": mesh.unit,
        }
        found = {"origin": np.array(mesh.origin), "bounds": mesh.bounds}
        found |= self._rig(asset, mesh)
        if self.samples is not None:
            samples = mesh.sample(
                self.samples, self.seed, face_normals=self.face_normals
            )
            mesh = samples.to_mesh()
        found |= {name: getattr(mesh, name) for name in self._arrays()}
        for name, value in (found | mesh.attributes).items():
            if isinstance(value, np.ndarray):
                column = value[:, None] if value.ndim < row[name].ndim else value
                row[name] = np.ascontiguousarray(column, row[name].dtype)
            elif value is not None:
                row[name] = value
        return row

    def _arrays(self) -> tuple[str, ...]:
        return tuple(ARRAYS) if self.samples is None else _SAMPLED

    def _rig(self, asset: Asset, mesh: Mesh) -> Row:
        if (skeleton := mesh.skeleton) is None:
            return {}
        row = {
            "joint_names": [name or "" for name in skeleton.names],
            "joint_nodes": skeleton.nodes,
            "joint_parents": skeleton.parents,
            "joint_matrices": skeleton.matrices,
            "joint_inverse_binds": skeleton.inverse_binds,
        }
        if self.clips is None:
            return row
        labels, starts, times, matrices = _native.clips(
            asset._native, skeleton._compiled, self.clips
        )
        shape = len(times), len(skeleton), 4, 4
        return row | {
            "clip_names": [label or "" for label in labels],
            "clip_starts": starts,
            "clip_times": times,
            "clip_matrices": elements(matrices, 4, 4).reshape(shape),
        }


def _nothing(dtype: str, shape: tuple[int, ...], *keys: str) -> dict[str, NDArray[Any]]:
    return dict.fromkeys(keys, np.empty((0, *shape), dtype))
