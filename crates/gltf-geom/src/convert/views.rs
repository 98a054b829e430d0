//! Puts the accessors' bytes in views: the input's own where they can stay, and otherwise new ones.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};

use super::accessors::{Accessor, Content, Usage};
use super::array::{Array, Filter, vertex_stride};
use super::encode::Mode;
use super::extensions::Extensions;
use super::vertex_set::{Kind, is_draco};
use crate::accessor::{Layout, Schedule};
use crate::document::{self, EXT_MESHOPT};
use crate::element::{ComponentType, Format};
use crate::error::Result;
use crate::memory::{self, Budget};
use crate::source::{Source, Window};

/// Compressed views are closed at this size, so that threads can share both encoding and decoding.
const VIEW_SIZE: usize = 512 << 10;
/// Encoding a byte takes about as long as writing this many bytes of fresh memory.
const ENCODING_COST: usize = 8;

/// What becomes of one of the input's views.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Dropped,
    /// Its bytes are copied, decompressed if need be.
    Copied,
    /// Its meshopt stream is copied.
    Compressed,
}

/// A position in one of the new views.
#[derive(Debug, Clone, Copy)]
pub(super) struct Location {
    pub view: usize,
    pub offset: usize,
}

/// Where an accessor of the output has its elements.
pub(super) enum Storage {
    /// In the views that it had.
    Kept {
        has_view: bool,
        is_sparse: bool,
    },
    New(Box<NewStorage>),
}

pub(super) struct NewStorage {
    pub format: Format,
    pub count: usize,
    pub bounds: Option<Vec<[f64; 2]>>,
    /// `None` if the elements are zeros, apart from any sparse ones.
    pub dense: Option<Location>,
    pub sparse: Option<Sparse>,
}

pub(super) struct Sparse {
    pub count: usize,
    pub index_type: ComponentType,
    pub indices: Location,
    pub values: Location,
}

pub(super) struct View<'s> {
    pub usage: Usage,
    /// The `byteStride`, for a view that has one.
    pub stride: Option<usize>,
    pub length: usize,
    /// The arrays, one after another, unless they have been compressed.
    pub arrays: Vec<Array<'s>>,
    pub stream: Option<Stream>,
}

/// A view's meshopt stream.
pub(super) struct Stream {
    pub mode: Mode,
    pub filter: Filter,
    pub stride: usize,
    pub bytes: Vec<u8>,
}

pub(super) struct Views<'s> {
    /// For each view of the input. Images have not been counted yet.
    pub fates: Vec<Fate>,
    pub new: Vec<View<'s>>,
    /// For each accessor of the output.
    pub storage: Vec<Storage>,
}

/// An accessor's elements, ready to be put in views.
struct Prepared<'s> {
    format: Format,
    count: usize,
    bounds: Option<Vec<[f64; 2]>>,
    dense: Option<Array<'s>>,
    /// The indices and the values.
    sparse: Option<[Array<'s>; 2]>,
}

