"""The options that choose a pose and say how to flatten it. `load` describes them."""

from collections.abc import Collection, Iterable, Mapping
from typing import Literal, TypeAlias, TypedDict, get_args

from . import _native
from ._arguments import finite, names, natural, optional
from ._errors import UsageError

Attribute: TypeAlias = Literal["normals", "tangents", "uvs", "colors"]
Attributes: TypeAlias = Attribute | Iterable[Attribute]
Fit: TypeAlias = bool | Literal["box", "sphere"]
Weights: TypeAlias = Mapping[int, Iterable[float]]

ATTRIBUTES: tuple[Attribute, ...] = get_args(Attribute)


class SceneOptions(TypedDict, total=False):
    """The options that hold for every frame of an animation."""

    scene: int | None
    weights: Weights | None
    keep: Attributes
    generate: Attributes
    attributes: str | Iterable[str]
    rows: bool
    material_colors: bool
    material_factors: bool
    srgb: bool
    weld: bool
    clean: bool
    rig: bool
    bind_pose: bool
    recenter: bool
    fit: Fit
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
        attributes: str | Iterable[str] = (),
        rows: bool = False,
        material_colors: bool = False,
        material_factors: bool = False,
        srgb: bool = False,
        weld: bool = False,
        clean: bool = False,
        rig: bool = False,
        bind_pose: bool = False,
        recenter: bool = False,
        fit: Fit = False,
        z_up: bool = False,
    ) -> None:
        if time is not None and animation is None:
            raise UsageError("`time` needs an `animation`")
        if not isinstance(animation, str):
            animation = optional("animation", animation)
        self._scene, self._animation = optional("scene", scene), animation
        self._weights = {
            natural("weights", mesh): [finite("weights", value) for value in values]
            for mesh, values in (weights or {}).items()
        }
        self.pose = self.at(0.0 if time is None else time)
        if isinstance(fit, str) and fit not in ("box", "sphere"):
            raise UsageError(f'`fit` is {fit!r}; expected "box", "sphere" or a bool')
        self.flatten = _native.Flatten(
            {
                "keep": _attributes("keep", keep),
                "generate": _attributes("generate", generate),
                "attributes": names(attributes),
                "rows": bool(rows),
                "material_colors": bool(material_colors),
                "material_factors": bool(material_factors),
                "srgb": bool(srgb),
                "weld": bool(weld),
                "clean": bool(clean),
                "rig": bool(rig),
                "bind_pose": bool(bind_pose),
                "recenter": bool(recenter),
                "fit_box": bool(fit) and fit != "sphere",
                "fit_sphere": fit == "sphere",
                "z_up": bool(z_up),
            }
        )

    def at(self, time: float) -> _native.Pose:
        """The pose at another time."""
        time = finite("time", time)
        return _native.Pose(self._scene, self._animation, time, self._weights)


def _attributes(name: str, value: Attributes) -> list[str]:
    chosen = names(value)
    for attribute in chosen:
        if attribute not in ATTRIBUTES:
            known = ", ".join(ATTRIBUTES)
            raise UsageError(f"`{name}` has {attribute!r}; the attributes are {known}")
    return chosen
