"""The options that choose a pose and say how to flatten it. `load` describes them."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import Literal, TypeAlias, TypedDict, get_args

from . import _native
from ._arguments import names, natural, optional
from ._errors import UsageError

Attribute: TypeAlias = Literal["normals", "tangents", "uvs", "colors"]
Attributes: TypeAlias = Attribute | Iterable[Attribute]
Weights: TypeAlias = Mapping[int, Iterable[float]]

ATTRIBUTES: tuple[Attribute, ...] = get_args(Attribute)


class SceneOptions(TypedDict, total=False):
    """The options that hold for every frame of an animation."""

    scene: int | None
    weights: Weights | None
    keep: Attributes
    generate: Attributes
    material_colors: bool
    recenter: bool
    fit: bool
    z_up: bool


class FlattenOptions(SceneOptions, total=False):
    """The options for one mesh."""

    animation: int | str | None
    time: float | None


def require_known(caller: str, given: Iterable[str], known: Collection[str]) -> None:
    """Refuse a keyword as Python would if `caller` had spelled out its options."""
    for name in given:
        if name not in known:
            import difflib

            message = f"{caller}() got an unexpected keyword argument {name!r}"
            for close in difflib.get_close_matches(name, known, n=1):
                message += f". Did you mean {close!r}?"
            raise TypeError(message)


class Flattening:
    """The options, checked and ready for the compiled module."""

    def __init__(
        self,
        *,
        scene: int | None = None,
        animation: int | str | None = None,
        time: float | None = None,
        weights: Weights | None = None,
        keep: Attributes = ATTRIBUTES,
        generate: Attributes = (),
        material_colors: bool = False,
        recenter: bool = False,
        fit: bool = False,
        z_up: bool = False,
    ) -> None:
        if time is not None and animation is None:
            raise UsageError("`time` needs an `animation`")
        if not isinstance(animation, str):
            animation = optional("animation", animation)
        self._scene, self._animation = optional("scene", scene), animation
        self._weights = {
            natural("weights", mesh): [_finite("weights", value) for value in values]
            for mesh, values in (weights or {}).items()
        }
        self.pose = self.at(0.0 if time is None else time)
        self.flatten = _native.Flatten(
            _attributes("keep", keep),
            _attributes("generate", generate),
            *map(bool, (material_colors, recenter, fit, z_up)),
        )

    def at(self, time: float) -> _native.Pose:
        """The pose at another time."""
        time = _finite("time", time)
        return _native.Pose(self._scene, self._animation, time, self._weights)


def _finite(name: str, value: float) -> float:
    if not math.isfinite(value):
        raise UsageError(f"`{name}` has {value}; expected a finite number")
    return float(value)


def _attributes(name: str, value: Attributes) -> list[str]:
    chosen = names(value)
    for attribute in chosen:
        if attribute not in ATTRIBUTES:
            known = ", ".join(ATTRIBUTES)
            raise UsageError(f"`{name}` has {attribute!r}; the attributes are {known}")
    return chosen
