//! The document with its bytes, which are loaded and decompressed on demand.

mod buffers;
mod compressed;
mod extensions;
mod files;
mod folder;
mod open;
mod views;
mod window;

use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;

use once_cell::sync::OnceCell;

pub(crate) use buffers::{Bytes, Origin};
pub(crate) use extensions::is_unknown;
#[cfg(feature = "batch")]
pub(crate) use files::version_of;
pub(crate) use open::Model;
pub(crate) use views::Place;
pub(crate) use window::{SMALL_READ, Window};

use crate::container::Container;
use crate::document::{self, Document};
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{Budget, Threads};

/// Whatever holds the model's bytes.
pub(crate) type Owner<'a> = Box<dyn AsRef<[u8]> + Send + Sync + 'a>;

/// The caller's way to get an external buffer.
pub(crate) type Supplier<'a> = Box<dyn Fn(&str) -> io::Result<Vec<u8>> + Send + Sync + 'a>;

/// The caller's choices.
#[derive(Debug, Clone, Default)]
pub(crate) struct Settings {
    pub threads: Threads,
    pub max_bytes: Option<u64>,
    pub root: Option<PathBuf>,
}

pub(crate) struct Source<'a> {
    pub document: Document,
    pub threads: Threads,
    pub container: Container,
    /// The size of the model's own file.
    pub length: u64,
    pub supplier: Option<Supplier<'a>>,
    /// The whole model; or, of a large GLB file, the JSON alone.
    memory: Owner<'a>,
    json: Range<usize>,
    buffers: buffers::Buffers,
    files: files::Files,
    unpacked: compressed::Unpacked,
    /// What the last small read fetched, for the next one.
    window: Mutex<Window>,
    /// Why no geometry can be read, if an extension that we lack stands in the way.
    refusal: Option<Error>,
    requires_meshopt: bool,
    pub max_bytes: Option<u64>,
    input_bytes: AtomicU64,
}

impl Source<'_> {
    pub fn json(&self) -> &[u8] {
        &self.memory()[self.json.clone()]
    }

    fn memory(&self) -> &[u8] {
        (*self.memory).as_ref()
    }

    /// A fresh budget, for one call.
    pub fn budget(&self) -> Budget<'_> {
        Budget::new(self.max_bytes, &self.input_bytes)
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

    pub fn scenes(&self) -> Result<&[document::Scene]> {
        self.document.scenes.get(self.json(), "scenes")
    }

    pub fn nodes(&self) -> Result<&[document::Node]> {
        self.document.nodes.get(self.json(), "nodes")
    }

    pub fn skins(&self) -> Result<&[document::Skin]> {
        self.document.skins.get(self.json(), "skins")
    }

    pub fn animations(&self) -> Result<&[document::Animation]> {
        self.document.animations.get(self.json(), "animations")
    }

    pub fn materials(&self) -> Result<&[document::Material]> {
        self.document.materials.get(self.json(), "materials")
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
