//! Writes a flattened mesh as OBJ, PLY, STL, NPZ or GLB. Needs the `export` feature.
//!
//! ```
//! use gltf_geom::export::FileFormat;
//! use gltf_geom::scene::Pose;
//!
//! let asset = gltf_geom::Asset::open("samples/torus.glb")?;
//! let mesh = asset.flatten(&Pose::new(), &FileFormat::Obj.flatten())?;
//! let mut text = Vec::new();
//! FileFormat::Obj.write(mesh.view(), &mut text)?;
//! assert!(String::from_utf8_lossy(&text).contains("o torus\n"));
//! # Ok::<(), gltf_geom::Error>(())
//! ```

mod attributes;
mod clips;
mod color;
mod file;
mod glb;
mod job;
mod npz;
mod obj;
mod omissions;
mod ply;
mod records;
mod stl;
mod zip;

use std::io::Write;
use std::path::Path;
use std::str::FromStr;

pub use clips::Clips;
pub(crate) use file::ClosedFile;
#[cfg(feature = "batch")]
pub(crate) use file::remove_leftovers;
pub use file::{OutputFile, save};
pub use job::{Export, Prepared};

use crate::error::{Error, Result};
use crate::scene::{AttributeValues, Flatten, MeshView, Want};

/// A name may be written many times, so its length must not multiply the file's.
const LONGEST_NAME: usize = 128;

/// A file format that meshes can be written in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub enum FileFormat {
    /// Wavefront OBJ: named objects, with sRGB colours after each position, and v pointing up.
    Obj,
    /// Binary PLY, with 8-bit sRGB colours, and v pointing up.
    Ply,
    /// Binary STL: triangles alone.
    Stl,
    /// numpy's NPZ, uncompressed: every list as it is in the mesh.
    Npz,
    /// A GLB of one mesh, with no compression, quantization or transforms.
    Glb,
}

impl FileFormat {
    const ALL: [(Self, &str); 5] = [
        (Self::Obj, "obj"),
        (Self::Ply, "ply"),
        (Self::Stl, "stl"),
        (Self::Npz, "npz"),
        (Self::Glb, "glb"),
    ];

    /// The format that a path's extension names, in either case.
    pub fn of(path: &Path) -> Result<Self> {
        path.extension()
            .unwrap_or_default()
            .to_string_lossy()
            .parse()
    }

    /// The extension, without a dot.
    pub fn extension(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    /// Options that keep every attribute that the model has and the format can hold.
    pub fn flatten(self) -> Flatten {
        let usual = Flatten::new()
            .normals(Want::IfPresent)
            .uvs(Want::IfPresent)
            .colors(Want::IfPresent);
        match self {
            // STL cannot hold colours, but `losses` must know of them: their loss would surprise.
            Self::Stl => Flatten::new().colors(Want::IfPresent),
            Self::Obj | Self::Ply => usual,
            Self::Npz | Self::Glb => usual.tangents(Want::IfPresent),
        }
    }

    /// Roughly how many bytes [`Self::write`] will write, for showing progress.
    pub fn estimated_size(self, mesh: MeshView<'_>) -> u64 {
        let widths = [
            mesh.normals.map(|_| 3),
            mesh.tangents.map(|_| 4),
            mesh.uvs.map(|_| 2),
            mesh.colors.map(|_| 3),
        ];
        let floats = mesh.positions.len() * (3 + widths.into_iter().flatten().sum::<usize>());
        let named = mesh
            .attributes
            .iter()
            .map(|attribute| match &attribute.values {
                AttributeValues::Floats(values) => size_of_val(&**values),
                AttributeValues::Integers(values) => size_of_val(&**values),
            });
        let corners: usize = (1..=3).map(|corners| mesh.corners(corners).len()).sum();
        let references = 1 + usize::from(mesh.normals.is_some()) + usize::from(mesh.uvs.is_some());
        let digits = mesh.positions.len().max(1).ilog10() as u64 + 2;
        match self {
            Self::Stl => 50 * mesh.triangles.len() as u64,
            Self::Obj => 11 * floats as u64 + digits * references as u64 * corners as u64,
            _ => (4 * (floats + corners) + named.sum::<usize>()) as u64,
        }
    }

    /// Streams the mesh to `out`, which needs no buffering. See [`save`] for writing to a file.
    pub fn write(self, mesh: MeshView<'_>, mut out: impl Write + Send) -> Result<()> {
        let mesh = mesh.checked()?;
        // Their readers know no NaN. PLY and NPZ use it for a point that is missing.
        if matches!(self, Self::Obj | Self::Stl) {
            mesh.bounds()?;
        }
        let write = match self {
            Self::Obj => obj::write,
            Self::Ply => ply::write,
            Self::Stl => stl::write,
            Self::Npz => npz::write,
            Self::Glb => glb::write,
        };
        write(mesh, &mut out)?;
        out.flush().map_err(Error::write)
    }
}

/// From an extension, such as `ply`.
impl FromStr for FileFormat {
    type Err = Error;

    fn from_str(extension: &str) -> Result<Self> {
        let known = Self::ALL
            .iter()
            .find(|(_, known)| known.eq_ignore_ascii_case(extension));
        known.map(|(format, _)| *format).ok_or_else(|| {
            let known = Self::ALL.map(|(_, extension)| extension).join(", ");
            Error::usage(format_args!(
                "\"{extension}\" is not a format that can be written; those are {known}"
            ))
        })
    }
}

/// A line for a header that says where a recentred or fitted mesh was, so that nothing is lost.
fn space_note(mesh: MeshView<'_>) -> Option<String> {
    let ([x, y, z], unit) = (mesh.origin, mesh.unit);
    (mesh.origin != [0.0; 3] || unit != 1.0)
        .then(|| format!("origin {x:?} {y:?} {z:?} unit {unit:?}"))
}
