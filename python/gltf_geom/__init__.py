"""Geometry out of any glTF or GLB file: the exact values, or an error that says where.

`load` gives the scene as one mesh in world space, `open` the file's own primitives and
the rest of its `document`, and `check` all that is wrong with it. `gltf_geom.ray` reads
data sets.
"""

import importlib
from typing import TYPE_CHECKING

from . import document
from ._accessor import Accessor, Explanation
from ._asset import Asset, load, open
from ._check import Message, Report, check
from ._convert import Conversion, Deviation, convert
from ._decoded import DecodedPrimitive
from ._errors import (
    BudgetError,
    Error,
    FileError,
    ForbiddenFileError,
    FormatError,
    FormatWarning,
    LossWarning,
    MissingFileError,
    NotFoundError,
    UnsupportedError,
    UriError,
    UsageError,
)
from ._gpu import Field, UploadPlan, Vertices
from ._mesh import Mesh, Samples
from ._mode import Mode
from ._native import VERSION as _VERSION
from ._normalized import normalize, quantize
from ._primitive import Primitive
from ._skeleton import Skeleton
from .document import Animation

__version__: str = _VERSION

__all__ = [
    "Accessor",
    "Animation",
    "Asset",
    "BudgetError",
    "Conversion",
    "DecodedPrimitive",
    "Deviation",
    "Error",
    "Explanation",
    "Field",
    "FileError",
    "ForbiddenFileError",
    "FormatError",
    "FormatWarning",
    "LossWarning",
    "Mesh",
    "Message",
    "MissingFileError",
    "Mode",
    "NotFoundError",
    "Primitive",
    "Report",
    "Samples",
    "Skeleton",
    "UnsupportedError",
    "UploadPlan",
    "UriError",
    "UsageError",
    "Vertices",
    "check",
    "convert",
    "document",
    "load",
    "normalize",
    "open",
    "quantize",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Ray is optional and slow to import, so that waits for the first use.
        if name == "ray":
            return importlib.import_module(".ray", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
