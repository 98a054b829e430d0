//! The error type: what went wrong, with its numbers, and where.

use std::fmt::{self, Write};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::element::{ComponentType, Format};

/// The result of anything that can fail here.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with the place in the document that caused it.
///
/// It displays as `/accessors/3: needs bytes 0..480 of /bufferViews/2, which has 472`. Control
/// characters that came from the file are escaped.
#[derive(Debug, Clone)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    kind: ErrorKind,
    pointer: String,
    /// Whether `pointer` starts at the root, or still waits for its callers to complete it.
    rooted: bool,
}

/// What went wrong. Each variant's message shows what its fields mean.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ErrorKind {
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        path: PathBuf,
        source: Arc<io::Error>,
    },
    /// The caller's [`ByteSource`](crate::ByteSource) failed.
    #[error("cannot read the input: {source}")]
    Read { source: Arc<io::Error> },
    /// The caller's writer failed.
    #[error("cannot write the output: {source}")]
    Write { source: Arc<io::Error> },
    /// A file is no longer what it was when the asset was opened.
    #[error("{} changed after it was opened; open the model again", path.display())]
    Changed { path: PathBuf },
    /// The input is some other kind of file.
    #[error("not a glTF or GLB file: {reason}")]
    NotGltf { reason: &'static str },
    /// The input is another version of glTF.
    #[error("this is {what} {version}; only glTF 2 is supported")]
    Version { what: &'static str, version: String },
    /// The input ends too early.
    #[error("truncated: {what} needs {needed} bytes, and there are {present}")]
    Truncated {
        what: String,
        needed: u64,
        present: u64,
    },
    /// The text is not JSON.
    #[error("invalid JSON at line {line}, column {column}: {reason}")]
    Json {
        reason: String,
        line: usize,
        column: usize,
    },
    /// A JSON value has the wrong type.
    #[error("must be {expected}")]
    WrongType { expected: &'static str },
    /// A required property is absent.
    #[error("has no `{property}`")]
    Missing { property: &'static str },
    /// A value is not one that can be read.
    #[error("is {found}; expected {expected}")]
    Invalid { found: String, expected: String },
    /// A reference names an object that does not exist.
    #[error("refers to /{collection}/{index}, but the file has {length} of those")]
    Dangling {
        collection: &'static str,
        index: u64,
        length: usize,
    },
    /// An accessor does not fit its view, or a view its buffer.
    #[error("needs bytes {start}..{end} of {container}, which has {length}")]
    OutOfBounds {
        start: u64,
        end: u128,
        container: String,
        length: u64,
    },
    /// An index, sparse index or joint names something past the end.
    #[error("entry {position} is {index}, but there are only {count} {of}")]
    IndexOutOfRange {
        position: usize,
        index: u32,
        count: usize,
        of: &'static str,
    },
    /// Two lists that go together differ in length.
    #[error("has {count} elements, but {other} has {expected}")]
    UnequalCounts {
        count: usize,
        other: String,
        expected: usize,
    },
    /// A value cannot be held by the type that was asked for.
    #[error("element {element} holds {value}, which does not fit {} {component}", if *normalized { "normalized" } else { "exactly in" })]
    DoesNotFit {
        element: usize,
        value: f64,
        component: ComponentType,
        normalized: bool,
    },
    /// The geometry may depend on an extension that this library does not know.
    #[error(
        "the geometry may need the extension {name}, which is not supported; if it leaves geometry alone, vouch for it with the `allow_extension` option"
    )]
    Extension { name: String },
    /// The file uses an extension or a draft feature that is known to change what its data means.
    #[error("{name} changes what the geometry means, and is not supported")]
    Unsupported { name: String },
    /// The geometry needs a decoder that was left out of this build.
    #[error("{extension} needs the Cargo feature `{feature}` of gltf-geom, which is off")]
    FeatureOff {
        extension: &'static str,
        feature: &'static str,
    },
    /// Draco, meshopt or base64 data is damaged.
    #[error("corrupt {codec} data: {reason}")]
    Corrupt { codec: &'static str, reason: String },
    /// A texture whose colours are needed is missing, or cannot be decoded.
    #[error("{cause}; for colours without textures, use the `material_factors` option")]
    Texture { cause: Box<ErrorKind> },
    /// A primitive names an attribute that its Draco stream lacks.
    #[error("is {found}; expected the id of an attribute in the Draco stream")]
    DracoAttribute { found: String },
    /// An accessor's format cannot describe what its Draco stream holds.
    #[error("is a {declared}; expected {stream}, as in the Draco stream")]
    DracoMismatch { declared: Format, stream: String },
    /// A buffer's URI is one that is never followed.
    #[error("cannot load {uri}: {reason}")]
    Uri { uri: String, reason: &'static str },
    /// A buffer's URI leads out of the model's folder.
    #[error(
        "{uri} is outside the model's folder; if you trust the file, allow a wider folder with the `root` option"
    )]
    OutsideRoot { uri: String },
    /// A node is its own descendant.
    #[error("is its own descendant")]
    Cycle,
    /// A position is NaN or infinite where a number is needed.
    #[error("has a position that is NaN or infinite")]
    NotFinite,
    /// The call would go over the budget.
    #[error(
        "needs at least {needed} bytes of output or work, over the budget of {limit}; if you trust the file, raise the `max_bytes` option"
    )]
    Budget { needed: u64, limit: u64 },
    /// A model of a batch needs more than all the memory that the batch may use.
    #[error(
        "needs at least {needed} bytes, and the batch may use {total}; raise the `memory` option"
    )]
    BatchMemory { needed: u64, total: u64 },
    /// The input is past a fixed limit.
    #[error("has {found} {what}, over the limit of {limit}")]
    Limit {
        what: &'static str,
        found: u64,
        limit: u64,
    },
    /// The system refused an allocation.
    #[error("out of memory: cannot allocate {bytes} bytes")]
    OutOfMemory { bytes: u64 },
    /// The caller asked for a mesh, attribute, scene or the like that the file lacks.
    #[error("there is no {what}; {available}")]
    NotFound { what: String, available: String },
    /// The caller's arguments do not go together, such as a destination of the wrong size.
    #[error("{reason}")]
    Usage { reason: String },
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// The JSON pointer of the object or property at fault; empty for the file as a whole.
    pub fn pointer(&self) -> &str {
        &self.0.pointer
    }

    /// Notes that the fault lies inside the property or array item `key`.
    #[cold]
    pub(crate) fn inside(mut self, key: impl fmt::Display) -> Self {
        if !self.0.rooted {
            self.0
                .pointer
                .insert_str(0, &format!("/{}", pointer_token(&key.to_string())));
        }
        self
    }

    /// Completes the pointer with the path from the root. Later calls change nothing.
    #[cold]
    pub(crate) fn at(mut self, path: impl fmt::Display) -> Self {
        if !self.0.rooted {
            self.0.pointer.insert_str(0, &path.to_string());
            self.0.rooted = true;
        }
        self
    }

    /// Notes that a texture's colours are what failed. A lack of memory stays what it is.
    pub(crate) fn of_texture(mut self) -> Self {
        use ErrorKind::{Budget, OutOfMemory, Texture};
        if !matches!(self.0.kind, Budget { .. } | OutOfMemory { .. }) {
            let cause = Box::new(self.0.kind);
            self.0.kind = Texture { cause };
        }
        self
    }

    pub(crate) fn io(path: &Path, source: io::Error) -> Self {
        ErrorKind::Io {
            path: path.to_owned(),
            source: Arc::new(source),
        }
        .into()
    }

    /// An error for a failure of a byte source. Ours put an [`Error`] inside it.
    pub(crate) fn read(source: io::Error) -> Self {
        source.downcast().unwrap_or_else(|source| {
            let source = Arc::new(source);
            ErrorKind::Read { source }.into()
        })
    }

    /// An error for a failure of the caller's writer.
    pub fn write(source: io::Error) -> Self {
        ErrorKind::Write {
            source: Arc::new(source),
        }
        .into()
    }

    pub(crate) fn invalid(found: impl fmt::Display, expected: impl fmt::Display) -> Self {
        ErrorKind::Invalid {
            found: found.to_string(),
            expected: expected.to_string(),
        }
        .into()
    }

    pub(crate) fn usage(reason: impl fmt::Display) -> Self {
        ErrorKind::Usage {
            reason: reason.to_string(),
        }
        .into()
    }

    pub(crate) fn corrupt(codec: &'static str, reason: impl fmt::Display) -> Self {
        ErrorKind::Corrupt {
            codec,
            reason: reason.to_string(),
        }
        .into()
    }

    /// The caller named item `index` of a list that has `length`.
    pub(crate) fn no_such(what: &str, index: usize, length: usize) -> Self {
        let available = match length {
            0 => "there are none".to_owned(),
            1 => "the only one is 0".to_owned(),
            _ => format!("they go from 0 to {}", length - 1),
        };
        ErrorKind::NotFound {
            what: format!("{what} {index}"),
            available,
        }
        .into()
    }
}

