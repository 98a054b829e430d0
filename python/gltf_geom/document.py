"""The whole document: scenes, nodes, meshes, animations, materials, images and the rest.

An `Asset` has a list of each, such as `asset.materials`. What the file leaves out has
the specification's default, or is None. A malformed field raises when it is used, and
costs no other. References are objects, whose `index` is their position in the file.
"""

from __future__ import annotations

import builtins
import pathlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from ._accessor import Accessor, Accessors
from ._arrays import Floats, elements
from ._items import Item, Part
from ._primitive import Primitive

Vec2: TypeAlias = tuple[float, float]
Vec3: TypeAlias = tuple[float, float, float]
Vec4: TypeAlias = tuple[float, float, float, float]
Wrap: TypeAlias = Literal["repeat", "clamp_to_edge", "mirrored_repeat"]


class Metadata(Part):
    """The file's `asset` object, and the extensions that the file lists."""

    version: str
    min_version: str | None
    generator: str | None
    copyright: str | None
    extensions_used: Sequence[str]
    extensions_required: Sequence[str]


class Scene(Item):
    """A scene, with its root nodes."""

    nodes: Sequence[Node]


class Node(Item):
    """A node. Its transform, to its parent's space, is there as a matrix and as parts."""

    children: Sequence[Node]
    parent: Node | None
    matrix: NDArray[np.float64]
    """(4, 4), by row and then column."""
    translation: Vec3
    rotation: Vec4
    """A quaternion: x, y, z and w."""
    scale: Vec3
    mesh: Mesh | None
    skin: Skin | None
    camera: Camera | None
    light: Light | None
    weights: Sequence[float] | None
    """Morph weights that replace the mesh's own."""
    is_visible: bool
    """False if KHR_node_visibility hides the node and all below it."""

    def instances(self) -> Instances | None:
        """The transforms of the mesh's instances, from EXT_mesh_gpu_instancing."""
        return cast(Instances | None, self._field("instances"))

    @property
    def instance_attributes(self) -> Mapping[str, Accessor]:
        """The accessor of each attribute of the instances, such as "_COLOR_0"."""
        accessors = Accessors(self._asset)
        return {name: accessors[n] for name, n in self._field("instance_attributes")}


class Instances(NamedTuple):
    """A node's instances. Each array that is there has `length` rows."""

    length: int
    translations: Floats | None
    rotations: Floats | None
    scales: Floats | None


class Mesh(Item):
    """One of the file's own meshes, with a weight and a name for each morph target."""

    weights: Sequence[float]
    target_names: Sequence[str | None]

    @property
    def primitives(self) -> Sequence[Primitive]:
        """Its primitives."""
        name, numbers = self.name, range(self._field("primitive_count"))
        return tuple(Primitive(self._asset, (self.index, n), name) for n in numbers)


class Skin(Item):
    """A skin. JOINTS_n attributes are positions in its `joints`."""

    joints: Sequence[Node]
    skeleton: Node | None

    def inverse_bind_matrices(self) -> Floats:
        """(joints, 4, 4), by row and then column; the identity where the file has none."""
        return cast(Floats, self._field("inverse_bind_matrices"))


class Animation(Item):
    """An animation, with all its channels, whatever they set."""

    duration: float
    """The time of its last key, in seconds."""
    channels: Sequence[Channel]

    def __iter__(self) -> Iterator[str | float | None]:
        """Unpack as `name, duration`."""
        return iter((self.name, self.duration))


class Channel(Part):
    """What one channel of an animation sets, and its keys."""

    node: Node | None
    path: str
    """Such as "rotation", or "pointer" for KHR_animation_pointer."""
    pointer: str | None
    """Such as "/nodes/2/rotation" or "/materials/0/emissiveFactor"."""
    interpolation: Literal["step", "linear", "cubic_spline"]

    def times(self) -> Floats:
        """The keys' times in seconds."""
        return cast(Floats, self._field("times"))

    def values(self) -> Floats:
        """The keys' values. A spline has an in-tangent, a value and an out-tangent."""
        return cast(Floats, self._field("values"))


class Camera(Item):
    """A camera. Fields of the other kind of projection are None."""

    kind: Literal["perspective", "orthographic"]
    yfov: float | None
    aspect_ratio: float | None
    xmag: float | None
    ymag: float | None
    znear: float
    zfar: float | None


class Light(Item):
    """A light of KHR_lights_punctual. Only a spot has cone angles."""

    kind: Literal["directional", "point", "spot"]
    color: Vec3
    intensity: float
    range: float | None
    inner_cone_angle: float | None
    outer_cone_angle: float | None


