//! The caller's way to find what a URI names, in place of the model's folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, io};

use once_cell::sync::OnceCell;

use super::Source;
use super::folder::without_dots;
use crate::bytes::ByteSource;
use crate::container::uri;
use crate::error::{Error, Result};

type Shared = Arc<dyn ByteSource>;
type Resolve<'a> = dyn Fn(&str) -> io::Result<Shared> + Send + Sync + 'a;

#[derive(Clone)]
pub(crate) struct Resolver<'a>(Arc<Resolve<'a>>);

impl<'a> Resolver<'a> {
    pub fn new<S: ByteSource + 'static>(
        resolve: impl Fn(&str) -> io::Result<S> + Send + Sync + 'a,
    ) -> Self {
        Self(Arc::new(move |name| Ok(Arc::new(resolve(name)?))))
    }
}

impl fmt::Debug for Resolver<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Resolver")
    }
}

/// What the resolver has returned, by path, since many buffers may name one, however spelt.
#[derive(Default)]
pub(super) struct Resolved(Mutex<HashMap<PathBuf, Arc<OnceCell<Shared>>>>);

impl Source<'_> {
    /// Asks once for each URI. Other URIs can be resolved meanwhile.
    pub(super) fn resolve(&self, resolver: &Resolver<'_>, uri: &str) -> Result<Shared> {
        let name = uri::name(uri);
        let mut known = self
            .resolved
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let cell = known
            .entry(without_dots(Path::new(&*name)))
            .or_default()
            .clone();
        drop(known);
        cell.get_or_try_init(|| {
            let source = resolver.0(&name).map_err(|error| Error::io(Path::new(&*name), error))?;
            self.count_input(source.length());
            Ok(source)
        })
        .cloned()
    }
}
