//! [`Asset`], the front door. It only delegates.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::accessor::Accessor;
use crate::bytes::ByteSource;
#[cfg(feature = "check")]
use crate::check::{self, Report};
use crate::decode::{self, Geometry, Need, Selection};
use crate::error::{Error, Result};
use crate::explain::{self, Explanation, Subject};
#[cfg(feature = "gpu")]
use crate::gpu::{PlanOptions, UploadPlan, VertexLayout};
use crate::memory::Threads;
use crate::mesh::Primitive;
use crate::scene::{AnimationId, DecodedAnimation, Flatten, Pose, PosedScene, Poser, WorldMesh};
use crate::source::{Resolver, Settings, Source, open_file};
use crate::summary::Summary;

/// A glTF or GLB model. Opening one reads its JSON; the rest is read when it is asked for.
///
/// ```
/// # let path = "samples/torus.glb";
/// let asset = gltf_geom::Asset::open(path)?;
/// for primitive in asset.primitives() {
///     let positions = primitive.positions()?; // absent is None, corrupt is Err
/// }
/// let geometry = asset.decode()?; // everything, in parallel, owned
/// # Ok::<(), gltf_geom::Error>(())
/// ```
pub struct Asset<'a> {
    pub(crate) source: Source<'a>,
}

impl Asset<'static> {
    /// Opens a `.gltf` or `.glb` file, telling the two apart by content.
    ///
    /// The file is not mapped. If it or a buffer's file changes later, reads give either the
    /// original values or an error.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Options::new().open(path)
    }

    /// Opens a model in memory and keeps whatever owns it, such as a `Vec<u8>` or a map.
    pub fn from_owner(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        Options::new().open_bytes(bytes)
    }
}

impl<'a> Asset<'a> {
    /// Opens a model in memory. Reads borrow from it wherever nothing needs converting.
    pub fn from_slice(bytes: &'a [u8]) -> Result<Self> {
        Options::new().open_bytes(bytes)
    }

    /// Like [`Options::resolver`], for a function that returns whole files and may borrow.
    ///
    /// ```
    /// # let json = br#"{"asset": {"version": "2.0"}, "buffers": [{"uri": "a%20b.bin", "byteLength": 3}],
    /// #     "bufferViews": [{"buffer": 0, "byteLength": 3}]}"#;
    /// let asset = gltf_geom::Asset::from_slice(json)?.with_buffers(|path| match path {
    ///     "a b.bin" => Ok(vec![1, 2, 3]),
    ///     _ => Err(std::io::ErrorKind::NotFound.into()),
    /// });
    /// assert_eq!(*asset.view_bytes(0)?, [1, 2, 3]);
    /// # Ok::<(), gltf_geom::Error>(())
    /// ```
    #[must_use]
    pub fn with_buffers(
        mut self,
        supply: impl Fn(&str) -> io::Result<Vec<u8>> + Send + Sync + 'a,
    ) -> Self {
        self.source.resolver = Some(Resolver::new(supply));
        self
    }

