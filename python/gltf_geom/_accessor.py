"""Accessors, the lists of them, and the explanation of one element."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import natural
from ._arrays import COMPONENT_TYPES, Floats, elements

# An accessor's number; or a mesh, a primitive, perhaps a morph target, and a name.
Place: TypeAlias = int | tuple[int, int, int | None, str]


@dataclass(frozen=True, repr=False)
class Explanation:
    """One element's path to its bytes, and the arithmetic on them. It prints as text."""

    element: int
    """The element's position in its accessor."""
    format: str
    """How it is stored, such as "VEC3 i8 normalized"."""
    hops: list[dict[str, Any]]
    """The steps from the attribute to the bytes, each named by its "hop"."""
    components: list[dict[str, Any]]
    """Each component's "bytes", the number "stored" in them, and its float "value"."""
    _text: str

    def __repr__(self) -> str:
        return self._text


@dataclass(frozen=True, eq=False)
class Accessor:
    """A list of elements that is known to lie within its buffer.

    Each read gives a new array: (n,) for scalars, (n, k) for vectors, and
    (n, row, column) for matrices.
    """

    index: int | None
    """The position in /accessors. Only the faces of a Draco primitive can lack one."""
    name: str | None
    """The name, if the file gives one."""
    count: int
    """The number of elements."""
    type: str
    """The shape of an element, such as "VEC3"."""
    dtype: np.dtype[Any]
    """The type that components are stored in."""
    normalized: bool
    """Whether the integers stand for fractions."""
    _asset: _native.Asset = field(repr=False)
    _place: Place = field(repr=False)

    def floats(self) -> Floats:
        """The values as float32, normalized exactly where the accessor says so."""
        return elements(*_native.read_accessor(self._asset, self._place, False))

    def stored(self) -> NDArray[Any]:
        """The values in their own `dtype`, never normalized."""
        return elements(*_native.read_accessor(self._asset, self._place, True))

    def explain(self, element: int = 0) -> Explanation:
        """Trace one element to its bytes, and back to floats."""
        return explain(self._asset, self._place, element)


class Accessors(Sequence[Accessor]):
    """An asset's accessors. A broken one raises only when it is looked up."""

    def __init__(self, asset: _native.Asset) -> None:
        self._asset, self._numbers = asset, range(asset.accessor_count())

    def __repr__(self) -> str:
        return f"<{len(self)} accessors>"

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, index: int) -> Accessor: ...
    @overload
    def __getitem__(self, index: slice) -> list[Accessor]: ...
    def __getitem__(self, index: int | slice) -> Accessor | list[Accessor]:
        if isinstance(index, slice):
            return [self[number] for number in self._numbers[index]]
        if -len(self) <= operator.index(index) < len(self):
            accessor = find(self._asset, self._numbers[index])
            if accessor is not None:
                return accessor
        raise IndexError(f"there is no accessor {index}; the file has {len(self)}")


class Attributes(Mapping[str, Accessor]):
    """Accessors by attribute name. A broken one raises only when it is looked up."""

    def __init__(
        self,
        asset: _native.Asset,
        owner: tuple[int, int, int | None],
        names: list[str],
    ) -> None:
        self._asset, self._owner, self._names = asset, owner, dict.fromkeys(names)

    def __repr__(self) -> str:
        return f"<attributes {list(self)}>"

    def __len__(self) -> int:
        return len(self._names)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> Accessor:
        accessor = find(self._asset, (*self._owner, name)) if name in self else None
        if accessor is None:
            raise KeyError(name)
        return accessor


def find(asset: _native.Asset, place: Place) -> Accessor | None:
    """The accessor at a place, if there is one."""
    facts = _native.describe_accessor(asset, place)
    if facts is None:
        return None
    dtype = COMPONENT_TYPES[facts.pop("component")]
    return Accessor(**facts, dtype=dtype, _asset=asset, _place=place)


def explain(asset: _native.Asset, place: Place, element: int) -> Explanation:
    """The explanation of one element of the accessor at a place."""
    facts, text = _native.explain(asset, place, natural("element", element))
    return Explanation(**facts, _text=text.rstrip())
