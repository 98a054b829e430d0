//! The fields of `gltf_geom.document`'s classes. Most are the library's methods of the same name.

use gltf_geom::material::TextureRef;
use gltf_geom::scene::{Channel, LightKind, Projection};
use gltf_geom::{Error, List, Result};
use pyo3::prelude::*;

use crate::asset::Asset;
use crate::error::usage;
use crate::value::{IntoValue, Value};

/// An object's class, the position of its item, and its own position in that, if it is a part.
type Place<'p> = (&'p str, usize, usize);

/// The value of one field of one object.
#[pyfunction]
pub fn field<'py>(
    asset: &Bound<'py, Asset>,
    place: (String, usize, usize),
    name: &str,
) -> PyResult<Bound<'py, PyAny>> {
    let place = (place.0.as_str(), place.1, place.2);
    let value = asset
        .get()
        .read(asset.py(), |asset| read(asset, place, name))?;
    value.into_python(asset)
}

fn read(
    asset: &gltf_geom::Asset<'_>,
    (class, index, part): Place<'_>,
    name: &str,
) -> Result<Value> {
    /// Binds `$item`, and gives the field that is one of its methods or of the further expressions.
    macro_rules! fields {
        ($item:ident = $found:expr; $($method:ident),* $(; $($other:pat => $value:expr),+)?) => {{
            let $item = $found;
            match name {
                "extras" => $item.extras().into_value(),
                "extensions" => $item.extensions().into_value(),
                $(stringify!($method) => $item.$method().into_value(),)*
                $($($other => $value.into_value(),)+)?
                #[allow(unreachable_patterns)]
                _ => Err(unknown(name)),
            }
        }};
    }
    match class {
        "Count" => count(asset, name).into_value(),
        "Asset" => fields!(it = asset; default_scene),
        "Metadata" => fields!(it = asset.metadata();
            version, min_version, generator, copyright, extensions_used, extensions_required),
        "Scene" => fields!(it = at(asset.scenes(), index)?; name, nodes),
        "Node" => fields!(it = at(asset.nodes(), index)?;
            name, children, parent, mesh, skin, camera, light, weights, is_visible, instances;
            "matrix" => it.transform().map(|it| Value::matrix(it.matrix())),
            "translation" => it.transform()?.parts().0,
            "rotation" => it.transform()?.parts().1,
            "scale" => it.transform()?.parts().2,
            "instance_attributes" => it.instance_attributes()?
                .map(|(name, accessor)| (name, accessor.map(|it| it.index())))
                .collect::<Vec<_>>()),
        "Mesh" => fields!(it = at(asset.meshes(), index)?; name, weights, target_names;
            "primitive_count" => it.primitives().len()),
        "Primitive" => fields!(it = asset.primitive(index, part)?; bounds, variant_materials),
        "Skin" => fields!(it = at(asset.skins(), index)?; name, joints, skeleton;
            "inverse_bind_matrices" => Value::floats(it.inverse_bind_matrices()?.into_flattened(), 4, 4)),
        "Animation" => fields!(it = at(asset.animations(), index)?; name, duration;
            "channels" => Vec::from_iter(it.channels()?.map(|it| Value::Item("Channel", index, it.index())))),
        "Channel" => fields!(it = channel(asset, index, part)?; node, path, pointer, interpolation;
            "times" => it.input(),
            "values" => it.output()),
        "Camera" => fields!(it = at(asset.cameras(), index)?; name;
            _ => projection(it.projection()?, name)),
        "Light" => fields!(it = at(asset.lights(), index)?; name, color, intensity, range;
            _ => light_kind(it.kind()?, name)),
        "Material" => fields!(it = at(asset.materials(), index)?;
            name, base_color, base_color_texture, is_specular_glossiness, is_unlit;
            "property_names" => Vec::from_iter(it.properties().map(|it| it.name)),
            _ => it.properties().find(|it| it.name == name).ok_or_else(|| unknown(name))?.value),
        "TextureRef" => fields!(it = reference(asset, index, part)?;
            texture, uv_set, transform, scale, strength),
        "Texture" => fields!(it = at(asset.textures(), index)?;
            name, image, core_image, webp_image, avif_image, basisu_image, sampler, sampler_state),
        "Sampler" => fields!(it = at(asset.samplers(), index)?; name, state),
        "Image" => fields!(it = at(asset.images(), index)?;
            name, bytes, length, media_type, declared_media_type, uri, file, view),
        "Variant" => fields!(it = at(asset.variants(), index)?; name),
        _ => Err(unknown(class)),
    }
}

/// The length of the list of a class.
fn count(asset: &gltf_geom::Asset<'_>, class: &str) -> Result<usize> {
    Ok(match class {
        "Scene" => asset.scenes()?.len(),
        "Node" => asset.nodes()?.len(),
        "Mesh" => asset.meshes()?.len(),
        "Skin" => asset.skins()?.len(),
        "Animation" => asset.animations()?.len(),
        "Camera" => asset.cameras()?.len(),
        "Light" => asset.lights()?.len(),
        "Material" => asset.materials()?.len(),
        "Texture" => asset.textures()?.len(),
        "Sampler" => asset.samplers()?.len(),
        "Image" => asset.images()?.len(),
        "Variant" => asset.variants()?.len(),
        _ => return Err(unknown(class)),
    })
}

fn at<T>(list: Result<List<'_, T>>, index: usize) -> Result<T> {
    list?
        .get(index)
        .ok_or_else(|| usage(format_args!("there is no item {index}")))
}

fn channel<'a>(
    asset: &'a gltf_geom::Asset<'_>,
    animation: usize,
    index: usize,
) -> Result<Channel<'a>> {
    at(at(asset.animations(), animation)?.channels(), index)
}

fn reference<'a>(
    asset: &'a gltf_geom::Asset<'_>,
    material: usize,
    index: usize,
) -> Result<TextureRef<'a>> {
    at(Ok(at(asset.materials(), material)?.textures()), index)?
}

/// Python's one class has the fields of both projections, with `None` in those that do not apply.
fn projection(projection: Projection, field: &str) -> Result<Value> {
    use Projection::*;
    match (field, projection) {
        ("kind", Perspective { .. }) => "perspective".into_value(),
        ("kind", Orthographic { .. }) => "orthographic".into_value(),
        ("yfov", Perspective { yfov: number, .. })
        | ("xmag", Orthographic { xmag: number, .. })
        | ("ymag", Orthographic { ymag: number, .. })
        | ("znear", Perspective { znear: number, .. } | Orthographic { znear: number, .. })
        | ("zfar", Orthographic { zfar: number, .. }) => number.into_value(),
        (
            "aspect_ratio",
            Perspective {
                aspect_ratio: number,
                ..
            },
        )
        | ("zfar", Perspective { zfar: number, .. }) => number.into_value(),
        _ => Ok(Value::None),
    }
}

fn light_kind(kind: LightKind, field: &str) -> Result<Value> {
    match (field, kind) {
        ("kind", _) => Ok(Value::word(kind)),
        (
            "inner_cone_angle",
            LightKind::Spot {
                inner_cone_angle: angle,
                ..
            },
        )
        | (
            "outer_cone_angle",
            LightKind::Spot {
                outer_cone_angle: angle,
                ..
            },
        ) => angle.into_value(),
        _ => Ok(Value::None),
    }
}

fn unknown(name: &str) -> Error {
    usage(format_args!("there is no field or class {name}"))
}
