//! What a mesh's colours were made from, kept in Rust for `sample`, and how it pickles.

use std::collections::HashMap;

use gltf_geom::material::{AlphaMode, ColorTexture, MagFilter, SamplerState, Wrap};
use gltf_geom::scene::{self, SurfaceMaterial};
use numpy::PyReadonlyArrayDyn;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyTuple};

use crate::array::{copied, flat, rows, table};
use crate::error::{detached, usage};

const WRAPS: [Wrap; 3] = [Wrap::Repeat, Wrap::ClampToEdge, Wrap::MirroredRepeat];
const ALPHA_MODES: [AlphaMode; 3] = [AlphaMode::Opaque, AlphaMode::Mask, AlphaMode::Blend];

#[pyclass(frozen, module = "gltf_geom._native")]
pub struct Texturing(pub scene::Texturing);

/// An image's position among the files, whether its filter is nearest, and its two wrap modes.
type PickledTexture = (usize, bool, u32, u32);
/// A texture, an alpha mode and a cutoff.
type PickledMaterial = (Option<PickledTexture>, u32, f32);

#[pymethods]
impl Texturing {
    #[new]
    fn new(
        py: Python<'_>,
        tints: PyReadonlyArrayDyn<'_, f32>,
        uvs: PyReadonlyArrayDyn<'_, f32>,
        slots: PyReadonlyArrayDyn<'_, u32>,
        files: Vec<PyBackedBytes>,
        materials: Vec<PickledMaterial>,
        colors_hash: u64,
    ) -> PyResult<Self> {
        let (tints, uvs, slots) = (rows(&tints)?, rows(&uvs)?, slots.as_slice()?);
        detached(py, None, || {
            let decode = |file| ColorTexture::decode(copied(file)?, SamplerState::default());
            let images = files.iter().map(|file| decode(file));
            let images = images.collect::<gltf_geom::Result<Vec<_>>>()?;
            let materials = materials.iter().map(|&it| unpickle(it, &images));
            let materials: Option<_> = materials.collect();
            Ok(Self(scene::Texturing {
                tints: copied(tints)?,
                uvs: copied(uvs)?,
                slots: copied(slots)?,
                materials: materials.ok_or_else(|| usage("the pickled materials are damaged"))?,
                colors_hash,
            }))
        })
    }

    /// Images travel as their files, each once.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let (mut files, mut positions) = (Vec::new(), HashMap::new());
        let mut pickle = |texture: &ColorTexture| -> PickledTexture {
            let (file, sampler) = (texture.encoded(), texture.sampler());
            let image = *positions.entry(file.as_ptr()).or_insert_with(|| {
                files.push(PyBytes::new(py, file));
                files.len() - 1
            });
            let is_nearest = sampler.mag_filter == Some(MagFilter::Nearest);
            (
                image,
                is_nearest,
                sampler.wrap_s as u32,
                sampler.wrap_t as u32,
            )
        };
        let materials = self.0.materials.iter().map(|it| {
            (
                it.texture.as_ref().map(&mut pickle),
                it.alpha_mode as u32,
                it.alpha_cutoff,
            )
        });
        let materials: Vec<PickledMaterial> = materials.collect();

        let scene::Texturing {
            tints,
            uvs,
            slots,
            colors_hash,
            ..
        } = &self.0;
        let (tints, uvs, slots) = detached(py, None, || {
            Ok((copied(tints)?, copied(uvs)?, copied(slots)?))
        })?;
        let (tints, uvs, slots) = (table(py, tints), table(py, uvs), flat(py, slots));
        let arguments = (tints, uvs, slots, files, materials, colors_hash);
        (py.get_type::<Self>(), arguments).into_pyobject(py)
    }
}

fn unpickle(
    (texture, alpha_mode, alpha_cutoff): PickledMaterial,
    images: &[ColorTexture],
) -> Option<SurfaceMaterial> {
    let wrap = |code| WRAPS.into_iter().find(|&wrap| wrap as u32 == code);
    let texture = match texture {
        Some((image, is_nearest, s, t)) => Some(images.get(image)?.with_sampler(SamplerState {
            mag_filter: is_nearest.then_some(MagFilter::Nearest),
            min_filter: None,
            wrap_s: wrap(s)?,
            wrap_t: wrap(t)?,
        })),
        None => None,
    };
    Some(SurfaceMaterial {
        texture,
        alpha_mode: ALPHA_MODES
            .into_iter()
            .find(|&mode| mode as u32 == alpha_mode)?,
        alpha_cutoff,
    })
}
