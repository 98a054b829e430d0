//! The document with its bytes, which are loaded and decompressed on demand.

mod buffers;
mod compressed;
mod draco;
mod extensions;
mod files;
mod folder;
mod images;
mod model;
mod resolver;
mod views;
mod window;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use once_cell::sync::OnceCell;

pub(crate) use buffers::{Bytes, Origin};
pub(crate) use extensions::is_unknown;
pub(crate) use folder::without_dots;
pub(crate) use model::{Model, open_file};
pub(crate) use resolver::Resolver;
pub(crate) use views::{Place, View};
pub(crate) use window::{SMALL_READ, Window};

use crate::bytes::ByteSource;
use crate::container::Container;
use crate::document::{self, Document, Item, Json, Lazy, Listed};
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{Budget, Threads};

/// The caller's choices.
#[derive(Debug, Clone, Default)]
pub(crate) struct Settings {
    pub threads: Threads,
    pub max_bytes: Option<u64>,
    pub root: Option<PathBuf>,
    pub resolver: Option<Resolver<'static>>,
    /// The extensions that the caller vouches for.
    pub allowed_extensions: Vec<String>,
}

pub(crate) struct Source<'a> {
    pub document: Document,
    pub threads: Threads,
    pub container: Container,
    /// The model's own file, if it was opened by path.
    pub path: Option<PathBuf>,
    /// The size of the model's own file.
    pub length: u64,
    pub resolver: Option<Resolver<'a>>,
    model: Model<'a>,
    buffers: buffers::Buffers,
    /// Kept only if there are images to find in it.
    folder: Option<folder::Folder>,
    images: images::Images,
    lights: Lazy<document::Light>,
    variants: Lazy<document::Variant>,
    parents: OnceCell<Vec<Option<usize>>>,
    resolved: resolver::Resolved,
    unpacked: compressed::Unpacked,
    /// What the last small read fetched, for the next one.
    window: Mutex<Window>,
    /// Why no geometry can be read, if an extension that we lack stands in the way.
    refusal: Option<Error>,
    requires_meshopt: bool,
    pub max_bytes: Option<u64>,
    input_bytes: AtomicU64,
}

impl<'a> Source<'a> {
    /// Reads and parses the JSON. A model that has a `path` can have buffers in its folder.
    pub fn open(
        bytes: Box<dyn ByteSource + 'a>,
        path: Option<&Path>,
        settings: &Settings,
    ) -> Result<Self> {
        let mut model = Model::new(bytes, settings)?;
        let document = model.parse(settings)?;
        Self::new(model, document, path, settings)
    }

    /// The last step of [`Self::open`].
    pub fn new(
        model: Model<'a>,
        document: Document,
        path: Option<&Path>,
        settings: &Settings,
    ) -> Result<Self> {
        let (mut buffers, mut input_bytes) = (buffers::Buffers::new(&document)?, model.length);
        let folder = path.filter(|_| settings.resolver.is_none());
        let folder = folder.map(|path| folder::Folder::of(path, settings.root.as_deref()));
        if let Some(folder) = &folder {
            let external = buffers.find_files(&document, model.json(), folder);
            input_bytes = input_bytes.saturating_add(external);
        }
        Ok(Self {
            refusal: extensions::refusal(&document, model.json(), &settings.allowed_extensions),
            requires_meshopt: extensions::requires_meshopt(&document),
            threads: settings.threads,
            max_bytes: settings.max_bytes,
            resolver: settings.resolver.clone(),
            container: model.container,
            path: path.map(Path::to_owned),
            length: model.length,
            folder: folder
                .filter(|_| document.images.is_present())
                .map(folder::Folder::pinned),
            images: Default::default(),
            lights: Default::default(),
            variants: Default::default(),
            parents: OnceCell::new(),
            resolved: Default::default(),
            unpacked: Default::default(),
            window: Default::default(),
            input_bytes: input_bytes.into(),
            document,
            model,
            buffers,
        })
    }

    #[inline]
    pub fn json(&self) -> &[u8] {
        self.model.json()
    }

    /// The memory that the JSON takes: its text, and the arrays parsed so far.
    pub fn json_bytes(&self) -> u64 {
        self.json().len() as u64 + self.model.allowance.spent()
    }

