//! Finishes the vertices' colours: texture, alpha mode and colour space.

use std::collections::HashMap;

use super::columns::Columns;
use super::load::Loaded;
use super::options::Flatten;
use crate::error::Result;
use crate::material::{self, AlphaMode, ColorTexture};
use crate::memory::{self, Budget, PIECE};
use crate::mesh::Semantic;
use crate::scene::{SurfaceMaterial, Texturing, WorldMesh};
use crate::source::Source;

/// A texture's position in `/textures`, the alpha mode, and the bits of the cutoff.
type Key = (Option<usize>, AlphaMode, u32);

/// The distinct textures and alpha modes of the primitives that are drawn.
pub(super) struct Surfaces {
    materials: Vec<SurfaceMaterial>,
    /// For each loaded primitive, its position in `materials`.
    slots: Vec<u32>,
    is_srgb: bool,
}

impl Surfaces {
    /// Decodes the textures. `None` if the options leave the vertices' tints as they are.
    pub fn load(
        source: &Source<'_>,
        loaded: &mut Loaded<'_>,
        options: &Flatten,
        budget: &mut Budget<'_>,
    ) -> Result<Option<Self>> {
        if !(loaded.attributes.colors && (options.is_textured() || options.srgb)) {
            return Ok(None);
        }
        let (mut keys, mut textures) = (Vec::<Key>::new(), Vec::new());
        let (mut known, mut slots) = (HashMap::new(), memory::zeroed(loaded.primitives.len())?);
        // For each material in use, its texture and the rest of its key.
        let mut read = HashMap::new();

        for (planned, slot) in loaded.primitives.iter().zip(&mut slots) {
            if loaded.topology(planned).vertices == 0 {
                continue;
            }
            let material = &loaded.materials[planned.material as usize];
            let (mut texture, mode, cutoff) = match (read.get(&material.index), material.index) {
                _ if !options.is_textured() => (None, AlphaMode::Blend, 0.0),
                (Some(&known), _) => known,
                (None, None) => (None, AlphaMode::Opaque, 0.0),
                (None, Some(index)) => *read.entry(Some(index)).or_insert(describe(source, index)?),
            };
            let has_uvs = planned.optional.as_ref().is_some_and(|it| it.uvs.is_some());
            if let Some(unmapped) = texture.take_if(|_| !has_uvs) {
                let (primitive, uvs) = (
                    planned.primitive,
                    Semantic::TexCoord(material.uv_set).name(),
                );
                let what = format_args!(
                    "texture {} on mesh {}, primitive {}",
                    unmapped.index(),
                    primitive.mesh(),
                    primitive.index()
                );
                loaded
                    .warnings
                    .add(format_args!("ignored {what}, which has no {uvs}"));
            }

            let key = (texture.map(|it| it.index()), mode, cutoff.to_bits());
            *slot = *known.entry(key).or_insert_with(|| {
                keys.push(key);
                textures.extend(texture);
                keys.len() as u32 - 1
            });
        }

        let mut textures = ColorTexture::load_all(&textures, budget, source.threads)?.into_iter();
        let material = |(texture, alpha_mode, cutoff): Key| SurfaceMaterial {
            texture: texture.and_then(|_| textures.next()),
            alpha_mode,
            alpha_cutoff: f32::from_bits(cutoff),
        };
        Ok(Some(Self {
            materials: keys.into_iter().map(material).collect(),
            slots,
            is_srgb: options.srgb,
        }))
    }

    /// The bytes that [`Self::apply`] adds to each vertex.
    pub const VERTEX_SIZE: usize = size_of::<([f32; 4], [f32; 2], u32)>();

    /// Turns the mesh's colours from tints into base colours.
    pub fn apply(&self, columns: &Columns<'_>, mesh: &mut WorldMesh) -> Result<()> {
        let Some(colors) = &mut mesh.colors else {
            return Ok(());
        };
        let slot = |range| self.slots[columns.frame.source(range).primitive as usize];
        let slots = columns.fill(1, |range, _, out| out.fill(slot(range)))?;
        let mapped = mesh.uvs.as_deref().unwrap_or_default();
        let uvs = columns.fill(1, |range, first, out| {
            if self.materials[slot(range) as usize].texture.is_some() {
                let start = columns.frame.ranges[range].vertices.start as usize + first;
                out.copy_from_slice(&mapped[start..][..out.len()]);
            }
        })?;

        let varies =
            |it: &SurfaceMaterial| it.texture.is_some() || it.alpha_mode == AlphaMode::Mask;
        let mut tints = None;
        if self.is_srgb || self.materials.iter().any(varies) {
            tints
                .insert(memory::prepared(colors.len())?)
                .extend_from_slice(colors);
        }
        columns
            .threads
            .for_pieces(&mut colors[..], PIECE / 16, |(), mut start, mut piece| {
                for run in slots[start..][..piece.len()].chunk_by(u32::eq) {
                    let colors = piece.split_off_mut(..run.len()).unwrap_or_default();
                    self.materials[run[0] as usize].apply(&uvs[start..][..run.len()], colors);
                    if self.is_srgb {
                        Texturing::encode_srgb(colors);
                    }
                    start += run.len();
                }
                Ok(())
            })?;

        mesh.is_srgb = self.is_srgb;
        mesh.texturing = tints.map(|tints| Texturing {
            tints,
            uvs,
            slots,
            materials: self.materials.clone(),
            colors_hash: Texturing::hash(colors),
        });
        Ok(())
    }
}

/// A material's base colour texture, its alpha mode, and its cutoff if it has a mask.
fn describe<'s>(
    source: &'s Source<'s>,
    index: usize,
) -> Result<(Option<material::Texture<'s>>, AlphaMode, f32)> {
    let material = material::Material::at(source, index);
    let texture = material
        .base_color_texture()
        .map_err(crate::Error::of_texture)?;
    let mode = material.alpha_mode()?;
    let cutoff = if mode == AlphaMode::Mask {
        material.alpha_cutoff()?
    } else {
        0.0
    };
    Ok((texture.map(|reference| reference.texture()), mode, cutoff))
}
