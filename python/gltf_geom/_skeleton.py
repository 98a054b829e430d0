"""The joints that move a mesh."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import elements

Matrices = NDArray[np.float64]


@dataclass(frozen=True, eq=False, repr=False)
class Skeleton:
    """The joints of a whole mesh, in the mesh's own space. The arrays are read-only.

    A vertex of the bind pose moves to the sum, over its `joints`, of `weight * matrix
    @ inverse_bind @ position`. A part without a skin has a joint of its own.
    """

    names: tuple[str | None, ...]
    """The name of each joint's node."""
    nodes: NDArray[np.int64]
    """Each joint's node, or -1. (j,)."""
    parents: NDArray[np.int64]
    """Each joint's nearest ancestor among the joints, or -1. (j,)."""
    matrices: Matrices
    """From each joint to the mesh's space, in the pose that was loaded. (j, 4, 4)."""
    inverse_binds: Matrices
    """From the mesh's space to each joint, in the bind pose. (j, 4, 4)."""
    _compiled: _native.Skeleton

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<gltf_geom.Skeleton: joints={len(self)}>"

    def __reduce__(self) -> tuple[object, ...]:
        return self._of, (self._compiled,)

    @classmethod
    def _of(cls, native: _native.Skeleton) -> Self:
        fields = native.joints()
        for name in ("matrices", "inverse_binds"):
            fields[name] = elements(fields[name], 4, 4)
        # Exports and clips go by the compiled skeleton, so a change would be lost.
        for name in fields.keys() - {"names"}:
            fields[name].flags.writeable = False
        return cls(**fields, _compiled=native)