class Material(Item):
    """A material, with the properties of the KHR_materials extensions among its own.

    An extension that the file lacks has its defaults, with which it has no effect.
    """

    base_color: Vec4
    """The linear base colour factor or, for specular-glossiness, the diffuse factor."""
    base_color_texture: TextureRef | None
    """The base colour texture or, for specular-glossiness, the diffuse texture."""
    is_specular_glossiness: bool
    is_unlit: bool
    normal_texture: TextureRef | None
    occlusion_texture: TextureRef | None
    emissive_texture: TextureRef | None
    emissive_factor: Vec3
    alpha_mode: Literal["opaque", "mask", "blend"]
    alpha_cutoff: float
    double_sided: bool
    pbr_base_color_factor: Vec4
    pbr_base_color_texture: TextureRef | None
    metallic_factor: float
    roughness_factor: float
    metallic_roughness_texture: TextureRef | None
    anisotropy_strength: float
    anisotropy_rotation: float
    anisotropy_texture: TextureRef | None
    clearcoat_factor: float
    clearcoat_texture: TextureRef | None
    clearcoat_roughness_factor: float
    clearcoat_roughness_texture: TextureRef | None
    clearcoat_normal_texture: TextureRef | None
    diffuse_transmission_factor: float
    diffuse_transmission_texture: TextureRef | None
    diffuse_transmission_color_factor: Vec3
    diffuse_transmission_color_texture: TextureRef | None
    dispersion: float
    emissive_strength: float
    ior: float
    iridescence_factor: float
    iridescence_texture: TextureRef | None
    iridescence_ior: float
    iridescence_thickness_minimum: float
    iridescence_thickness_maximum: float
    iridescence_thickness_texture: TextureRef | None
    diffuse_factor: Vec4
    diffuse_texture: TextureRef | None
    specular_glossiness_factor: Vec3
    glossiness_factor: float
    specular_glossiness_texture: TextureRef | None
    sheen_color_factor: Vec3
    sheen_color_texture: TextureRef | None
    sheen_roughness_factor: float
    sheen_roughness_texture: TextureRef | None
    specular_factor: float
    specular_texture: TextureRef | None
    specular_color_factor: Vec3
    specular_color_texture: TextureRef | None
    transmission_factor: float
    transmission_texture: TextureRef | None
    thickness_factor: float
    thickness_texture: TextureRef | None
    attenuation_distance: float
    attenuation_color: Vec3


class Variant(Item):
    """One of KHR_materials_variants' named choices of materials."""


class TextureRef(Part):
    """A material's use of a texture."""

    texture: Texture
    uv_set: int
    """The n of the TEXCOORD_n that samples it."""
    transform: UvTransform | None
    scale: float
    """What a normal map's x and y are multiplied by."""
    strength: float
    """How much of an occlusion map is applied."""


class UvTransform(NamedTuple):
    """KHR_texture_transform: UVs are scaled, then rotated, then offset."""

    offset: Vec2
    rotation: float
    scale: Vec2


class Texture(Item):
    """An image, perhaps in several formats, and a sampler."""

    image: Image | None
    """The first of the following four that is there."""
    core_image: Image | None
    webp_image: Image | None
    avif_image: Image | None
    basisu_image: Image | None
    sampler: Sampler | None
    sampler_state: SamplerState
    """The sampler's state, or the default if there is no sampler."""


class Sampler(Item):
    """A sampler of textures."""

    state: SamplerState


class SamplerState(NamedTuple):
    """Filters, such as "linear_mipmap_linear" or None for any, and wrap modes."""

    mag_filter: str | None
    min_filter: str | None
    wrap_s: Wrap
    wrap_t: Wrap


class Image(Item):
    """An image, which is never decoded. It is found as a buffer would be."""

    length: int
    """The number of bytes."""
    media_type: str | None
    """What the first bytes show, such as "image/png", or else what is declared."""
    declared_media_type: str | None
    uri: str | None
    """The URI as the file has it, if the image is external. It has not been checked."""
    file: pathlib.Path | None
    """The file that the URI leads to, in the model's folder or the `root`."""
    view: int | None
    """The position in /bufferViews of the view that holds the bytes."""

    def bytes(self) -> builtins.bytes:
        """The PNG, JPEG, WebP or KTX2 file."""
        return cast(builtins.bytes, self._field("bytes"))


def _matrix(columns: NDArray[np.float64]) -> NDArray[np.float64]:
    return cast(NDArray[np.float64], elements(columns, 4, 4)[0])
