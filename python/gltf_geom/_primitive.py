"""A primitive, read as the file stores it or by meaning."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._accessor import Accessor, Attributes, find
from ._arguments import natural, optional
from ._arrays import Floats, Indices
from ._gpu import Field, Vertices
from ._items import Fields, Item
from ._mode import Mode


class Primitive(Fields):
    """One draw call's worth of geometry, in its mesh's own space and units.

    Nothing is read or checked until it is asked for. What the file lacks is None, and
    what is corrupt raises. Each read gives a new array. The methods that are named for
    a meaning take 8- and 16-bit normals, tangents, colours and weights as normalized,
    even where the accessor does not say so.
    """

    mesh: int
    """The position of its mesh in /meshes."""
    index: int
    """Its position in that mesh."""
    name: str | None
    """The name of its mesh."""
    material: int | None
    """The position of its material in /materials."""
    attributes: Mapping[str, Accessor]
    """The accessor of each attribute, such as "POSITION" or "_FEATURE_ID_0"."""
    targets: Sequence[Mapping[str, Accessor]]
    """For each morph target, the accessors of the offsets that it adds."""

    def __init__(
        self, asset: _native.Asset, place: tuple[int, int], name: str | None
    ) -> None:
        facts = _native.describe_primitive(asset, place)
        self._asset, self._place = asset, place
        self.mesh, self.index = place
        self._address = ("Primitive", *place)
        self.name, self.material = name, facts["material"]
        self.attributes = Attributes(asset, (*place, None), facts["attributes"])
        self.targets = tuple(
            Attributes(asset, (*place, target), names)
            for target, names in enumerate(facts["targets"])
        )

    def __repr__(self) -> str:
        where = f"{self.index} of mesh {self.mesh}"
        return f"<gltf_geom.Primitive {where}: {list(self.attributes)}>"

    @property
    def mode(self) -> Mode:
        """How the vertices are joined."""
        return Mode(_native.mode(self._asset, self._place))

    @property
    def vertex_count(self) -> int:
        """The count of POSITION, else of the first attribute, else 0."""
        return _native.vertex_count(self._asset, self._place)

    @property
    def bounds(self) -> tuple[Sequence[float], Sequence[float]] | None:
        """The least and greatest corner of `positions`, as declared or else measured."""
        corners: tuple[Sequence[float], Sequence[float]] | None = self._field("bounds")
        return corners

    @property
    def variant_materials(self) -> Sequence[tuple[Item, Any]]:
        """Each `document.Variant` that changes its material, and that material."""
        pairs: Sequence[tuple[Item, Any]] = self._field("variant_materials")
        return pairs

    @property
    def index_accessor(self) -> Accessor | None:
        """The accessor of the indices. Unlike `indices`, it leaves them unchecked."""
        return find(self._asset, (*self._place, None, "indices"))

    def positions(self) -> Floats | None:
        """POSITION, (n, 3). A quantized mesh gets its true size only from its node."""
        return self._read("positions")

    def normals(self) -> Floats | None:
        """NORMAL, (n, 3), as stored: quantized ones are only close to unit length."""
        return self._read("normals")

    def tangents(self) -> Floats | None:
        """TANGENT, (n, 4), with the bitangent's sign last."""
        return self._read("tangents")

    def uvs(self, set: int = 0) -> Floats | None:
        """TEXCOORD_n, (n, 2), without any texture transform."""
        return self._read("uvs", set)

    def colors(self, set: int = 0) -> Floats | None:
        """COLOR_n as linear RGBA, (n, 4). Colours stored without alpha get 1."""
        return self._read("colors", set)

    def joints(self, set: int = 0) -> NDArray[np.uint16] | None:
        """JOINTS_n, (n, 4): positions in the skin's list of joints."""
        return self._read("joints", set)

    def weights(self, set: int = 0) -> Floats | None:
        """WEIGHTS_n, (n, 4), as stored."""
        return self._read("weights", set)

    def indices(self) -> Indices | None:
        """The indices as stored, checked to name a vertex or to restart a strip."""
        return self._read("indices")

    def triangles(self) -> Indices:
        """The triangles of a list, strip or fan, (m, 3). Empty for other modes."""
        return cast(Indices, self._read("triangles"))

    def lines(self) -> Indices:
        """The lines of a list, strip or loop, (m, 2). Empty for other modes."""
        return cast(Indices, self._read("lines"))

    def points(self) -> Indices:
        """The vertex of each point, (m,). Empty for other modes."""
        return cast(Indices, self._read("points"))

    def interleave(
        self, fields: Iterable[Field], *, stride: int | None = None
    ) -> Vertices:
        """The vertices in the layout that a pipeline expects, whatever the file has.

        A missing NORMAL or TANGENT is generated as glTF prescribes, which may split
        vertices. The default `stride` is the fields' end, rounded up to 4 bytes.
        """
        data, width, indices, mode = _native.interleave(
            self._asset, self._place, list(fields), optional("stride", stride)
        )
        return Vertices(data.reshape(-1, width), indices, Mode(mode))

    def _read(self, meaning: str, set: int = 0) -> NDArray[Any] | None:
        number = natural("set", set)
        return _native.read_meaning(self._asset, self._place, meaning, number)
