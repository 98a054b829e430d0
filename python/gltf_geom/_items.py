"""What the document's objects share: fields that the library reads, and their lists."""

import inspect
import json
import operator
from collections.abc import Sequence
from functools import partial
from typing import Any, TypeVar, overload

from . import _native


class Fields:
    """An object of the document. Each field is read, and checked, when it is used."""

    _asset: _native.Asset
    _address: tuple[str, int, int]

    @property
    def extras(self) -> Any:
        """The application's own data, parsed, or None."""
        return json.loads(self._field("extras") or "null")

    @property
    def extensions(self) -> dict[str, Any]:
        """The object of each of its extensions, known or not, parsed."""
        parsed = json.loads(self._field("extensions") or "{}")
        return parsed if isinstance(parsed, dict) else {}

    def _field(self, name: str) -> Any:
        return _native.field(self._asset, self._address, name)


class Part(Fields):
    """An object whose annotations name fields that the library gives."""

    def __init_subclass__(cls) -> None:
        for name in inspect.get_annotations(cls):
            setattr(cls, name, property(partial(Fields._field, name=name)))

    def __init__(self, asset: _native.Asset, index: int = 0, part: int = 0) -> None:
        self._asset, self._address = asset, (type(self).__name__, index, part)

    def __repr__(self) -> str:
        return f"<gltf_geom.document.{type(self).__name__}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Part) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> object:
        return self._asset, self._address


class Item(Part):
    """An entry of one of the document's arrays."""

    name: str | None

    @property
    def index(self) -> int:
        """The position in the file's array."""
        return self._address[1]

    def __repr__(self) -> str:
        return f"<gltf_geom.document.{type(self).__name__} {self.index}>"


T = TypeVar("T", bound=Item)


class Items(Sequence[T]):
    """All of an asset's items of one class."""

    def __init__(self, asset: _native.Asset, kind: type[T]) -> None:
        self._asset, self._kind = asset, kind
        self._numbers = range(_native.field(asset, ("Count", 0, 0), kind.__name__))

    def __repr__(self) -> str:
        return f"<{len(self)} of gltf_geom.document.{self._kind.__name__}>"

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        if isinstance(index, slice):
            return [self[number] for number in self._numbers[index]]
        if -len(self) <= operator.index(index) < len(self):
            return self._kind(self._asset, self._numbers[index])
        what = self._kind.__name__.lower()
        raise IndexError(f"there is no {what} {index}; the file has {len(self)}")
