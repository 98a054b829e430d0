//! Gives a world mesh to Python as arrays, and measures, samples and exports such arrays.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use gltf_geom::export::{FileFormat, OutputFile};
use gltf_geom::scene::{self, MeshRange, MeshView, SampleNormals, WorldMesh};
use numpy::{PyReadonlyArrayDyn, PyReadwriteArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyType};

use crate::array::{flat, rows, table};
use crate::asset::Asset;
use crate::attributes::{self, Arrays};
use crate::error::detached;
use crate::interrupt;
use crate::rig::Skeleton;
use crate::texturing::Texturing;

type Array<'py> = Bound<'py, PyAny>;

/// What a mesh knows besides its arrays. It stays in Rust, since few callers look at it.
#[pyclass(frozen, module = "gltf_geom._native")]
pub struct Provenance {
    ranges: Vec<MeshRange>,
    names: Vec<String>,
    inputs: Vec<PathBuf>,
    threads: usize,
}

/// The arguments that make a [`Provenance`] again.
type Pickled<'a> = (String, &'a [String], &'a [PathBuf], usize);

#[pymethods]
impl Provenance {
    #[new]
    fn new(
        ranges: &str,
        names: Vec<String>,
        inputs: Vec<PathBuf>,
        threads: usize,
    ) -> PyResult<Self> {
        Ok(Self {
            ranges: serde_json::from_str(ranges).map_err(value_error)?,
            names,
            inputs,
            threads,
        })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, Pickled<'_>)> {
        let ranges = serde_json::to_string(&self.ranges).map_err(value_error)?;
        let arguments = (ranges, &*self.names, &*self.inputs, self.threads);
        Ok((py.get_type::<Self>(), arguments))
    }

    fn __len__(&self) -> usize {
        self.ranges.len()
    }

    /// Fills a row of `out` for each range, in the order of `_mesh.RANGE_FIELDS`, with -1 for none.
    fn fill(&self, mut out: PyReadwriteArray2<'_, i64>) -> PyResult<()> {
        for (row, range) in out
            .as_slice_mut()?
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(&self.ranges)
        {
            let fields = [
                range.node,
                Some(range.mesh),
                Some(range.primitive),
                range.material,
                Some(range.corners.into()),
                Some(range.vertices.start),
                Some(range.vertices.len() as u32),
                Some(range.items.start),
                Some(range.items.len() as u32),
                range.name,
            ];
            *row = fields.map(|field| field.map_or(-1, i64::from));
        }
        Ok(())
    }

    /// The same, for a mesh of samples, which has no ranges.
    fn without_ranges(&self) -> Self {
        Self {
            ranges: Vec::new(),
            names: Vec::new(),
            inputs: self.inputs.clone(),
            threads: self.threads,
        }
    }

    /// The names that the ranges pick from.
    fn names(&self) -> &[String] {
        &self.names
    }
}

fn value_error(error: serde_json::Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// The fields of a `gltf_geom.Mesh`, on their way out.
#[derive(IntoPyObject)]
pub struct Fields<'py> {
    positions: Array<'py>,
    normals: Option<Array<'py>>,
    tangents: Option<Array<'py>>,
    uvs: Option<Array<'py>>,
    colors: Option<Array<'py>>,
    triangles: Array<'py>,
    lines: Array<'py>,
    points: Array<'py>,
    origin: (f64, f64, f64),
    unit: f64,
    warnings: Vec<String>,
    is_srgb: bool,
    attributes: Bound<'py, PyDict>,
    skeleton: Option<Skeleton>,
    #[pyo3(item("_texturing"))]
    texturing: Option<Texturing>,
    #[pyo3(item("_provenance"))]
    provenance: Provenance,
}

