//! Output files that appear whole or not at all, and never in place of an input.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::{Builder, TempPath};

use crate::error::{Error, ErrorKind, Result};

/// The start and the end of the name that a file has while it is being written, if it needs one.
const PREFIX: &str = ".gltf-geom-";
const SUFFIX: &str = ".part";

/// Linux follows this many symbolic links in a row.
const MOST_LINKS: usize = 40;

/// Has `write` fill an [`OutputFile`], and commits it.
///
/// ```
/// # use gltf_geom::{export::{self, FileFormat}, scene::Pose};
/// # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("torus.ply");
/// let format = FileFormat::of(&path)?;
/// let mesh = asset.flatten(&Pose::new(), &format.flatten())?;
/// export::save(&path, |file| format.write(mesh.view(), file))?;
/// # Ok::<(), gltf_geom::Error>(())
/// ```
pub fn save(path: &Path, write: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    let output = OutputFile::create(path, [])?;
    output.write(write)?;
    output.commit()
}

/// A file that takes its place in one step, when it is committed.
///
/// If it is dropped instead, the path is as it was. On Linux it has no name until then, so even a
/// killed process leaves nothing behind. A pipe, a device, or an open descriptor such as
/// `/dev/stdout` is written in place.
///
/// ```
/// # use std::path::Path;
/// # use gltf_geom::{export::{FileFormat, OutputFile}, scene::Pose};
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("torus.stl");
/// let model = Path::new("samples/torus.glb");
/// let asset = gltf_geom::Asset::open(model)?;
/// let output = OutputFile::create(&path, asset.buffer_files().chain([model]))?;
/// let mesh = asset.flatten(&Pose::new(), &FileFormat::Stl.flatten())?;
/// output.write(|file| FileFormat::Stl.write(mesh.view(), file))?;
/// output.commit()?;
/// # Ok::<(), gltf_geom::Error>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct OutputFile {
    file: File,
    /// The path as the caller gave it, for messages.
    path: PathBuf,
    staging: Staging,
}

/// Where the bytes are until they are committed.
#[derive(Debug)]
enum Staging {
    InPlace,
    #[cfg(target_os = "linux")]
    Unnamed {
        target: PathBuf,
    },
    Hidden {
        target: PathBuf,
        hidden: TempPath,
    },
}

