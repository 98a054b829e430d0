"""The conversion between normalized integers and floats, on plain arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._arrays import COMPONENT_TYPES, Floats

_CODES = {dtype: code for code, dtype in COMPONENT_TYPES.items() if dtype.kind != "f"}


def normalize(integers: NDArray[np.integer[Any]]) -> Floats:
    """Turn normalized integers of 8, 16 or 32 bits into floats of the same shape.

    Each is the float32 nearest to `c / MAX`, or to `max(c / MAX, -1)` if signed.
    """
    values = np.asarray(integers)
    dtype = _integer_type(values.dtype)
    out = np.empty(values.shape, np.float32)
    _native.normalize(
        _CODES[dtype], np.require(values, dtype, ["C", "A"]).ravel(), out.ravel()
    )
    return out


def quantize(floats: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
    """Turn floats into normalized integers of 8, 16 or 32 bits: `round(f * MAX)`.

    They are first rounded to float32 and clamped to 0..1, or -1..1 for a signed type.
    NaN becomes 0.
    """
    values: Floats = np.require(np.asarray(floats), np.float32, ["C", "A"])
    out = np.empty(values.shape, _integer_type(dtype))
    _native.quantize(_CODES[out.dtype], values.ravel(), out.ravel())
    return out.astype(dtype, copy=False)


def _integer_type(dtype: DTypeLike) -> np.dtype[Any]:
    native = np.dtype(dtype).newbyteorder("=")
    if native not in _CODES:
        known = ", ".join(map(str, _CODES))
        raise TypeError(f"{native} is not a type that is normalized; those are {known}")
    return native