    /// Every primitive of every mesh, in the file's order.
    pub fn primitives(&self) -> impl Iterator<Item = Primitive<'_>> + Clone {
        Primitive::all(&self.source)
    }

    /// One primitive of one mesh.
    pub fn primitive(&self, mesh: usize, primitive: usize) -> Result<Primitive<'_>> {
        Primitive::at(&self.source, mesh, primitive)
    }

    /// Any accessor, by its position in `/accessors`.
    pub fn accessor(&self, index: usize) -> Result<Accessor<'_>> {
        Accessor::by_index(&self.source, index)
    }

    /// Reads every attribute, morph target and index list of every primitive, in parallel.
    ///
    /// ```
    /// # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
    /// for primitive in asset.decode()?.primitives() {
    ///     for (name, stream) in primitive.attributes() {
    ///         println!("{name}: {} floats, stored as {}", stream.values().len(), stream.format());
    ///     }
    /// }
    /// # Ok::<(), gltf_geom::Error>(())
    /// ```
    pub fn decode(&self) -> Result<Geometry> {
        self.decode_only(&Selection::new())
    }

    /// Like [`Self::decode`], for part of the asset. Only that part's bytes are read.
    pub fn decode_only(&self, selection: &Selection) -> Result<Geometry> {
        decode::decode(&self.source, selection)
    }

    /// The byte ranges that [`Self::decode_only`] reads for a selection, by file and in order.
    ///
    /// Nothing is read, resolved or decompressed for this, so a caller that must not block can
    /// fetch the ranges first, and then serve them from a [`ByteSource`]. Reads of a source that
    /// [is remote](ByteSource::is_remote) stay within them. Ranges that lie close are joined. A
    /// buffer that lacks its `byteLength` has to be resolved to be measured.
    ///
    /// ```
    /// # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
    /// for need in asset.needs(&gltf_geom::Selection::new().mesh(0))? {
    ///     let file = need.uri.as_deref().unwrap_or("the model");
    ///     println!("{file}: Range: bytes={}-{}", need.bytes.start, need.bytes.end - 1);
    /// }
    /// # Ok::<(), gltf_geom::Error>(())
    /// ```
    pub fn needs(&self, selection: &Selection) -> Result<Vec<Need>> {
        decode::needs(&self.source, selection)
    }

    /// How to upload every primitive to a graphics API, with the file's own bytes where it can
    /// fetch them. Pass a [`gpu::Api`](crate::gpu::Api), or [`PlanOptions`].
    #[cfg(feature = "gpu")]
    pub fn upload_plan(&self, options: impl Into<PlanOptions>) -> Result<UploadPlan<'_>> {
        self.upload_plan_of(options, self.primitives())
    }

    /// Like [`Self::upload_plan`], for some of this asset's primitives.
    #[cfg(feature = "gpu")]
    pub fn upload_plan_of<'s>(
        &'s self,
        options: impl Into<PlanOptions>,
        primitives: impl IntoIterator<Item = Primitive<'s>>,
    ) -> Result<UploadPlan<'s>> {
        UploadPlan::new(
            &self.source,
            &options.into(),
            None,
            &Vec::from_iter(primitives),
        )
    }

    /// Like [`Self::upload_plan`], with every primitive's vertices in your own layout.
    ///
    /// Each of the layout's buffers becomes a binding. The API must be able to fetch its fields.
    ///
    /// ```
    /// use gltf_geom::gpu::{Api, Field, VertexLayout};
    ///
    /// # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
    /// let layout = VertexLayout::new().buffer(12, [Field::new("POSITION", "float32x3".parse()?, 0)])?;
    /// let plan = asset.upload_plan_in(Api::WebGpu, &layout)?;
    /// assert_eq!(plan.primitives()[0].bindings[0].stride, 12);
    /// # Ok::<(), gltf_geom::Error>(())
    /// ```
    #[cfg(feature = "gpu")]
    pub fn upload_plan_in<'s>(
        &'s self,
        options: impl Into<PlanOptions>,
        layout: &'s VertexLayout,
    ) -> Result<UploadPlan<'s>> {
        let primitives = Vec::from_iter(self.primitives());
        UploadPlan::new(&self.source, &options.into(), Some(layout), &primitives)
    }

    /// The scene as one mesh in world space: the triangles that a viewer shows.
    ///
    /// See [`scene`](crate::scene) for an example.
    pub fn flatten(&self, pose: &Pose, options: &Flatten) -> Result<WorldMesh> {
        self.poser(options).once(pose)
    }

    /// Like [`Self::flatten`], for many poses in a row.
    pub fn poser(&self, options: &Flatten) -> Poser<'_> {
        Poser::new(&self.source, options)
    }

    /// Where each mesh is in a pose, for callers that keep instancing or skin on the GPU.
    pub fn posed(&self, pose: &Pose) -> Result<PosedScene<'_>> {
        PosedScene::new(&self.source, pose)
    }

    /// Finds an animation by position or by name, and [decodes](crate::scene::Animation::decode) it.
    pub fn animation(&self, id: impl Into<AnimationId>) -> Result<DecodedAnimation> {
        DecodedAnimation::load(&self.source, &id.into())
    }

    /// What the file holds, from its JSON alone.
    pub fn summary(&self) -> Result<Summary> {
        Summary::of(&self.source)
    }

    /// Traces one element from its attribute to the bytes in the file, and back to floats.
    ///
    /// ```
    /// # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
    /// let normal = gltf_geom::Subject::Attribute { mesh: 0, primitive: 0, target: None, name: "NORMAL" };
    /// println!("{}", asset.explain(normal, 5)?);
    /// # Ok::<(), gltf_geom::Error>(())
    /// ```
    pub fn explain(&self, subject: Subject<'_>, element: usize) -> Result<Explanation> {
        explain::explain(&self.source, subject, element)
    }

    /// Frees what Draco and meshopt streams have decoded to, which the asset otherwise keeps.
    /// Later calls decode again what they need.
    pub fn release(&mut self) {
        self.source.release();
    }

    /// The JSON text, as the file has it.
    pub fn json(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.source.json())
    }

    /// The bytes of any buffer view, such as an image's; decompressed, if meshopt compressed them.
    pub fn view_bytes(&self, index: usize) -> Result<Cow<'_, [u8]>> {
        match self.source.document.buffer_views.len() {
            length if index >= length => Err(Error::no_such("buffer view", index, length)),
            _ => self.source.read_view(self.source.view(index)?),
        }
    }

    /// The files of the external buffers that were found when the asset was opened.
    pub fn buffer_files(&self) -> impl Iterator<Item = &Path> {
        self.source.buffer_files()
    }
}

