"""Geometry for a graphics API."""

from dataclasses import dataclass, field
from typing import Any

from ._arrays import Bytes, Indices
from ._mode import Mode


@dataclass(frozen=True, eq=False)
class UploadPlan:
    """What to put in one GPU buffer, and how to draw each primitive from it."""

    data: Bytes
    """The buffer: all the indices, and then all the vertices."""
    layout: dict[str, Any] = field(repr=False)
    """The formats, offsets and strides, as in the layout.json of `gltf-geom pack`."""


@dataclass(frozen=True)
class Field:
    """One attribute's place in a vertex, for `Primitive.interleave`."""

    name: str
    """The attribute, such as "NORMAL"."""
    format: str
    """A format spelled as in WebGPU, such as "float32x3" or "snorm8x4"."""
    offset: int | None = None
    """The first byte. The default is after the earlier fields, on a multiple of 4."""
    default: tuple[float, float, float, float] | None = None
    """The value for a primitive that lacks the attribute, which is otherwise an error."""
    target: int | None = None
    """A morph target, to have its offsets in place of the attribute itself."""


@dataclass(frozen=True, eq=False)
class Vertices:
    """A primitive in the caller's layout."""

    data: Bytes
    """A row of bytes for each vertex."""
    indices: Indices
    """The corners of each point, line or triangle, one after another."""
    mode: Mode
    """Points, lines or triangles; never a strip, loop or fan."""