impl<'s> Views<'s> {
    pub fn new(
        source: &'s Source<'s>,
        accessors: Vec<Accessor<'s>>,
        extensions: &Extensions,
        compresses: bool,
        budget: &mut Budget<'_>,
    ) -> Result<Self> {
        let (fates, stays) = decide(source, &accessors, extensions, compresses)?;
        let (mut storage, mut moving) = (memory::with_capacity(accessors.len())?, Vec::new());
        for (id, (accessor, stays)) in accessors.into_iter().zip(stays).enumerate() {
            let (has_view, is_sparse) = match &accessor.content {
                Content::Same(layout) => (layout.base().is_some(), layout.sparse().is_some()),
                Content::New(_) => (false, false),
            };
            storage.push(Storage::Kept {
                has_view,
                is_sparse,
            });
            if !stays {
                memory::push(&mut moving, (id, accessor.usage, Some(accessor), None))?;
            } else if let (Content::Same(layout), true) = (&accessor.content, is_sparse) {
                layout.slice(0..0).spend(budget, layout.format().size())?;
                // Reading no elements checks the sparse indices.
                source.with_window(|window| {
                    Array::read_floats(source, window, &layout.slice(0..0))
                })?;
            }
        }

        let layouts = || {
            moving
                .iter()
                .filter_map(|(_, _, accessor, _)| accessor.as_ref()?.layout())
        };
        layouts().try_for_each(|layout| layout.spend(budget, vertex_stride(layout.format())))?;
        source.unpack(layouts().flat_map(Layout::places), budget)?;
        let mut schedule = Schedule::new();
        for (_, _, accessor, prepared) in &mut moving {
            let (spans, size) = match accessor.as_ref().map(|it| &it.content) {
                Some(Content::Same(it)) => (
                    Vec::from_iter(it.spans(0..it.count())),
                    it.count() * it.format().size(),
                ),
                Some(Content::New(array)) => (Vec::new(), array.bytes().len() / 4),
                None => continue,
            };
            schedule.add(source, spans, size, (accessor, prepared))?;
        }
        schedule.run(|window, (), (accessor, prepared)| {
            **prepared = accessor
                .take()
                .map(|it| it.prepare(source, window))
                .transpose()?;
            Ok(())
        })?;

        let mut packer = Packer {
            compresses,
            ..Packer::default()
        };
        for (id, usage, _, prepared) in moving {
            if let Some(prepared) = prepared {
                storage[id] = Storage::New(Box::new(packer.add(usage, prepared)));
            }
        }
        let mut new = packer.views;
        if compresses {
            let mut pending =
                Vec::from_iter(new.iter_mut().filter(|view| view.usage != Usage::Extension));
            pending.sort_by_key(|view| std::cmp::Reverse(view.length));
            let work = pending
                .iter()
                .map(|view| view.length)
                .sum::<usize>()
                .saturating_mul(ENCODING_COST);
            source
                .threads
                .for_each(work, pending.into_iter(), |joined, view| {
                    view.compress(joined)
                })?;
        }
        Ok(Self {
            fates,
            new,
            storage,
        })
    }
}

/// The views that an accessor's JSON names for its elements and its sparse lists.
fn views_of(json: &document::Accessor) -> impl Iterator<Item = usize> {
    let lists = json
        .sparse
        .iter()
        .flat_map(|sparse| [&sparse.indices, &sparse.values]);
    let lists = lists.flatten().map(|list| list.buffer_view);
    lists
        .chain([json.buffer_view])
        .filter_map(|view| view.position())
}

/// Decides the fate of each view of the input, and whether each accessor stays where it is.
///
/// A view is kept if it has the form that is wanted, and holds little but accessors that stay the
/// same. Its bytes then stream through, and converting a second time changes nothing.
fn decide(
    source: &Source<'_>,
    accessors: &[Accessor<'_>],
    extensions: &Extensions,
    compresses: bool,
) -> Result<(Vec<Fate>, Vec<bool>)> {
    #[derive(Clone, Copy, Default)]
    struct Use {
        is_geometry: bool,
        is_changed: bool,
        bytes: u64,
    }
    let (views, items) = (&source.document.buffer_views, &source.document.accessors);
    let named = |accessor: &Accessor<'_>| {
        let json = accessor.origin.and_then(|origin| items.get(origin));
        json.into_iter()
            .flat_map(|json| views_of(json.lenient()))
            .filter(|&view| view < views.len())
    };
    let can_stay = |accessor: &Accessor<'_>| {
        accessor.layout().is_some_and(|layout| {
            let count = accessor
                .origin
                .and_then(|origin| items[origin].lenient().count.position());
            !is_draco(layout) && count == Some(layout.count()) && layout.count() > 0
        })
    };

    let mut uses = vec![Use::default(); views.len()];
    let mut is_attribute = vec![false; items.len()];
    for accessor in accessors {
        // An accessor that is two kinds of attribute becomes two, whose view needs a stride.
        let is_repeat = matches!(accessor.usage, Usage::Attribute(_) | Usage::Offsets(_))
            && accessor
                .origin
                .is_some_and(|origin| std::mem::replace(&mut is_attribute[origin], true));
        let (stays, layout) = (can_stay(accessor) && !is_repeat, accessor.layout());
        for view in named(accessor) {
            uses[view].is_geometry |= accessor.usage != Usage::Extension;
            uses[view].is_changed |= !stays;
            // A sparse list is taken to be as long as its accessor, and padding as used.
            let size = layout.map_or(0, |it| {
                (it.count() as u64).saturating_mul(vertex_stride(it.format()) as u64)
            });
            let size = match layout
                .and_then(|it| Some((it.count(), it.base().filter(|_| it.sparse().is_none())?)))
            {
                Some((count, run)) => size.min(count as u64 * run.stride as u64),
                None => size,
            };
            uses[view].bytes = uses[view].bytes.saturating_add(size.saturating_add(4));
        }
    }
    let primitives = source
        .document
        .meshes
        .iter()
        .flat_map(|mesh| &mesh.lenient().primitives);
    for view in primitives.filter_map(|it| it.lenient().draco()?.buffer_view.position()) {
        if let Some(used) = uses.get_mut(view) {
            (used.is_geometry, used.is_changed) = (true, true);
        }
    }

    let wanted = |(view, used): (&document::Item<document::BufferView>, &Use)| {
        let is_full = view
            .lenient()
            .byte_length
            .get()
            .is_some_and(|length| length <= used.bytes);
        match (view.lenient().meshopt(), compresses && used.is_geometry) {
            _ if extensions.pins_indices && !used.is_geometry => Fate::Copied,
            _ if used.is_changed || !is_full => Fate::Dropped,
            (None, false) => Fate::Copied,
            (Some((EXT_MESHOPT, _)), true) => Fate::Compressed,
            _ => Fate::Dropped,
        }
    };
    let mut wanted = Vec::from_iter(views.iter().zip(&uses).map(wanted));
    let stays = |it: &Accessor<'_>, wanted: &[Fate]| {
        can_stay(it) && named(it).all(|view| wanted[view] != Fate::Dropped)
    };
    // A sparse accessor that leaves one of its views leaves the others with bytes that nothing uses.
    let is_sparse =
        |it: &&Accessor<'_>| it.layout().is_some_and(|layout| layout.sparse().is_some());
    let sparse = Vec::from_iter(accessors.iter().filter(is_sparse));
    for accessor in sparse.iter().chain(sparse.iter().rev()) {
        if !stays(accessor, &wanted) {
            named(accessor)
                .filter(|&view| uses[view].is_geometry)
                .for_each(|view| wanted[view] = Fate::Dropped);
        }
    }
    let stays = Vec::from_iter(accessors.iter().map(|it| stays(it, &wanted)));

    let mut fates = vec![Fate::Dropped; views.len()];
    let unused =
        (0..views.len()).filter(|&view| extensions.pins_indices && !uses[view].is_geometry);
    let staying = accessors.iter().zip(&stays).filter(|(_, stays)| **stays);
    for view in unused.chain(staying.flat_map(|(accessor, _)| named(accessor))) {
        fates[view] = wanted[view];
    }
    for &view in extensions.views.range(..views.len()) {
        if fates[view] == Fate::Dropped {
            fates[view] = Fate::Copied;
        }
    }
    Ok((fates, stays))
}