impl OutputFile {
    /// Starts the file at `path`, or at the end of the symbolic link there.
    ///
    /// Fails if a file is there that is read-only, or that is one of `inputs` by any name.
    pub fn create<'p>(path: &Path, inputs: impl IntoIterator<Item = &'p Path>) -> Result<Self> {
        let fail = |error| Error::io(path, error);
        let target = match follow_links(path).map_err(fail)? {
            Target::Descriptor(file) => return Self::in_place(file, path, inputs),
            Target::Path(target) => target,
        };
        let existing = match File::options().write(true).open(&target) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Self::staged(path, target);
            }
            opened => opened.map_err(fail)?,
        };
        // Windows has no metadata for a device such as NUL.
        let Some(metadata) = existing.metadata().ok().filter(fs::Metadata::is_file) else {
            return Self::in_place(existing, path, []);
        };
        require_not_input(&existing, path, inputs)?;
        // The superuser can open a read-only file for writing.
        if metadata.permissions().readonly() {
            let kind = io::ErrorKind::PermissionDenied;
            return Err(fail(io::Error::new(kind, "the file is read-only")));
        }
        let output = Self::staged(path, target)?;
        let permissions = metadata.permissions();
        output.file.set_permissions(permissions).map_err(fail)?;
        Ok(output)
    }

    /// Standard output, unbuffered. Fails if it has been redirected to one of `inputs`.
    #[cfg(any(unix, windows))]
    pub fn stdout<'p>(inputs: impl IntoIterator<Item = &'p Path>) -> Result<Self> {
        let file = duplicate(io::stdout()).map_err(Error::write)?;
        Self::in_place(file, Path::new("standard output"), inputs)
    }

    /// Has `write` add to the file. An [`Error::write`] that it returns gets the file's path.
    pub fn write<T>(&self, write: impl FnOnce(&File) -> Result<T>) -> Result<T> {
        write(&self.file).map_err(|error| match error.kind() {
            ErrorKind::Write { source } => {
                let (path, source) = (self.path.clone(), source.clone());
                ErrorKind::Io { path, source }.into()
            }
            _ => error,
        })
    }

    /// Whether committing would replace a file.
    pub fn replaces(&self) -> bool {
        !matches!(self.staging, Staging::InPlace) && self.path.exists()
    }

    /// Puts the file in its place.
    pub fn commit(self) -> Result<()> {
        self.publish(true)
    }

    /// Starts a file at a path where the caller has found nothing.
    #[cfg(feature = "batch")]
    pub(crate) fn create_new(path: &Path) -> Result<Self> {
        Self::staged(path, path.to_owned())
    }

    /// Like [`Self::commit`], but fails if anything is at the path.
    #[cfg(feature = "batch")]
    pub(crate) fn commit_new(self) -> Result<()> {
        self.publish(false)
    }

    fn in_place<'p>(
        file: File,
        path: &Path,
        inputs: impl IntoIterator<Item = &'p Path>,
    ) -> Result<Self> {
        require_not_input(&file, path, inputs)?;
        Ok(Self {
            file,
            path: path.to_owned(),
            staging: Staging::InPlace,
        })
    }

    fn staged(path: &Path, target: PathBuf) -> Result<Self> {
        let path = path.to_owned();
        #[cfg(target_os = "linux")]
        if let Some(file) = unnamed::create(folder_of(&target)) {
            let staging = Staging::Unnamed { target };
            return Ok(Self {
                file,
                path,
                staging,
            });
        }
        let (file, hidden) = hidden_name()
            .make_in(folder_of(&target), |name| File::create_new(name))
            .map_err(|error| Error::io(&path, error))?
            .into_parts();
        Ok(Self {
            file,
            path,
            staging: Staging::Hidden { target, hidden },
        })
    }

    /// Closes the file without committing it, for a caller that has more than may be open at once.
    pub(crate) fn close(self) -> Result<ClosedFile> {
        let names = match self.staging {
            Staging::InPlace => None,
            Staging::Hidden { target, hidden } => Some((hidden, target)),
            #[cfg(target_os = "linux")]
            Staging::Unnamed { target } => {
                let link = |name: &Path| unnamed::link(&self.file, name);
                let linked = hidden_name().make_in(folder_of(&target), link);
                let linked = linked.map_err(|error| Error::io(&self.path, error))?;
                Some((linked.into_temp_path(), target))
            }
        };
        let path = self.path;
        Ok(ClosedFile { path, names })
    }

    fn publish(self, may_replace: bool) -> Result<()> {
        #[cfg(target_os = "linux")]
        if let Staging::Unnamed { target } = &self.staging {
            match unnamed::link(&self.file, target) {
                // A link cannot replace a file, and a rename can.
                Err(error) if may_replace && error.kind() == io::ErrorKind::AlreadyExists => {}
                linked => return linked.map_err(|error| Error::io(&self.path, error)),
            }
        }
        // Some Windows file systems cannot rename a file that is open.
        self.close()?.rename(may_replace)
    }
}

/// A finished file under a hidden name. It is removed unless it is committed.
pub(crate) struct ClosedFile {
    path: PathBuf,
    /// The hidden name and the final one; `None` if the file was written in place.
    names: Option<(TempPath, PathBuf)>,
}

impl ClosedFile {
    #[cfg(feature = "convert")]
    pub fn commit(self) -> Result<()> {
        self.rename(true)
    }