impl From<ErrorKind> for Error {
    #[cold]
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new(Details {
            kind,
            pointer: String::new(),
            rooted: false,
        }))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.pointer.is_empty() {
            write!(f, "{}: ", Printable(&self.0.pointer))?;
        }
        Printable(&self.0.kind).fmt(f)
    }
}

impl std::error::Error for Error {}

/// Fails if there are more of `what` than a fixed limit allows.
#[inline]
pub(crate) fn require_at_most(
    what: &'static str,
    found: impl TryInto<u64>,
    limit: u32,
) -> Result<u32> {
    let (found, limit) = (found.try_into().unwrap_or(u64::MAX), u64::from(limit));
    match found <= limit {
        true => Ok(found as u32),
        false => Err(ErrorKind::Limit { what, found, limit }.into()),
    }
}

/// Escapes a key for use in a JSON pointer (RFC 6901).
pub(crate) fn pointer_token(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

/// Displays text from a file with control and text-direction characters escaped, so that it
/// cannot steer a terminal or break a line. The command line shares it, but it is not public.
#[doc(hidden)]
#[derive(Debug, Clone, Copy)]
pub struct Printable<T>(pub T);

impl<T: fmt::Display> fmt::Display for Printable<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for c in self.0.to_string().chars() {
            if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
                write!(f, "{}", c.escape_default())?;
            } else {
                f.write_char(c)?;
            }
        }
        Ok(())
    }
}
