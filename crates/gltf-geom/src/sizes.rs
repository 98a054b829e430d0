//! Why a model is large: its bytes by kind of content, and its largest items.
//!
//! ```
//! use gltf_geom::sizes::Content;
//!
//! let sizes = gltf_geom::Asset::open("samples/torus.glb")?.sizes()?;
//! assert_eq!(sizes.stored.values().sum::<u64>(), std::fs::metadata("samples/torus.glb")?.len());
//! assert_eq!(sizes.decoded[&Content::Indices], 3072 * 4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::container::uri;
use crate::document::{Attributes, Int, Text, component_type};
use crate::error::Result;
use crate::material::Image;
use crate::memory;
use crate::source::{self, Origin, Place, Source};

/// The length of [`Sizes::largest`], at most.
const MOST_LISTED: usize = 10;

/// A kind of content.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Content {
    /// Vertex attributes, and whole Draco streams, whose indices cannot be told apart.
    Vertices,
    /// Indices.
    Indices,
    /// Morph targets.
    MorphTargets,
    /// Keys' times and values.
    Animations,
    /// Inverse bind matrices.
    Skins,
    /// The attributes of EXT_mesh_gpu_instancing.
    Instances,
    /// Images.
    Images,
    /// The JSON without its data URIs, and a GLB's headers.
    Json,
    /// Views that only an extension unknown here can be using.
    Other,
    /// Padding, uncompressed fallbacks, and data that nothing refers to.
    Unused,
}

impl fmt::Display for Content {
    /// The name in lower case, such as `morph_targets`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Where a model's bytes go. No buffer or image is read to find out.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Sizes {
    /// The bytes in the files. They total the sizes of the model's own file and of those of its
    /// buffers and images. Shared bytes count once, and base64 counts as text.
    #[serde(rename = "sizes")]
    pub stored: BTreeMap<Content, u64>,
    /// The bytes once read: 4 for each component of an accessor. Images stay encoded.
    #[serde(rename = "decoded_sizes")]
    pub decoded: BTreeMap<Content, u64>,
    /// Up to ten items with the most stored bytes, the largest first.
    pub largest: Vec<ItemSize>,
    /// The error of each buffer or image that is left out, because it cannot be had.
    pub unreadable: Vec<String>,
}

/// The size of one item.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ItemSize {
    /// `mesh`, `animation`, `skin`, `node` or `image`.
    pub kind: &'static str,
    /// The position in its array.
    pub index: usize,
    /// Its name, or else an image's URI.
    pub name: Option<String>,
    /// As in [`Sizes::stored`]. Items in one meshopt stream share it in proportion.
    pub stored: u64,
    /// As in [`Sizes::decoded`].
    pub decoded: u64,
}

/// A file, a BIN chunk or a data URI.
#[derive(Clone, Copy)]
struct Store {
    /// The bytes that it holds.
    length: u64,
    /// The bytes that it takes, which are more if it is text.
    stored: u64,
}

/// Part of a store, and the item that uses it.
struct Usage {
    store: usize,
    range: Range<u64>,
    content: Content,
    /// The position among the items.
    item: Option<usize>,
}

struct Survey<'s> {
    source: &'s Source<'s>,
    sizes: Sizes,
    stores: Vec<Store>,
    /// The store of each external file.
    files: HashMap<PathBuf, usize>,
    /// The store of each buffer that has one.
    buffers: Vec<Option<usize>>,
    /// The bytes of the model's own file that are in stores.
    embedded: u64,
    usages: Vec<Usage>,
    /// Whatever is added belongs to the last of these.
    items: Vec<ItemSize>,
    is_accessor_seen: Vec<bool>,
    is_view_seen: Vec<bool>,
}

impl Sizes {
    pub(crate) fn of(source: &Source<'_>) -> Result<Self> {
        use Content::*;
        let kinds = [
            Vertices,
            Indices,
            MorphTargets,
            Animations,
            Skins,
            Instances,
            Images,
            Json,
            Other,
            Unused,
        ];
        let zeros = BTreeMap::from(kinds.map(|content| (content, 0)));
        let mut survey = Survey {
            source,
            sizes: Self {
                stored: zeros.clone(),
                decoded: zeros,
                largest: Vec::new(),
                unreadable: Vec::new(),
            },
            stores: Vec::new(),
            files: HashMap::new(),
            buffers: Vec::new(),
            embedded: 0,
            usages: Vec::new(),
            items: Vec::new(),
            is_accessor_seen: vec![false; source.document.accessors.len()],
            is_view_seen: vec![false; source.document.buffer_views.len()],
        };
        survey.add_buffers();
        survey.add_meshes()?;
        survey.add_motion()?;
        survey.add_images()?;
        survey.add_other_views()?;
        Ok(survey.finish())
    }
}