pub fn fields<'py>(py: Python<'py>, world: WorldMesh, asset: &Asset) -> PyResult<Fields<'py>> {
    let mut inputs = asset.inputs.clone();
    if world.texturing.is_some() {
        inputs.extend(asset.image_files(py)?);
    }
    Ok(Fields {
        positions: table(py, world.positions),
        normals: world.normals.map(|list| table(py, list)),
        tangents: world.tangents.map(|list| table(py, list)),
        uvs: world.uvs.map(|list| table(py, list)),
        colors: world.colors.map(|list| table(py, list)),
        triangles: table(py, world.triangles),
        lines: table(py, world.lines),
        points: flat(py, world.points),
        origin: world.origin.into(),
        unit: world.unit,
        warnings: world.warnings,
        is_srgb: world.is_srgb,
        attributes: attributes::to_dict(py, world.attributes)?,
        skeleton: world.skeleton.map(Skeleton),
        texturing: world.texturing.map(Texturing),
        provenance: Provenance {
            ranges: world.ranges,
            names: world.names,
            inputs,
            threads: world.threads,
        },
    })
}

/// A `gltf_geom.Mesh` on its way in, with contiguous arrays of the right types and shapes.
#[derive(FromPyObject)]
pub struct Mesh<'py> {
    positions: PyReadonlyArrayDyn<'py, f32>,
    normals: Option<PyReadonlyArrayDyn<'py, f32>>,
    tangents: Option<PyReadonlyArrayDyn<'py, f32>>,
    uvs: Option<PyReadonlyArrayDyn<'py, f32>>,
    colors: Option<PyReadonlyArrayDyn<'py, f32>>,
    triangles: PyReadonlyArrayDyn<'py, u32>,
    lines: PyReadonlyArrayDyn<'py, u32>,
    points: PyReadonlyArrayDyn<'py, u32>,
    origin: [f64; 3],
    unit: f64,
    is_srgb: bool,
    #[pyo3(from_py_with = Arrays::of)]
    attributes: Arrays<'py>,
    #[pyo3(attribute("_compiled_skeleton"))]
    skeleton: Option<Bound<'py, Skeleton>>,
    #[pyo3(attribute("_texturing"))]
    texturing: Option<Bound<'py, Texturing>>,
    #[pyo3(attribute("_provenance"))]
    provenance: Bound<'py, Provenance>,
}

impl Mesh<'_> {
    /// Runs `work` on the mesh without the GIL.
    fn read<T: Send>(
        &self,
        work: impl FnOnce(MeshView<'_>) -> gltf_geom::Result<T> + Send,
    ) -> PyResult<T> {
        let (provenance, attributes) = (self.provenance.get(), self.attributes.borrowed()?);
        let view = MeshView {
            positions: rows(&self.positions)?,
            normals: self.normals.as_ref().map(rows).transpose()?,
            tangents: self.tangents.as_ref().map(rows).transpose()?,
            uvs: self.uvs.as_ref().map(rows).transpose()?,
            colors: self.colors.as_ref().map(rows).transpose()?,
            triangles: rows(&self.triangles)?,
            lines: rows(&self.lines)?,
            points: self.points.as_slice()?,
            ranges: &provenance.ranges,
            names: &provenance.names,
            origin: self.origin,
            unit: self.unit,
            is_srgb: self.is_srgb,
            attributes: &attributes,
            skeleton: self.skeleton.as_ref().map(|it| &it.get().0),
            texturing: self.texturing.as_ref().map(|it| &it.get().0),
            threads: provenance.threads,
        };
        detached(self.provenance.py(), None, || work(view))
    }
}

#[pyfunction]
pub fn bounds<'py>(py: Python<'py>, mesh: Mesh<'_>) -> PyResult<Option<Array<'py>>> {
    let bounds = mesh.read(|view| view.bounds())?;
    Ok(bounds.map(|bounds| table(py, vec![bounds.min, bounds.max])))
}

