//! Where each image's bytes are: in a view, or wherever a buffer's URI could lead.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use once_cell::sync::OnceCell;

use super::buffers::Store;
use super::files::ExternalFile;
use super::folder::FoundFiles;
use super::{Bytes, Source, load_once};
use crate::container::uri;
use crate::document::Text;
use crate::error::{ErrorKind, Result};
use crate::memory;

/// The images that have been looked for. None is until it is asked for.
#[derive(Default)]
pub(super) struct Images {
    list: OnceCell<Vec<Image>>,
    found: Mutex<FoundFiles>,
}

#[derive(Default)]
struct Image {
    file: OnceCell<Arc<ExternalFile>>,
    store: OnceCell<Result<Store>>,
}

impl Source<'_> {
    /// What holds the bytes of an image that exists, and where in that they lie.
    pub fn image(&self, index: usize) -> Result<(Bytes<'_>, Range<u64>)> {
        let locate = || {
            let json = self.images()?[index].needing(&["uri"])?;
            let views = self.document.buffer_views.len();
            // A file may have both, and viewers then take the view.
            if let Some(view) =
                json.buffer_view
                    .optional_reference("bufferView", "bufferViews", views)?
            {
                let view = self.view(view)?;
                return Ok((
                    self.bytes(view.place)?,
                    view.offset..view.offset + view.length,
                ));
            }
            let uri = json
                .uri
                .as_ref()
                .ok_or(ErrorKind::Missing { property: "uri" })?;
            let store = load_once(&self.image_state(index)?.store, || {
                let file = self.find_image(index, uri)?.cloned();
                self.follow(uri, file.map(Ok).as_ref())
            })?;
            let bytes = self.bytes_of(store);
            Ok((bytes, 0..bytes.length()))
        };
        locate().map_err(|error: crate::Error| error.at(format_args!("/images/{index}")))
    }

    /// The file beside the model that an image's URI leads to, unless its bytes are elsewhere.
    pub fn image_file(&self, index: usize) -> Result<Option<&Path>> {
        let json = self.images()?[index].needing(&["uri"])?;
        let Some(uri) = json.uri.as_ref().filter(|_| !json.buffer_view.is_present()) else {
            return Ok(None);
        };
        let file = self.find_image(index, uri);
        let file = file.map_err(|error| error.at(format_args!("/images/{index}")))?;
        Ok(file.map(|file| file.path()))
    }

    fn find_image(&self, index: usize, uri: &Text) -> Result<Option<&Arc<ExternalFile>>> {
        let is_data = uri::data(&self.json()[uri.0.clone()]).is_some();
        let Some(folder) = self
            .folder
            .as_ref()
            .filter(|_| !is_data && self.resolver.is_none())
        else {
            return Ok(None);
        };
        let find = || {
            let version = folder.find(&uri.get(self.json()))?;
            let mut found = self
                .images
                .found
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            let (file, added) = found.add(version);
            self.count_input(added);
            Ok(file)
        };
        self.image_state(index)?
            .file
            .get_or_try_init(find)
            .map(Some)
    }

    fn image_state(&self, index: usize) -> Result<&Image> {
        let list = self.images.list.get_or_try_init(|| -> Result<_> {
            let count = self.images()?.len();
            let mut list = memory::with_capacity(count)?;
            list.resize_with(count, Image::default);
            Ok(list)
        });
        Ok(&list?[index])
    }
}
