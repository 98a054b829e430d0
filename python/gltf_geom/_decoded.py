"""A whole asset's values, as views of the one allocation that they were decoded into."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Floats, Indices, elements
from ._mode import Mode

# A list's address and length in words, and the rows and columns of its elements.
Span: TypeAlias = tuple[int, int, int, int]


@dataclass(frozen=True, eq=False, slots=True)
class DecodedPrimitive:
    """One primitive from `Asset.decode`, with the values of `Accessor.floats`.

    An array that is used in several places is one object, and is read-only. All the
    arrays of one call lie in one allocation, which lives as long as any of them.
    """

    mesh: int
    """The position of its mesh in /meshes."""
    index: int
    """Its position in that mesh."""
    mode: Mode
    """How the vertices are joined."""
    attributes: dict[str, Floats]
    """Each attribute, by name."""
    targets: list[dict[str, Floats]]
    """For each morph target, the offsets that it adds."""
    indices: Indices | None
    """The indices as stored, checked to name a vertex or to restart a strip."""


def decode(
    asset: _native.Asset, mesh: int | None, attributes: list[str] | None
) -> list[DecodedPrimitive]:
    """Decode the chosen part of an asset."""
    words, base, outlines = _native.decode(asset, mesh, attributes)
    floats = words.view(np.float32)
    made: dict[Span, NDArray[Any]] = {}

    def array(memory: NDArray[Any], span: Span) -> NDArray[Any]:
        address, length, rows, columns = span
        if length and span in made:
            made[span].flags.writeable = False
        else:
            start = (address - base) // words.itemsize
            made[span] = elements(memory[start : start + length], rows, columns)
        return made[span]

    def arrays(spans: list[tuple[str, Span]]) -> dict[str, Floats]:
        return {name: array(floats, span) for name, span in spans}

    return [
        DecodedPrimitive(
            mesh,
            index,
            Mode(mode),
            arrays(own),
            [arrays(target) for target in targets],
            None if indices is None else array(words, indices),
        )
        for mesh, index, mode, own, targets, indices in outlines
    ]