impl<'s> Accessor<'s> {
    fn layout(&self) -> Option<&Layout> {
        match &self.content {
            Content::Same(layout) => Some(layout),
            Content::New(_) => None,
        }
    }

    fn prepare(self, source: &'s Source<'_>, window: &mut Window) -> Result<Prepared<'s>> {
        let json = self
            .origin
            .map(|origin| source.document.accessors[origin].lenient());
        let array = match self.content {
            Content::New(array) => array,
            Content::Same(layout) => {
                let format = layout.format();
                let is_vertex = match self.usage {
                    Usage::Attribute(_) | Usage::Offsets(_) => true,
                    Usage::Extension => layout.base().is_some_and(|run| run.stride > format.size()),
                    _ => false,
                };
                let stride = if is_vertex {
                    vertex_stride(format)
                } else {
                    format.size()
                };
                Array::read(source, window, &layout, format, stride)?
            }
        };
        let is_position = matches!(
            self.usage,
            Usage::Attribute(Kind::Position) | Usage::Offsets(Kind::Position)
        );
        let has_bounds =
            is_position || json.is_some_and(|json| json.min.is_present() || json.max.is_present());
        let (format, count) = (array.format, array.count);
        let bounds = has_bounds.then(|| array.bounds()).flatten();

        // Few readers expect sparse data anywhere but in morph targets, and where the file had it.
        let was_sparse = json.is_some_and(|json| json.sparse.is_some());
        let is_index = matches!(self.usage, Usage::Triangles | Usage::Indices);
        let may_be_sparse =
            count == 0 || matches!(self.usage, Usage::Offsets(_)) || (was_sparse && !is_index);
        let (dense, sparse) = match may_be_sparse.then(|| array.nonzero(count / 4)).flatten() {
            None => (Some(array), None),
            Some(positions) if positions.is_empty() => (None, None),
            Some(positions) => {
                let values = array.gather(&positions, format.size())?;
                let index_type = if count <= 1 << 16 {
                    ComponentType::U16
                } else {
                    ComponentType::U32
                };
                (
                    None,
                    Some([Array::of_indices(positions, index_type)?, values]),
                )
            }
        };
        Ok(Prepared {
            format,
            count,
            bounds,
            dense,
            sparse,
        })
    }
}

