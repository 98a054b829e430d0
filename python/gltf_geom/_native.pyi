"""The compiled module, from crates/gltf-geom-py. It is not public."""

from typing import Any, Self, TypeAlias, final

from numpy.typing import NDArray

from ._accessor import Place
from ._arrays import Bytes, Floats, Indices
from ._check import Severity
from ._convert import Storing
from ._decoded import Span
from ._gpu import Field
from ._mesh import BinaryOutput, Mesh
from ._source import Reading

_Fields: TypeAlias = dict[str, Any]
_Primitive: TypeAlias = tuple[int, int]
_Spans: TypeAlias = list[tuple[str, Span]]
_Outline: TypeAlias = tuple[int, int, int, _Spans, list[_Spans], Span | None]
_Message: TypeAlias = tuple[str, Severity, str, str, int | None]

__all__ = [
    "VERSION",
    "Asset",
    "Flatten",
    "Pose",
    "Poser",
    "Provenance",
    "Skeleton",
    "Texturing",
    "bounds",
    "check",
    "clip",
    "clips",
    "convert",
    "decode",
    "describe_accessor",
    "describe_primitive",
    "explain",
    "field",
    "flatten",
    "interleave",
    "losses",
    "mesh_name",
    "mode",
    "normalize",
    "quantize",
    "read_accessor",
    "read_meaning",
    "sample",
    "sample_at",
    "save",
    "srgb_colors",
    "upload_plan",
    "vertex_count",
    "write",
]

VERSION: str

@final
class Asset:
    def __new__(cls, source: str | bytes, reading: Reading) -> Self: ...
    def close(self) -> None: ...
    def release(self) -> bool: ...
    def accessor_count(self) -> int: ...
    def primitives(self) -> list[_Primitive]: ...
    def sizes(self) -> _Fields: ...
    def summary(self) -> _Fields: ...
    def omissions(self, kept: list[str]) -> list[str]: ...
    def json(self) -> str: ...
    def view_bytes(self, index: int) -> Bytes: ...

@final
class Pose:
    def __new__(
        cls,
        scene: int | None,
        animation: int | str | None,
        time: float,
        weights: dict[int, list[float]],
    ) -> Self: ...

@final
class Flatten:
    def __new__(cls, options: _Fields) -> Self: ...

@final
class Poser:
    def __new__(cls, asset: Asset, options: Flatten) -> Self: ...
    def pose(self, pose: Pose) -> _Fields: ...

@final
class Provenance:
    def __new__(
        cls, ranges: str, names: list[str], inputs: list[str], threads: int
    ) -> Self: ...
    def __len__(self) -> int: ...
    def fill(self, out: NDArray[Any]) -> None: ...
    def without_ranges(self) -> Provenance: ...
    def names(self) -> list[str]: ...

@final
class Skeleton:
    def __new__(cls, state: _Fields) -> Self: ...
    def joints(self) -> _Fields: ...

@final
class Texturing:
    def __new__(
        cls,
        tints: Floats,
        uvs: Floats,
        slots: Indices,
        files: list[bytes],
        materials: list[tuple[tuple[int, bool, int, int] | None, int, float]],
        colors_hash: int,
    ) -> Self: ...

def check(
    source: str | bytes, reading: Reading
) -> tuple[list[_Message], _Fields, str]: ...
def convert(
    asset: Asset, storing: Storing, path: str | None, file: BinaryOutput | None
) -> tuple[bytes | None, int, int, list[float], list[float], list[str]]: ...
def flatten(asset: Asset, pose: Pose, options: Flatten) -> _Fields: ...
def bounds(mesh: Mesh) -> Floats | None: ...
def sample(mesh: Mesh, count: int, seed: int, face_normals: bool) -> _Fields: ...
def sample_at(
    mesh: Mesh, triangles: Indices, barycentric: Floats, face_normals: bool
) -> _Fields: ...
def clip(
    asset: Asset, skeleton: Skeleton, animation: int | str, times: list[float]
) -> NDArray[Any]: ...
def clips(
    asset: Asset, skeleton: Skeleton, rate: float
) -> tuple[list[str | None], NDArray[Any], NDArray[Any], NDArray[Any]]: ...
def srgb_colors(mesh: Mesh) -> Bytes | None: ...
def losses(mesh: Mesh, format: str) -> list[str]: ...
def save(mesh: Mesh, format: str, path: str) -> None: ...
def write(mesh: Mesh, format: str, file: BinaryOutput) -> None: ...
def field(asset: Asset, place: tuple[str, int, int], name: str) -> Any: ...
def describe_primitive(asset: Asset, place: _Primitive) -> _Fields: ...
def mesh_name(asset: Asset, place: _Primitive) -> str | None: ...
def mode(asset: Asset, place: _Primitive) -> int: ...
def vertex_count(asset: Asset, place: _Primitive) -> int: ...
def read_meaning(
    asset: Asset, place: _Primitive, meaning: str, set: int
) -> NDArray[Any] | None: ...
def describe_accessor(asset: Asset, place: Place) -> _Fields | None: ...
def read_accessor(
    asset: Asset, place: Place, as_stored: bool
) -> tuple[NDArray[Any], int, int]: ...
def explain(asset: Asset, place: Place, element: int) -> tuple[_Fields, str]: ...
def decode(
    asset: Asset, mesh: int | None, attributes: list[str] | None
) -> tuple[Indices, int, list[_Outline]]: ...
def upload_plan(
    asset: Asset,
    api: str,
    attributes: list[str],
    allow: list[str],
    keep_integers: bool,
    primitive_restart: bool | None,
) -> tuple[Bytes, str, list[str]]: ...
def interleave(
    asset: Asset, place: _Primitive, fields: list[Field], stride: int | None
) -> tuple[Bytes, int, Indices, int]: ...
def normalize(component: int, integers: NDArray[Any], out: Floats) -> None: ...
def quantize(component: int, floats: Floats, out: NDArray[Any]) -> None: ...
