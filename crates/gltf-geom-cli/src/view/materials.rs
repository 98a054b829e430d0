//! What the page shows of materials: base colour, its texture, and alpha.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use gltf_geom::material::{AlphaMode, Image, Material, TextureRef};
use gltf_geom::{Asset, Primitive, Result};
use serde::{Serialize, Serializer};

use super::caption::Warnings;

const BROWSER_FORMATS: [&str; 5] = [
    "image/png",
    "image/jpeg",
    "image/webp",
    "image/avif",
    "image/gif",
];

/// Browsers fail to open a page that is much larger.
const MOST_IMAGE_BYTES: u64 = 512 << 20;

/// The materials of the primitives in the scene, and their images.
#[derive(Serialize)]
pub struct Materials<'a> {
    /// By position in `/materials`. One that is broken is absent.
    materials: BTreeMap<usize, Shading>,
    pub images: Vec<EmbeddedImage<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Shading {
    texture: Option<Texture>,
    is_unlit: bool,
    is_blended: bool,
    /// The least alpha that is drawn, if the material is a mask.
    cutoff: Option<f32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Texture {
    /// In `images`.
    image: usize,
    uv_set: usize,
    uv_matrix: [[f32; 2]; 3],
    /// GL's numbers, for magnifying and minifying, and for S and T.
    filters: [Option<u32>; 2],
    wraps: [u32; 2],
}

#[derive(Serialize)]
pub struct EmbeddedImage<'a> {
    /// The position in `/images`.
    index: usize,
    /// They go in the page as bytes, so the JSON has only their number.
    #[serde(rename = "size", serialize_with = "length")]
    pub bytes: Cow<'a, [u8]>,
}

impl<'a> Materials<'a> {
    pub fn new(
        asset: &'a Asset<'a>,
        primitives: &[Primitive<'a>],
        max_bytes: Option<u64>,
        warnings: &mut Warnings,
    ) -> Self {
        let mut images = Images {
            embedded: Vec::new(),
            known: HashMap::new(),
            bytes_left: max_bytes.unwrap_or(u64::MAX).min(MOST_IMAGE_BYTES),
        };
        let used = BTreeSet::from_iter(primitives.iter().filter_map(Primitive::material));
        let mut materials = BTreeMap::new();
        // The list of parts warns of a material that cannot be found.
        for material in asset.materials().into_iter().flatten() {
            if used.contains(&material.index()) {
                match Shading::new(material, &mut images, warnings) {
                    Ok(shading) => _ = materials.insert(material.index(), shading),
                    Err(error) => warnings.add(format_args!("ignored a material: {error}")),
                }
            }
        }
        Self {
            materials,
            images: images.embedded,
        }
    }

    /// The names of the attributes that the textures are sampled by.
    pub fn uv_attributes(&self) -> impl Iterator<Item = String> {
        let textures = self.materials.values().flat_map(|one| &one.texture);
        textures.map(|texture| format!("TEXCOORD_{}", texture.uv_set))
    }
}

impl Shading {
    fn new<'a>(
        material: Material<'a>,
        images: &mut Images<'a>,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let mode = material.alpha_mode()?;
        let cutoff = (mode == AlphaMode::Mask).then(|| material.alpha_cutoff());
        let texture = material.base_color_texture().and_then(|reference| {
            reference.map_or(Ok(None), |one| Texture::new(one, images, warnings))
        });
        Ok(Self {
            texture: texture.unwrap_or_else(|error| {
                warnings.add(format_args!("ignored a texture: {error}"));
                None
            }),
            is_unlit: material.is_unlit()?,
            is_blended: mode == AlphaMode::Blend,
            cutoff: cutoff.transpose()?,
        })
    }
}

impl Texture {
    fn new<'a>(
        reference: TextureRef<'a>,
        images: &mut Images<'a>,
        warnings: &mut Warnings,
    ) -> Result<Option<Self>> {
        let sampler = reference.texture().sampler_state()?;
        let Some(image) = reference.texture().image()? else {
            return Ok(None);
        };
        Ok(images.find(image, warnings).map(|image| Self {
            image,
            uv_set: reference.uv_set(),
            uv_matrix: reference.transform().unwrap_or_default().matrix(),
            filters: [
                sampler.mag_filter.map(|filter| filter as u32),
                sampler.min_filter.map(|filter| filter as u32),
            ],
            wraps: [sampler.wrap_s as u32, sampler.wrap_t as u32],
        }))
    }
}

/// The images that have been read so far.
struct Images<'a> {
    embedded: Vec<EmbeddedImage<'a>>,
    /// Each one's position in `embedded`, or `None` if it was left out.
    known: HashMap<Place<'a>, Option<usize>>,
    bytes_left: u64,
}

/// Where an image's bytes are. Several images may have one place.
#[derive(PartialEq, Eq, Hash)]
enum Place<'a> {
    View(usize),
    Uri(Cow<'a, str>),
    Inline(usize),
}

impl<'a> Images<'a> {
    fn find(&mut self, image: Image<'a>, warnings: &mut Warnings) -> Option<usize> {
        let place = image.view().map(Place::View);
        let place = place.or_else(|| image.uri().map(Place::Uri));
        let place = place.unwrap_or(Place::Inline(image.index()));
        if let Some(&position) = self.known.get(&place) {
            return position;
        }
        let position = self.embed(image);
        let position =
            position.inspect_err(|why| warnings.add(format_args!("ignored an image: {why}")));
        *self.known.entry(place).or_insert(position.ok())
    }

    fn embed(&mut self, image: Image<'a>) -> Result<usize, Box<dyn std::error::Error>> {
        let index = image.index();
        let format = image.media_type()?.unwrap_or("of no known type".into());
        if !BROWSER_FORMATS.contains(&&*format) {
            let format = format!("{format:.40}");
            let format = format.escape_default();
            Err(format!(
                "/images/{index}: is {format}, which browsers do not decode"
            ))?;
        }
        let left = self.bytes_left.checked_sub(image.length()?);
        self.bytes_left = left.ok_or_else(|| {
            format!("/images/{index}: would take the page's images over 512M or --max-bytes")
        })?;
        let bytes = image.bytes()?;
        self.embedded.push(EmbeddedImage { index, bytes });
        Ok(self.embedded.len() - 1)
    }
}

fn length<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    bytes.len().serialize(serializer)
}