    fn rename(self, may_replace: bool) -> Result<()> {
        let renamed = match (self.names, may_replace) {
            (None, _) => Ok(()),
            (Some((hidden, target)), true) => hidden.persist(target),
            (Some((hidden, target)), false) => hidden.persist_noclobber(target),
        };
        renamed.map_err(|failure| Error::io(&self.path, failure.error))
    }
}

/// Removes what killed writers left below a folder that nobody else is writing to.
#[cfg(feature = "batch")]
pub(crate) fn remove_leftovers(folder: &Path) {
    for entry in walkdir::WalkDir::new(folder).into_iter().flatten() {
        let name = entry.file_name().to_str().unwrap_or_default();
        if name.starts_with(PREFIX) && name.ends_with(SUFFIX) {
            _ = fs::remove_file(entry.path());
        }
    }
}

fn require_not_input<'p>(
    output: &File,
    name: &Path,
    inputs: impl IntoIterator<Item = &'p Path>,
) -> Result<()> {
    let Ok(output) = output.try_clone().and_then(Handle::from_file) else {
        return Ok(());
    };
    // Only regular files are opened, since opening a pipe would wait for a writer.
    let is_output = |input: &Path| {
        input.is_file() && Handle::from_path(input).is_ok_and(|input| input == output)
    };
    match inputs.into_iter().any(is_output) {
        true => Err(Error::usage(format_args!(
            "refusing to overwrite {}, which is an input",
            name.display()
        ))),
        false => Ok(()),
    }
}

/// What a path's symbolic links lead to.
enum Target {
    /// A file that is already open, and may hold what others have written to it.
    #[cfg_attr(not(unix), allow(dead_code))]
    Descriptor(File),
    /// A path that is no link. Nothing need be there.
    Path(PathBuf),
}

/// Follows links one at a time, because a descriptor's own link leads on to an ordinary path.
fn follow_links(path: &Path) -> io::Result<Target> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        #[cfg(unix)]
        if let Some(file) = open_descriptor(&path) {
            return file.map(Target::Descriptor);
        }
        match fs::read_link(&path) {
            Ok(next) => path = folder_of(&path).join(next),
            Err(_) => break,
        }
    }
    Ok(Target::Path(path))
}

/// Opens a path such as `/dev/fd/1` or `/proc/7/fd/1`. `None` for any other path.
#[cfg(unix)]
fn open_descriptor(path: &Path) -> Option<io::Result<File>> {
    let number: u32 = path.file_name()?.to_str()?.parse().ok()?;
    let folder = folder_of(path).canonicalize().ok()?;
    let is_own = fs::canonicalize("/dev/fd").is_ok_and(|own| own == folder);
    let has_descriptors = is_own || (folder.starts_with("/proc") && folder.ends_with("fd"));
    // A duplicate shares its position with the shell. Opening the path again would not.
    has_descriptors.then(|| match (is_own, number) {
        (true, 1) => duplicate(io::stdout()),
        (true, 2) => duplicate(io::stderr()),
        _ => File::options().append(true).open(path),
    })
}

#[cfg(unix)]
fn duplicate(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

#[cfg(windows)]
fn duplicate(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}

fn folder_of(path: &Path) -> &Path {
    let folder = path.parent().filter(|folder| *folder != Path::new(""));
    folder.unwrap_or(Path::new("."))
}

fn hidden_name() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(PREFIX).suffix(SUFFIX);
    builder
}

/// Files made with `O_TMPFILE`.
#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;
    use std::sync::LazyLock;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    use super::*;

    const DESCRIPTORS: &str = "/proc/self/fd";

    /// `None` if the file system has no such files, or there is no /proc to name them through.
    pub fn create(folder: &Path) -> Option<File> {
        static HAS_PROC: LazyLock<bool> = LazyLock::new(|| Path::new(DESCRIPTORS).exists());
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = open(folder, flags, Mode::from_raw_mode(0o666)).ok()?;
        HAS_PROC.then(|| file.into())
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let descriptor = format!("{DESCRIPTORS}/{}", file.as_raw_fd());
        Ok(linkat(CWD, descriptor, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}