/// Puts arrays that are alike in the same views.
#[derive(Default)]
struct Packer<'s> {
    compresses: bool,
    views: Vec<View<'s>>,
    /// The view that the next array of each kind goes in.
    open: BTreeMap<(Usage, usize, Filter), usize>,
    /// By the hash of a sample of its bytes, an array's location and its position in that view.
    known: HashMap<u64, (Location, usize)>,
    hasher: RandomState,
}

impl<'s> Packer<'s> {
    fn add(
        &mut self,
        usage: Usage,
        Prepared {
            format,
            count,
            bounds,
            dense,
            sparse,
        }: Prepared<'s>,
    ) -> NewStorage {
        let list_usage = if usage == Usage::Extension {
            usage
        } else {
            Usage::Other
        };
        let sparse = sparse.map(|[indices, values]| Sparse {
            count: indices.count,
            index_type: indices.format.component,
            indices: self.place(list_usage, indices),
            values: self.place(list_usage, values),
        });
        NewStorage {
            format,
            count,
            bounds,
            dense: dense.map(|array| self.place(usage, array)),
            sparse,
        }
    }

    fn place(&mut self, usage: Usage, array: Array<'s>) -> Location {
        const SAMPLE: usize = 64;
        let (kind, bytes) = ((usage, array.stride, array.filter), array.bytes());
        let ends = (
            &bytes[..bytes.len().min(SAMPLE)],
            &bytes[bytes.len().saturating_sub(SAMPLE)..],
        );
        let hash = self
            .compresses
            .then(|| self.hasher.hash_one((kind, bytes.len(), ends)));
        if let Some(&(location, position)) = hash.and_then(|hash| self.known.get(&hash))
            && (
                self.views[location.view].usage,
                &self.views[location.view].arrays[position],
            ) == (usage, &array)
        {
            return location;
        }

        let has_room = |&view: &usize| {
            usage != Usage::Extension
                && (!self.compresses || self.views[view].length + bytes.len() <= VIEW_SIZE)
        };
        let number = self
            .open
            .get(&kind)
            .copied()
            .filter(has_room)
            .unwrap_or(self.views.len());
        if number == self.views.len() {
            let is_vertex = matches!(usage, Usage::Attribute(_) | Usage::Offsets(_))
                || array.stride > array.format.size();
            let stride = is_vertex.then_some(array.stride);
            self.views.push(View {
                usage,
                stride,
                length: 0,
                arrays: Vec::new(),
                stream: None,
            });
            self.open.insert(kind, number);
        }
        let view = &mut self.views[number];
        let location = Location {
            view: number,
            offset: view.length,
        };
        self.known
            .extend(hash.map(|hash| (hash, (location, view.arrays.len()))));
        view.length += view.bytes_of(&array).len();
        view.arrays.push(array);
        location
    }
}

impl View<'_> {
    /// The bytes that one of its arrays takes. All but indices are padded to whole words.
    pub fn bytes_of<'a>(&self, array: &'a Array<'_>) -> &'a [u8] {
        match self.usage {
            Usage::Triangles | Usage::Indices => array.bytes(),
            _ => array.items(),
        }
    }

    fn compress(&mut self, joined: &mut Vec<u32>) -> Result<()> {
        let arrays = std::mem::take(&mut self.arrays);
        let (stride, filter) = (arrays[0].stride, arrays[0].filter);
        let (mode, stride) = match self.usage {
            Usage::Triangles => (Mode::Triangles, stride),
            Usage::Indices => (Mode::Indices, stride),
            _ if stride.is_multiple_of(4) => (Mode::Attributes, stride),
            _ => (Mode::Attributes, 4),
        };
        let bytes = match &arrays[..] {
            [array] => self.bytes_of(array),
            _ => {
                let joined =
                    bytemuck::cast_slice_mut(memory::scratch(joined, self.length.div_ceil(4))?);
                let mut rest: &mut [u8] = joined;
                for bytes in arrays.iter().map(|array| self.bytes_of(array)) {
                    rest.split_off_mut(..bytes.len())
                        .unwrap_or_default()
                        .copy_from_slice(bytes);
                }
                &joined[..self.length]
            }
        };
        self.stream = Some(Stream {
            mode,
            filter,
            stride,
            bytes: mode.encode(bytes, stride)?,
        });
        Ok(())
    }
}