/// The fields of a `gltf_geom.Samples`.
#[derive(IntoPyObject)]
pub struct Samples<'py> {
    positions: Array<'py>,
    normals: Array<'py>,
    uvs: Option<Array<'py>>,
    colors: Option<Array<'py>>,
    triangles: Array<'py>,
    barycentric: Array<'py>,
    nodes: Array<'py>,
    materials: Array<'py>,
    attributes: Bound<'py, PyDict>,
}

impl<'py> Samples<'py> {
    fn new(py: Python<'py>, samples: scene::Samples) -> PyResult<Self> {
        Ok(Self {
            positions: table(py, samples.positions),
            normals: table(py, samples.normals),
            uvs: samples.uvs.map(|list| table(py, list)),
            colors: samples.colors.map(|list| table(py, list)),
            triangles: flat(py, samples.triangles),
            barycentric: table(py, samples.barycentric),
            nodes: flat(py, samples.nodes),
            materials: flat(py, samples.materials),
            attributes: attributes::to_dict(py, samples.attributes)?,
        })
    }
}

fn normals(face_normals: bool) -> SampleNormals {
    if face_normals {
        SampleNormals::Face
    } else {
        SampleNormals::Vertex
    }
}

#[pyfunction]
pub fn sample<'py>(
    py: Python<'py>,
    mesh: Mesh<'_>,
    count: usize,
    seed: u64,
    face_normals: bool,
) -> PyResult<Samples<'py>> {
    let samples = mesh.read(|view| view.sample_with(count, seed, normals(face_normals)))?;
    Samples::new(py, samples)
}

#[pyfunction]
pub fn sample_at<'py>(
    py: Python<'py>,
    mesh: Mesh<'_>,
    triangles: PyReadonlyArrayDyn<'_, u32>,
    barycentric: PyReadonlyArrayDyn<'_, f32>,
    face_normals: bool,
) -> PyResult<Samples<'py>> {
    let (triangles, barycentric) = (triangles.as_slice()?, rows(&barycentric)?);
    let samples =
        mesh.read(|view| view.sample_at(triangles, barycentric, normals(face_normals)))?;
    Samples::new(py, samples)
}

/// The colours as PLY stores them.
#[pyfunction]
pub fn srgb_colors<'py>(py: Python<'py>, mesh: Mesh<'_>) -> PyResult<Option<Array<'py>>> {
    let colors = mesh.read(|view| Ok(view.srgb_colors()))?;
    Ok(colors.map(|colors| table(py, colors)))
}

#[pyfunction]
pub fn losses(mesh: Mesh<'_>, format: &str) -> PyResult<Vec<String>> {
    mesh.read(|view| Ok(format.parse::<FileFormat>()?.losses(view)))
}

#[pyfunction]
pub fn save(mesh: Mesh<'_>, format: &str, path: PathBuf) -> PyResult<()> {
    let inputs = &mesh.provenance.get().inputs;
    mesh.read(|view| {
        let format: FileFormat = format.parse()?;
        let output = OutputFile::create(&path, inputs.iter().map(PathBuf::as_path))?;
        output.write(|file| format.write(view, file))?;
        output.commit()
    })
}

#[pyfunction]
pub fn write(mesh: Mesh<'_>, format: &str, file: Py<PyAny>) -> PyResult<()> {
    let out = BufWriter::with_capacity(PIECE, File(file));
    mesh.read(|view| format.parse::<FileFormat>()?.write(view, out))
}

/// Each write to a Python file takes the GIL and makes a copy, so none is tiny and none is huge.
const PIECE: usize = 1 << 20;

/// A Python file that is open for writing bytes.
pub struct File(pub Py<PyAny>);

impl Write for File {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(PIECE)];
        let written: PyResult<Option<usize>> = interrupt::call_back(|py| {
            let arguments = (PyBytes::new(py, piece),);
            self.0.bind(py).call_method1("write", arguments)?.extract()
        });
        // Many file-like objects take everything and return nothing.
        let written = written.map_err(io::Error::other)?;
        Ok(written.map_or(piece.len(), |count| count.min(piece.len())))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