impl fmt::Debug for Asset<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut f = f.debug_struct("Asset");
        f.field("meshes", &self.source.document.meshes.len())
            .field("accessors", &self.source.document.accessors.len());
        f.finish_non_exhaustive()
    }
}

/// Opens assets with other than the default threads, budget or folder.
///
/// ```
/// # let path = "samples/torus.glb";
/// let asset = gltf_geom::Options::new().threads(1).max_bytes(100 << 20).open(path)?;
/// # Ok::<(), gltf_geom::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Options(pub(crate) Settings);

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The most threads that a call may use, its own included. 0, the default, is one for each
    /// core. Small inputs start none, and none outlives its call.
    pub fn threads(mut self, threads: usize) -> Self {
        self.0.threads = Threads(threads);
        self
    }

    /// The most bytes that one call may produce. The default is 2 GiB plus 64 times the input.
    pub fn max_bytes(mut self, bytes: u64) -> Self {
        self.0.max_bytes = Some(bytes);
        self
    }

    /// A further folder that external buffers may be in. By default they must be in or below the
    /// model's own.
    pub fn root(mut self, folder: impl Into<PathBuf>) -> Self {
        self.0.root = Some(folder.into());
        self
    }

    /// Has `resolve` find external buffers and images, in a zip or on a network, in place of the
    /// disk.
    ///
    /// It is called once for each URI that is needed, with the percent-decoded path, or with the
    /// URI as it stands if that has a scheme. Both come from the file: check them.
    ///
    /// ```
    /// # let json = br#"{"asset": {"version": "2.0"}, "buffers": [{"uri": "a%20b.bin", "byteLength": 3}],
    /// #     "bufferViews": [{"buffer": 0, "byteLength": 3}]}"#;
    /// let options = gltf_geom::Options::new().resolver(|path| match path {
    ///     "a b.bin" => Ok([1_u8, 2, 3]),
    ///     _ => Err(std::io::ErrorKind::NotFound.into()),
    /// });
    /// assert_eq!(*options.open_bytes(json)?.view_bytes(0)?, [1, 2, 3]);
    /// # Ok::<(), gltf_geom::Error>(())
    /// ```
    pub fn resolver<S: ByteSource + 'static>(
        mut self,
        resolve: impl Fn(&str) -> io::Result<S> + Send + Sync + 'static,
    ) -> Self {
        self.0.resolver = Some(Resolver::new(resolve));
        self
    }

    /// Vouches that an extension leaves geometry alone, so that files that require it are read.
    pub fn allow_extension(mut self, name: impl Into<String>) -> Self {
        self.0.allowed_extensions.push(name.into());
        self
    }

    /// Like [`Asset::open`].
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Asset<'static>> {
        let path = path.as_ref();
        Source::open(open_file(path, &self.0)?, Some(path), &self.0).map(|source| Asset { source })
    }

    /// Like [`Asset::from_slice`] and [`Asset::from_owner`], and for any other [`ByteSource`].
    pub fn open_bytes<'a>(&self, bytes: impl ByteSource + 'a) -> Result<Asset<'a>> {
        Source::open(Box::new(bytes), None, &self.0).map(|source| Asset { source })
    }

    /// Says everything that is wrong with a file's geometry, even if the file cannot be opened.
    ///
    /// ```
    /// let report = gltf_geom::Options::new().check("samples/torus.glb");
    /// assert!(report.is_valid(), "{report}");
    /// ```
    #[cfg(feature = "check")]
    pub fn check(&self, path: impl AsRef<Path>) -> Report {
        check::file(path.as_ref(), &self.0)
    }

    /// Like [`Self::check`], for a model in memory or in any other [`ByteSource`]. Without a
    /// [resolver](Self::resolver), its external buffers count as missing.
    ///
    /// ```
    /// let report = gltf_geom::Options::new().check_bytes(br#"{"asset": {"version": "2.0"}, "scene": 0}"#);
    /// assert_eq!(report.issues.messages[0].pointer, "/scene");
    /// ```
    #[cfg(feature = "check")]
    pub fn check_bytes(&self, bytes: impl ByteSource) -> Report {
        check::bytes(Box::new(bytes), &self.0)
    }
}
