"""The types and shapes of the arrays that come out."""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.uint32]
Bytes: TypeAlias = NDArray[np.uint8]

Scalar = TypeVar("Scalar", bound=np.generic)

COMPONENT_TYPES: dict[int, np.dtype[Any]] = {
    code: np.dtype(name)
    for code, name in enumerate(["i1", "u1", "i2", "u2", "i4", "u4", "f4"], start=5120)
}


def elements(values: NDArray[Scalar], rows: int, columns: int) -> NDArray[Scalar]:
    """View components as scalars, vectors, or matrices indexed by row and then column."""
    if columns > 1:
        return values.reshape(-1, columns, rows).swapaxes(1, 2)
    return values.reshape(-1, rows) if rows > 1 else values