    /// The size of the BIN chunk, or 0.
    pub fn bin_length(&self) -> u64 {
        self.model.bin.as_ref().map_or(0, |bin| bin.end - bin.start)
    }

    /// Whether any bytes may come from a source whose reads are worth avoiding.
    pub fn has_remote(&self) -> bool {
        self.resolver.is_some() || self.model.bytes().is_remote()
    }

    /// A fresh budget, for one call.
    pub fn budget(&self) -> Budget<'_> {
        Budget::new(self.max_bytes, &self.input_bytes)
    }

    /// Raises the default budget for bytes that were found after opening.
    fn count_input(&self, bytes: u64) {
        let add = |total: u64| Some(total.saturating_add(bytes));
        _ = self.input_bytes.fetch_update(Relaxed, Relaxed, add);
    }

    /// Fails if the file requires an extension that may change what its geometry means.
    #[inline]
    pub fn require_readable(&self) -> Result<()> {
        self.refusal.clone().map_or(Ok(()), Err)
    }

    /// Lends the window that successive calls share, or a new one while that is in use.
    pub fn with_window<T>(&self, read: impl FnOnce(&mut Window) -> T) -> T {
        match self.window.try_lock() {
            Ok(mut window) => read(&mut window),
            Err(_) => read(&mut Window::default()),
        }
    }

    /// The items of one of the document's arrays that are parsed on first use.
    #[inline]
    pub fn items<'s, T: Listed>(&'s self, array: &'s Lazy<T>) -> Result<&'s [Item<T>]> {
        array.get(self.json(), &self.model.allowance)
    }

    pub fn meshes(&self) -> Result<&[Item<document::Mesh>]> {
        Ok(&self.document.meshes)
    }

    pub fn scenes(&self) -> Result<&[Item<document::Scene>]> {
        self.items(&self.document.scenes)
    }

    pub fn nodes(&self) -> Result<&[Item<document::Node>]> {
        self.items(&self.document.nodes)
    }

    /// Each node's first parent.
    pub fn parents(&self) -> Result<&[Option<usize>]> {
        Ok(self
            .parents
            .get_or_try_init(|| document::parents(self.nodes()?))?)
    }

    pub fn skins(&self) -> Result<&[Item<document::Skin>]> {
        self.items(&self.document.skins)
    }

    pub fn animations(&self) -> Result<&[Item<document::Animation>]> {
        self.items(&self.document.animations)
    }

    pub fn materials(&self) -> Result<&[Item<document::Material>]> {
        self.items(&self.document.materials)
    }

    pub fn textures(&self) -> Result<&[Item<document::Texture>]> {
        self.items(&self.document.textures)
    }

    pub fn samplers(&self) -> Result<&[Item<document::TextureSampler>]> {
        self.items(&self.document.samplers)
    }

    pub fn images(&self) -> Result<&[Item<document::Image>]> {
        self.items(&self.document.images)
    }

    pub fn cameras(&self) -> Result<&[Item<document::Camera>]> {
        self.items(&self.document.cameras)
    }

    pub fn lights(&self) -> Result<&[Item<document::Light>]> {
        self.extension_items(&self.lights)
    }

    pub fn variants(&self) -> Result<&[Item<document::Variant>]> {
        self.extension_items(&self.variants)
    }

    /// Like [`Self::items`], for an array in one of the root's extensions.
    fn extension_items<'s, T: Listed>(&'s self, array: &'s Lazy<T>) -> Result<&'s [Item<T>]> {
        let find = || {
            let extensions = self.document.extensions.json(self.json())?;
            T::POINTER
                .split('/')
                .skip(2)
                .try_fold(extensions, Json::get)
        };
        array.get_from(find, &self.model.allowance)
    }
}

/// Loads something on first use. Damage is remembered, so that all the primitives that share it do
/// not each pay to find it again; other failures, such as the budget's, may pass.
fn load_once<T>(cell: &OnceCell<Result<T>>, load: impl FnOnce() -> Result<T>) -> Result<&T> {
    let is_damage = |error: &Error| {
        matches!(
            error.kind(),
            ErrorKind::Corrupt { .. } | ErrorKind::Truncated { .. }
        )
    };
    let loaded = cell.get_or_try_init(|| match load() {
        Err(error) if !is_damage(&error) => Err(error),
        loaded => Ok(loaded),
    })?;
    loaded.as_ref().map_err(Error::clone)
}
