"""Decompresses or shrinks a model's geometry, and keeps everything else."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from . import _native, _source
from ._errors import LossWarning, UsageError
from ._mesh import BinaryOutput
from ._source import Buffers, Path, Source


class Deviation(NamedTuple):
    """How far values are from the originals, at most."""

    position: float
    """The distance that a vertex moves, in world units."""
    normal: float
    """The angle that a normal or a tangent turns, in degrees."""
    uv: float
    """The change in u or v."""


@dataclass(frozen=True)
class Conversion:
    """What `convert` did."""

    glb: bytes | None = field(repr=False)
    """The result, unless it was written to a target."""
    input_bytes: int
    """The size of the model, with its external buffers and images."""
    output_bytes: int
    """The size of all that was written."""
    errors: Deviation
    """The largest errors that quantizing made."""
    bounds: Deviation
    """The bounds that those were held to; zeros without `quantize`."""


class Storing(NamedTuple):
    """How to store geometry, ready for the compiled module."""

    dequantize: bool
    quantize: bool
    compress: str | None
    max_position_error: float | None
    max_normal_error: float | None
    max_uv_error: float | None


def convert(
    source: Source,
    target: Path | BinaryOutput | None = None,
    *,
    dequantize: bool = False,
    quantize: bool = False,
    compress: Literal["meshopt"] | None = None,
    max_position_error: float | None = None,
    max_normal_error: float | None = None,
    max_uv_error: float | None = None,
    buffers: Buffers | None = None,
    root: Path | None = None,
    allow_extensions: Iterable[str] = (),
    max_bytes: int | None = None,
    threads: int = 0,
) -> Conversion:
    """Rewrite a model's geometry, and copy everything else.

    With no options, Draco and meshopt are decompressed and no value changes. An image
    that cannot be found keeps its URI, with a `LossWarning`. The arguments from
    `buffers` on are those of `load`.

    Args:
        source: A path, bytes or a binary file.
        target: A `.glb` or `.gltf` path, which appears whole or not at all and may not
            be an input, or a binary file for a GLB. With None, the result has `glb`.
        dequantize: Store floats wherever core glTF needs them.
        quantize: Store the smallest types that keep within the bounds.
        compress: Compress without loss. Vertices and triangles may be reordered.
        max_position_error: The furthest that a vertex may move, in world units. The
            default is 1/16384 of the scene's longest side.
        max_normal_error: The most that a normal may turn, in degrees; 1 by default.
        max_uv_error: The most that u or v may change; 1/8192 by default.
    """
    storing = Storing(
        bool(dequantize),
        bool(quantize),
        compress,
        max_position_error,
        max_normal_error,
        max_uv_error,
    )
    path, file = None, None
    if isinstance(target, str | os.PathLike):
        path = os.fsdecode(target)
        identity = _source.identity(source)
        if os.path.exists(path) and identity == _source.identify(os.stat(path)):
            raise UsageError(f"refusing to overwrite {path}, which is an input")
    else:
        file = target

    model = _source.model(source)
    reading = _source.reading(
        source, buffers, root, allow_extensions, max_bytes, threads
    )
    glb, before, after, errors, bounds, missing = _native.convert(
        _native.Asset(model, reading), storing, path, file
    )
    for reason in missing:
        warnings.warn(f"{reason}; the image keeps its URI", LossWarning, stacklevel=2)
    return Conversion(glb, before, after, Deviation(*errors), Deviation(*bounds))
