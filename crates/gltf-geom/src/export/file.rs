//! Output files that appear whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use tempfile::{Builder, NamedTempFile};

use crate::error::{Error, ErrorKind, Result};

/// The start and the end of the name that a file has while it is being written, if it needs one.
const PREFIX: &str = ".gltf-geom-";
const SUFFIX: &str = ".part";

/// Has `write` fill a new file, which then takes the place of `path` in one step.
///
/// If anything fails, `path` is as it was. On Linux the file has no name until it is whole, so
/// even a killed process leaves nothing behind. A device or a pipe is written to directly.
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
    let fail = |error| Error::io(path, error);
    let write = |file: &File| {
        write(file).map_err(|error| match error.kind() {
            ErrorKind::Write { source } => ErrorKind::Io {
                path: path.to_owned(),
                source: source.clone(),
            }
            .into(),
            _ => error,
        })
    };
    let existing = fs::metadata(path).ok();
    if existing
        .as_ref()
        .is_some_and(|existing| !existing.is_file())
    {
        return write(&File::options().write(true).open(path).map_err(fail)?);
    }

    // Through a symbolic link, it is the linked file that gets replaced.
    let target = if existing.is_some() {
        path.canonicalize().map_err(fail)?
    } else {
        path.to_owned()
    };
    let folder = target
        .parent()
        .filter(|folder| *folder != Path::new(""))
        .unwrap_or(Path::new("."));
    let fill = |file: &File| {
        if let Some(existing) = &existing {
            file.set_permissions(existing.permissions()).map_err(fail)?;
        }
        write(file)
    };

    #[cfg(target_os = "linux")]
    if let Some(file) = nameless::create(folder) {
        fill(&file)?;
        return match nameless::link(&file, &target) {
            // A link cannot replace a file, and a rename can.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => replace(
                hidden()
                    .make_in(folder, |name| nameless::link(&file, name))
                    .map_err(fail)?,
                &target,
            )
            .map_err(fail),
            linked => linked.map_err(fail),
        };
    }
    let file = hidden()
        .make_in(folder, |name| File::create_new(name))
        .map_err(fail)?;
    fill(file.as_file())?;
    replace(file, &target).map_err(fail)
}

/// Fails if writing `output` would replace one of `inputs`, by whatever names the two go.
pub fn require_not_input<'p>(
    output: &Path,
    inputs: impl IntoIterator<Item = &'p Path>,
) -> Result<()> {
    let Ok(target) = output.canonicalize() else {
        return Ok(());
    };
    match inputs
        .into_iter()
        .any(|input| input.canonicalize().is_ok_and(|input| input == target))
    {
        true => Err(Error::usage(format_args!(
            "refusing to overwrite {}, which is an input",
            output.display()
        ))),
        false => Ok(()),
    }
}

/// Removes what a killed [`save`] left below a folder that nobody else is writing to.
#[cfg(feature = "batch")]
pub(crate) fn remove_leftovers(folder: &Path) {
    for entry in walkdir::WalkDir::new(folder).into_iter().flatten() {
        if entry
            .file_name()
            .to_str()
            .is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX))
        {
            _ = fs::remove_file(entry.path());
        }
    }
}

fn hidden() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(PREFIX).suffix(SUFFIX);
    builder
}

fn replace<F>(file: NamedTempFile<F>, target: &Path) -> io::Result<()> {
    file.persist(target)
        .map(drop)
        .map_err(|failure| failure.error)
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    use super::*;

    /// `None` if the file system has no such files, or there is no /proc to name them through.
    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        Path::new(&handle(&file)).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(linkat(
            CWD,
            handle(file),
            CWD,
            name,
            AtFlags::SYMLINK_FOLLOW,
        )?)
    }

    fn handle(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }
}