impl Survey<'_> {
    fn add_buffers(&mut self) {
        let source = self.source;
        // The BIN chunk is store 0, whether or not a buffer is in it.
        self.embedded = source.bin_length();
        self.stores.push(Store {
            length: self.embedded,
            stored: self.embedded,
        });
        for (index, buffer) in source.document.buffers.iter().enumerate() {
            let store = match &buffer.lenient().uri {
                Some(uri) => self.store_at(uri, source.buffer(index).map(|bytes| bytes.length())),
                None => matches!(source.origin(index), Origin::Bin(_)).then_some(0),
            };
            self.buffers.push(store);
        }
    }

    /// The store that a URI leads to, given its length or the error of looking for it.
    fn store_at(&mut self, uri: &Text, length: Result<u64>) -> Option<usize> {
        let length = length
            .map_err(|error| self.sizes.unreadable.push(error.to_string()))
            .ok()?;
        let (text, mut stored, new) = (self.source.json(), length, self.stores.len());
        if uri::data(&text[uri.0.clone()]).is_some() {
            stored = uri.0.len() as u64;
            self.embedded += stored;
        } else {
            let path = source::without_dots(Path::new(&*uri::name(&uri.get(text))));
            match *self.files.entry(path).or_insert(new) {
                known if known != new => return Some(known),
                _ => {}
            }
        }
        self.stores.push(Store { length, stored });
        Some(new)
    }

    fn add_meshes(&mut self) -> Result<()> {
        for (index, mesh) in self.source.document.meshes.iter().enumerate() {
            self.start_item("mesh", index, mesh.lenient().name.as_deref())?;
            for primitive in mesh.lenient().primitives.iter().map(|it| it.lenient()) {
                if let Some(draco) = primitive.draco() {
                    self.add_view(draco.buffer_view, 0..u64::MAX, Content::Vertices)?;
                }
                self.add_attributes(&primitive.attributes, Content::Vertices)?;
                self.add_accessor(primitive.indices, Content::Indices)?;
                for target in &primitive.targets {
                    self.add_attributes(target, Content::MorphTargets)?;
                }
            }
        }
        Ok(())
    }

    /// Adds animations, skins and instances.
    fn add_motion(&mut self) -> Result<()> {
        for (index, animation) in self.source.animations()?.iter().enumerate() {
            self.start_item("animation", index, animation.lenient().name.as_deref())?;
            for sampler in &animation.lenient().samplers {
                self.add_accessor(sampler.input, Content::Animations)?;
                self.add_accessor(sampler.output, Content::Animations)?;
            }
        }
        for (index, skin) in self.source.skins()?.iter().enumerate() {
            self.start_item("skin", index, skin.lenient().name.as_deref())?;
            self.add_accessor(skin.lenient().inverse_bind_matrices, Content::Skins)?;
        }
        for (index, node) in self.source.nodes()?.iter().enumerate() {
            if let Some(attributes) = node.lenient().instancing() {
                self.start_item("node", index, node.lenient().name.as_deref())?;
                self.add_attributes(attributes, Content::Instances)?;
            }
        }
        Ok(())
    }

    fn add_images(&mut self) -> Result<()> {
        for image in Image::all(self.source)? {
            let (json, uri) = (image.item.lenient(), image.uri());
            self.start_item("image", image.index(), image.name().or(uri.as_deref()))?;
            if let Some(view) = image.view() {
                let length = self.source.document.buffer_views.get(view);
                let length = length.and_then(|view| view.lenient().byte_length.get());
                self.add_decoded(length.unwrap_or(0), Content::Images);
                self.add_view(json.buffer_view, 0..u64::MAX, Content::Images)?;
            } else if let Some(store) = json
                .uri
                .as_ref()
                .and_then(|uri| self.store_at(uri, image.length()))
            {
                self.add_decoded(self.stores[store].length, Content::Images);
                self.add_usage(store, 0..u64::MAX, Content::Images)?;
            }
        }
        Ok(())
    }

    fn add_other_views(&mut self) -> Result<()> {
        if self
            .source
            .document
            .extensions_used
            .iter()
            .any(|name| source::is_unknown(name))
        {
            for view in 0..self.is_view_seen.len() {
                if !self.is_view_seen[view] {
                    self.add_part_of_view(view, 0..u64::MAX, Content::Other)?;
                }
            }
        }
        Ok(())
    }

    fn start_item(&mut self, kind: &'static str, index: usize, name: Option<&str>) -> Result<()> {
        let name = name.map(Into::into);
        memory::push(
            &mut self.items,
            ItemSize {
                kind,
                index,
                name,
                stored: 0,
                decoded: 0,
            },
        )
    }

    fn add_attributes(&mut self, attributes: &Attributes, content: Content) -> Result<()> {
        attributes
            .iter()
            .try_for_each(|(_, accessor)| self.add_accessor(accessor, content))
    }

    /// Adds an accessor the first time that it is used. A malformed one has no bytes.
    fn add_accessor(&mut self, accessor: Int, content: Content) -> Result<()> {
        let document = &self.source.document;
        let Some(index) = accessor
            .position()
            .filter(|&it| self.is_accessor_seen.get(it) == Some(&false))
        else {
            return Ok(());
        };
        self.is_accessor_seen[index] = true;
        let json = document.accessors[index].lenient();
        let (Ok(format), Some(count)) = (json.format(), json.count.get()) else {
            return Ok(());
        };
        self.add_decoded(
            count.saturating_mul(4 * format.components() as u64),
            content,
        );

        let elements = |offset: Int, count: u64, stride: u64| {
            let start = offset.get().unwrap_or(0);
            start..start.saturating_add(count.saturating_mul(stride))
        };
        let view = json
            .buffer_view
            .position()
            .and_then(|view| document.buffer_views.get(view));
        let stride = view
            .and_then(|view| view.lenient().byte_stride.get())
            .unwrap_or(0);
        let size = format.size() as u64;
        self.add_view(
            json.buffer_view,
            elements(json.byte_offset, count, stride.max(size)),
            content,
        )?;

        let Some(sparse) = &json.sparse else {
            return Ok(());
        };
        for list in [&sparse.indices, &sparse.values].into_iter().flatten() {
            let index_type = component_type(list.component_type);
            let size = index_type.map_or(size, |component| component.size() as u64);
            let range = elements(list.byte_offset, sparse.count.get().unwrap_or(0), size);
            self.add_view(list.buffer_view, range, content)?;
        }
        Ok(())
    }

    fn add_view(&mut self, view: Int, range: Range<u64>, content: Content) -> Result<()> {
        match view
            .position()
            .filter(|&view| view < self.is_view_seen.len())
        {
            Some(view) => self.add_part_of_view(view, range, content),
            None => Ok(()),
        }
    }

    /// Adds a range of a view, or as large a part of its meshopt stream.
    fn add_part_of_view(&mut self, view: usize, range: Range<u64>, content: Content) -> Result<()> {
        self.is_view_seen[view] = true;
        let length = self.source.document.buffer_views[view]
            .lenient()
            .byte_length
            .get();
        if let Ok(input) = self.source.meshopt_input(view)
            && let Place::Buffer(buffer) = input.place
            && let Some(store) = self.buffers[buffer as usize]
        {
            let stream = Store {
                length: length.unwrap_or(input.length),
                stored: input.length,
            };
            let [start, end] =
                [range.start, range.end].map(|it| input.offset + stream.stored_before(it));
            self.add_usage(store, start..end, content)?;
        }
        Ok(())
    }

    fn add_usage(&mut self, store: usize, range: Range<u64>, content: Content) -> Result<()> {
        let item = self
            .items
            .len()
            .checked_sub(1)
            .filter(|_| content != Content::Other);
        memory::push(
            &mut self.usages,
            Usage {
                store,
                range,
                content,
                item,
            },
        )
    }

    fn add_decoded(&mut self, bytes: u64, content: Content) {
        let item = self.items.last_mut().map(|item| &mut item.decoded);
        for total in item.into_iter().chain(self.sizes.decoded.get_mut(&content)) {
            *total = total.saturating_add(bytes);
        }
    }

    /// Gives each byte to the first usage that covers it.
    fn finish(mut self) -> Sizes {
        let (mut sizes, mut counted_to) = (self.sizes, vec![0; self.stores.len()]);
        let mut unused: u64 = self.stores.iter().map(|store| store.stored).sum();
        self.usages.sort_by_key(|usage| usage.range.start);
        for Usage {
            store,
            range,
            content,
            item,
        } in self.usages
        {
            let [start, end] =
                [range.start, range.end].map(|it| self.stores[store].stored_before(it));
            let bytes = end.saturating_sub(start.max(counted_to[store]));
            counted_to[store] = end.max(counted_to[store]);
            *sizes.stored.entry(content).or_default() += bytes;
            unused -= bytes;
            if let Some(item) = item {
                self.items[item].stored += bytes;
            }
        }
        let json = self.source.length.saturating_sub(self.embedded);
        sizes
            .stored
            .extend([(Content::Json, json), (Content::Unused, unused)]);
        sizes
            .decoded
            .extend([Content::Json, Content::Other].map(|it| (it, sizes.stored[&it])));

        self.items.retain(|item| item.stored > 0);
        self.items.sort_by_key(|item| Reverse(item.stored));
        self.items.truncate(MOST_LISTED);
        Sizes {
            largest: self.items,
            ..sizes
        }
    }
}

impl Store {
    /// The stored bytes that stand for those before a position.
    fn stored_before(self, position: u64) -> u64 {
        let before = u128::from(position.min(self.length)) * u128::from(self.stored);
        before.checked_div(self.length.into()).unwrap_or(0) as u64
    }
}
