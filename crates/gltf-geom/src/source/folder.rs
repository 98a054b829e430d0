//! Finds the files of buffers and images, and keeps an untrusted model from reaching outside its folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use once_cell::sync::OnceCell;

use super::files::{ExternalFile, FileVersion, Identity, OpenFiles};
use crate::container::uri;
use crate::error::{Error, ErrorKind, Result};

/// The place where a model's relative URIs start.
pub(super) struct Folder {
    model: PathBuf,
    root: Option<PathBuf>,
    /// Those two made absolute, since the working directory may change.
    absolute: OnceCell<(PathBuf, Option<PathBuf>)>,
    resolved: OnceCell<Resolved>,
}

/// The folders that files may be in, with all symbolic links followed.
struct Resolved {
    named: Option<PathBuf>,
    /// The folder of the file that the model's own link leads to.
    linked: Option<PathBuf>,
    root: Option<PathBuf>,
}

/// The files that have been found. They share a limit on how many are open.
#[derive(Default)]
pub(super) struct FoundFiles {
    /// Each file's identity, or its path if the system gives none.
    seen: BTreeSet<Result<Identity, PathBuf>>,
    open: Option<Arc<OpenFiles>>,
}

impl FoundFiles {
    /// The file, and the bytes that it adds to the input: none if it has been found before.
    pub fn add(&mut self, version: FileVersion) -> (Arc<ExternalFile>, u64) {
        let is_new = self
            .seen
            .insert(version.identity.ok_or_else(|| version.path.clone()));
        let added = if is_new { version.length } else { 0 };
        (
            Arc::new(ExternalFile::new(
                version,
                self.open.get_or_insert_default(),
            )),
            added,
        )
    }
}

impl Folder {
    pub fn of(model: &Path, root: Option<&Path>) -> Self {
        Self {
            model: model.to_owned(),
            root: root.map(Path::to_owned),
            absolute: OnceCell::new(),
            resolved: OnceCell::new(),
        }
    }

    /// The folder, for use after the working directory may have changed.
    pub fn pinned(self) -> Self {
        self.absolute();
        self
    }

    pub fn find(&self, uri: &str) -> Result<FileVersion> {
        let refuse = |reason| {
            Err(ErrorKind::Uri {
                uri: uri.to_owned(),
                reason,
            }
            .into())
        };
        if uri::is_address(uri) {
            return refuse("only relative paths and data URIs are followed, never the network");
        }
        let relative = PathBuf::from(&*uri::path(uri));

        // A bare name that is no link cannot lead anywhere else.
        let path = self.named().join(&relative);
        if relative.file_name() == Some(relative.as_os_str())
            && let Ok(metadata) = fs::symlink_metadata(&path)
            && metadata.is_file()
        {
            return Ok(FileVersion::new(path, &metadata));
        }

        let path = self.confine(uri, &relative)?;
        match fs::metadata(&path).map_err(|error| Error::io(&path, error))? {
            metadata if metadata.is_file() => Ok(FileVersion::new(path, &metadata)),
            _ => refuse("it is not a regular file"),
        }
    }

    fn confine(&self, uri: &str, relative: &Path) -> Result<PathBuf> {
        let Resolved {
            named,
            linked,
            root,
        } = self.resolved();
        let is_allowed = |path: &Path| {
            [named, linked, root]
                .into_iter()
                .flatten()
                .any(|f| path.starts_with(f))
        };
        let found = self.named().join(relative).canonicalize().or_else(|error| {
            linked
                .as_ref()
                .and_then(|folder| folder.join(relative).canonicalize().ok())
                .ok_or(error)
        });
        match found {
            Ok(path) if is_allowed(&path) => Ok(path),
            // Whether a file outside exists is not for the model to find out either.
            Err(error)
                if is_allowed(&without_dots(
                    &named.clone().unwrap_or_default().join(relative),
                )) =>
            {
                Err(Error::io(
                    &self.model.with_file_name("").join(relative),
                    error,
                ))
            }
            _ => Err(ErrorKind::OutsideRoot {
                uri: uri.to_owned(),
            }
            .into()),
        }
    }

    fn absolute(&self) -> &(PathBuf, Option<PathBuf>) {
        let absolute = |path: &PathBuf| std::path::absolute(path).unwrap_or_else(|_| path.clone());
        self.absolute
            .get_or_init(|| (absolute(&self.model), self.root.as_ref().map(absolute)))
    }

    /// The model's folder, as the caller named it.
    fn named(&self) -> &Path {
        self.absolute().0.parent().unwrap_or(Path::new(""))
    }

    fn resolved(&self) -> &Resolved {
        let (model, root) = self.absolute();
        self.resolved.get_or_init(|| Resolved {
            named: self.named().canonicalize().ok(),
            linked: model
                .canonicalize()
                .ok()
                .map(|model| model.with_file_name("")),
            root: root.as_ref().and_then(|root| root.canonicalize().ok()),
        })
    }
}

/// The path without `.`, and with each `..` applied to the name before it, if there is one.
pub(crate) fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() || plain.has_root() => {
                _ = plain.pop()
            }
            other => plain.push(other),
        }
    }
    plain
}
