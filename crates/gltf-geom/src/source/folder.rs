//! Finds a buffer's file, and keeps an untrusted model from reaching outside its folder.

use std::cell::OnceCell;
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::files::FileVersion;
use crate::container::uri;
use crate::error::{Error, ErrorKind, Result};

/// The place where a model's relative URIs start.
pub(super) struct Folder<'a> {
    model: &'a Path,
    root: Option<&'a Path>,
    /// The folder as named, made absolute, since the working directory may change.
    named: OnceCell<PathBuf>,
    resolved: OnceCell<Resolved>,
}

/// The folders that buffers may be in, with all symbolic links followed.
struct Resolved {
    named: Option<PathBuf>,
    /// The folder of the file that the model's own link leads to.
    linked: Option<PathBuf>,
    root: Option<PathBuf>,
}

impl<'a> Folder<'a> {
    pub fn of(model: &'a Path, root: Option<&'a Path>) -> Self {
        Self {
            model,
            root,
            named: OnceCell::new(),
            resolved: OnceCell::new(),
        }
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

    fn named(&self) -> &Path {
        self.named.get_or_init(|| {
            std::path::absolute(self.model)
                .unwrap_or_else(|_| self.model.to_owned())
                .with_file_name("")
        })
    }

    fn resolved(&self) -> &Resolved {
        self.resolved.get_or_init(|| Resolved {
            named: self.named().canonicalize().ok(),
            linked: self
                .model
                .canonicalize()
                .ok()
                .map(|model| model.with_file_name("")),
            root: self.root.and_then(|root| root.canonicalize().ok()),
        })
    }
}

/// The path without `.`, and with each `..` applied to the name before it, if there is one.
pub(super) fn without_dots(path: &Path) -> PathBuf {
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
