//! Opening a model, from a file, memory or callbacks.

use std::ffi::{CString, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::{io, mem};

use gltf_geom::{Asset, ByteSource, Options, Result};

use crate::arena::{self, Arena, Cache};
use crate::argument::{self, required, usage};
use crate::error::{answer, call, gg_status, make};

/// An open model.
pub struct gg_asset {
    // Its items borrow from the asset, so it is dropped first.
    cache: Cache,
    asset: Arc<Asset<'static>>,
}

/// Bytes that are in memory, or that a callback reads. They must not change.
#[repr(C)]
pub struct gg_source {
    pub size: u64,
    /// All the bytes, or NULL to use `read`.
    pub data: *const c_void,
    /// Fills `out` and returns 0, or returns an error number of your own.
    pub read: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            offset: u64,
            out: *mut c_void,
            size: usize,
        ) -> c_int,
    >,
    /// Optional. Called once, when the source is no longer needed, even if opening fails.
    pub close: Option<unsafe extern "C" fn(user: *mut c_void)>,
    pub user: *mut c_void,
    /// Whether small reads are cheap. If not, each range is read in one call.
    pub is_local: bool,
}

#[repr(C)]
pub struct gg_options {
    /// The most that a call may use, its own included. 0 is one for each core.
    pub threads: usize,
    /// The most that a call may produce. 0 is 2 GiB plus 64 times the input.
    pub max_bytes: u64,
    /// A folder, besides the model's own, that buffers and images may be in.
    pub root: *const c_char,
    /// Required extensions that you know to leave geometry alone.
    pub allow_extensions: *const *const c_char,
    /// Finds buffers and images in place of the disk: fills `out` and returns 0, or returns an error
    /// number. `uri` is percent-decoded unless it has a scheme. It comes from the file: check it.
    pub resolve: Option<
        unsafe extern "C" fn(user: *mut c_void, uri: *const c_char, out: *mut gg_source) -> c_int,
    >,
    pub user: *mut c_void,
}

/// Opens a .gltf or .glb file. This reads the JSON; the rest is read when it is asked for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gg_open_file(
    path: *const c_char,
    options: Option<&gg_options>,
    out: Option<&mut MaybeUninit<*mut gg_asset>>,
) -> gg_status {
    make(out, |_| {
        // SAFETY: the header's contract.
        let (path, options) = unsafe { (argument::path(path, "path")?, convert(options)?) };
        options.open(path).map(gg_asset::new)
    })
}

