//! [`ByteSource`]: where the bytes of a model, a buffer or an image come from.

use std::io;

/// Bytes that can be read at any position: memory, a file, an archive's entry, or a URL.
///
/// Whatever is `AsRef<[u8]>` is a source already. Implement this for bytes that are fetched as
/// they are needed, and pass it to [`Options::open_bytes`](crate::Options::open_bytes), or return
/// it from a [resolver](crate::Options::resolver). The bytes must not change while they are in use.
///
/// ```
/// use std::io::{self, Read, Seek, SeekFrom};
/// use std::sync::Mutex;
///
/// struct Seekable<R>(Mutex<R>, u64);
///
/// impl<R: Read + Seek + Send> gltf_geom::ByteSource for Seekable<R> {
///     fn length(&self) -> u64 {
///         self.1
///     }
///
///     fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
///         let mut reader = self.0.lock().unwrap();
///         reader.seek(SeekFrom::Start(offset))?;
///         reader.read_exact(out)
///     }
/// }
///
/// let file = std::fs::File::open("samples/torus.glb")?;
/// let length = file.metadata()?.len();
/// let asset = gltf_geom::Options::new().open_bytes(Seekable(Mutex::new(file), length))?;
/// assert_eq!(asset.primitive(0, 0)?.triangles()?.len(), 1024);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait ByteSource: Send + Sync {
    /// The number of bytes.
    fn length(&self) -> u64;

    /// Fills `out` with the bytes from `offset` on. Only bytes below [`Self::length`] are asked
    /// for, perhaps by several threads at once.
    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()>;

    /// All the bytes, if they are in memory. Reads then borrow from them wherever they can.
    fn as_slice(&self) -> Option<&[u8]> {
        None
    }

    /// Whether a read is worth avoiding, as a request over a network is. If so, the default, each
    /// range is read in one go. If not, it is read in pieces that stay in the processor's cache.
    fn is_remote(&self) -> bool {
        true
    }
}

impl<T: AsRef<[u8]> + Send + Sync> ByteSource for T {
    fn length(&self) -> u64 {
        self.as_ref().len() as u64
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        let mut rest = usize::try_from(offset)
            .ok()
            .and_then(|offset| self.as_ref().get(offset..))
            .unwrap_or_default();
        io::Read::read_exact(&mut rest, out)
    }

    fn as_slice(&self) -> Option<&[u8]> {
        Some(self.as_ref())
    }

    fn is_remote(&self) -> bool {
        false
    }
}

/// Lets a resolver return sources of several types.
impl ByteSource for Box<dyn ByteSource + '_> {
    fn length(&self) -> u64 {
        (**self).length()
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        (**self).read_at(offset, out)
    }

    fn as_slice(&self) -> Option<&[u8]> {
        (**self).as_slice()
    }

    fn is_remote(&self) -> bool {
        (**self).is_remote()
    }
}