/// Opens a model in memory, which is not copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gg_open_memory(
    data: *const c_void,
    size: usize,
    options: Option<&gg_options>,
    out: Option<&mut MaybeUninit<*mut gg_asset>>,
) -> gg_status {
    make(out, |_| {
        // SAFETY: the header's contract.
        let (bytes, options) = unsafe {
            (
                argument::array(data.cast::<u8>(), size, "data")?,
                convert(options)?,
            )
        };
        options.open_bytes(bytes).map(gg_asset::new)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn gg_open_source(
    source: Option<&gg_source>,
    options: Option<&gg_options>,
    out: Option<&mut MaybeUninit<*mut gg_asset>>,
) -> gg_status {
    // It is taken over before anything can fail, so that it is always closed.
    let source = source.map(|source| Source(gg_source { ..*source }));
    make(out, |_| {
        let source = required(source, "source")?.checked()?;
        // SAFETY: the header's contract.
        let options = unsafe { convert(options) }?;
        options.open_bytes(source).map(gg_asset::new)
    })
}

/// Frees an asset or any other result. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gg_free(result: *mut c_void) {
    call(|| {
        if !result.is_null() {
            // SAFETY: the header's contract.
            unsafe { arena::free(result) };
        }
        Ok(())
    });
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn gg_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

impl gg_asset {
    fn new(asset: Asset<'static>) -> Self {
        Self {
            cache: Cache::default(),
            asset: Arc::new(asset),
        }
    }
}

/// The asset that a call was given.
pub fn opened(asset: Option<&gg_asset>) -> Result<&Asset<'static>> {
    Ok(&required(asset, "asset")?.asset)
}

/// Like [`opened`], for a result that borrows from the asset, and so keeps it open.
pub fn shared<'a>(asset: Option<&gg_asset>, arena: &'a Arena) -> Result<&'a Asset<'static>> {
    Ok(arena.own(required(asset, "asset")?.asset.clone()).as_ref())
}

/// An item that belongs to the asset, which outlives the arena that it is built in.
pub fn cached<T: Copy + 'static>(
    asset: Option<&gg_asset>,
    (positions, name): ([usize; 3], &str),
    build: impl FnOnce(&Asset<'static>, &Arena) -> Result<T>,
) -> Result<*const T> {
    let gg_asset { cache, asset } = required(asset, "asset")?;
    cache.get(positions, name, |arena| build(asset, arena))
}

/// The body of a function that gets an item by one position or two.
pub fn get<T: Copy + 'static>(
    asset: Option<&gg_asset>,
    [first, second]: [usize; 2],
    out: Option<&mut MaybeUninit<*const T>>,
    build: impl FnOnce(&Asset<'static>, &Arena) -> Result<T>,
) -> gg_status {
    answer(out, || cached(asset, ([first, second, 0], ""), build))
}

/// # Safety
/// The options' pointers must keep the header's contract.
unsafe fn convert(given: Option<&gg_options>) -> Result<Options> {
    let Some(given) = given else {
        return Ok(Options::new());
    };
    let mut options = Options::new().threads(given.threads);
    if given.max_bytes != 0 {
        options = options.max_bytes(given.max_bytes);
    }
    if !given.root.is_null() {
        // SAFETY: the caller's promise.
        options = options.root(unsafe { argument::path(given.root, "root") }?);
    }
    // SAFETY: the caller's promise.
    for name in unsafe { argument::texts(given.allow_extensions, "allow_extensions") }? {
        options = options.allow_extension(name);
    }
    if let Some(resolve) = given.resolve {
        let user = User(given.user);
        options = options.resolver(move |uri| {
            let uri = CString::new(uri).map_err(|_| io::Error::other("the URI holds a NUL"))?;
            // SAFETY: zeros are a valid source, and the callback is the caller's promise.
            let source = unsafe {
                let mut source = mem::zeroed();
                succeeded(
                    resolve(user.pointer(), uri.as_ptr(), &mut source),
                    "resolve",
                )?;
                Source(source)
            };
            source.checked().map_err(io::Error::other)
        });
    }
    Ok(options)
}

fn succeeded(status: c_int, callback: &str) -> io::Result<()> {
    match status {
        0 => Ok(()),
        _ => Err(io::Error::other(format!(
            "the `{callback}` callback returned {status}"
        ))),
    }
}

struct User(*mut c_void);

impl User {
    // A closure that named the field would capture the bare pointer, which is not `Send`.
    fn pointer(&self) -> *mut c_void {
        self.0
    }
}

struct Source(gg_source);

// SAFETY: the header says that callbacks are called from any thread, and from several at once.
unsafe impl Send for User {}
unsafe impl Sync for User {}
unsafe impl Send for Source {}
unsafe impl Sync for Source {}

impl Source {
    fn checked(self) -> Result<Self> {
        let gg_source {
            size, data, read, ..
        } = self.0;
        if data.is_null() && read.is_none() {
            return Err(usage("a source needs `data` or `read`"));
        }
        if !data.is_null() && isize::try_from(size).is_err() {
            return Err(usage(format_args!("`data` cannot have {size} bytes")));
        }
        Ok(self)
    }
}

impl ByteSource for Source {
    fn length(&self) -> u64 {
        self.0.size
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        match (self.as_slice(), self.0.read) {
            (None, Some(read)) => {
                // SAFETY: the header's contract.
                let status =
                    unsafe { read(self.0.user, offset, out.as_mut_ptr().cast(), out.len()) };
                succeeded(status, "read")
            }
            (bytes, _) => bytes.unwrap_or_default().read_at(offset, out),
        }
    }

    fn as_slice(&self) -> Option<&[u8]> {
        let gg_source { size, data, .. } = self.0;
        // SAFETY: the header's contract, and the size was checked.
        (!data.is_null()).then(|| unsafe { std::slice::from_raw_parts(data.cast(), size as usize) })
    }

    fn is_remote(&self) -> bool {
        self.0.data.is_null() && !self.0.is_local
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        if let Some(close) = self.0.close {
            // SAFETY: the header's contract.
            unsafe { close(self.0.user) }
        }
    }
}
