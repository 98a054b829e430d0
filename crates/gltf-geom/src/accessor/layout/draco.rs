//! Accessors whose elements a Draco stream supplies.

use std::sync::Arc;

use super::{Layout, Run};
use crate::codec::draco::List;
use crate::document::{self, Draco, Int};
use crate::element::{ComponentType, ElementType, Format};
use crate::error::{Error, ErrorKind, Result};
use crate::source::{Place, Source};

/// What a primitive's Draco stream is asked for.
#[derive(Debug, Clone, Copy)]
pub(crate) enum DracoList<'a> {
    Faces,
    Attribute(&'a str),
}

impl Layout {
    /// The layout of an accessor that is named by its index alone.
    pub fn of(source: &Source<'_>, index: usize) -> Result<Self> {
        let Some((m, p)) = source.draco_feeding(index) else {
            return Self::plain(source, index);
        };
        let primitive = source.document.meshes[m].lenient().primitives[p].get()?;
        let Some(draco) = primitive.draco() else {
            return Self::plain(source, index);
        };
        let is_it = |accessor: Int| accessor.position() == Some(index);
        let is_mapped = |name| draco.attributes.get(name).is_some();
        let name = primitive
            .attributes
            .iter()
            .find(|&(name, accessor)| is_it(accessor) && is_mapped(name));
        let list = name.map_or(DracoList::Faces, |(name, _)| DracoList::Attribute(name));
        let layout = Self::in_draco(source, draco, list, Some(index));
        match layout.map_err(|error| error.at(format_args!("/meshes/{m}/primitives/{p}")))? {
            Some(layout) => Ok(layout),
            None => Self::plain(source, index),
        }
    }

    /// The layout of a primitive's attribute or indices, which its Draco stream may supply.
    #[inline]
    pub fn in_primitive(
        source: &Source<'_>,
        primitive: &document::Primitive,
        list: DracoList<'_>,
        accessor: Option<usize>,
    ) -> Result<Option<Self>> {
        if let Some(draco) = primitive.draco()
            && let Some(layout) = Self::in_draco(source, draco, list, accessor)?
        {
            return Ok(Some(layout));
        }
        accessor
            .map(|index| Self::outside_draco(source, index))
            .transpose()
    }

    /// The layout of an accessor that its own primitive's Draco stream, if any, does not supply.
    /// Without a view, it may be one that another primitive's does.
    #[inline]
    pub fn outside_draco(source: &Source<'_>, index: usize) -> Result<Self> {
        match source.document.accessors[index]
            .lenient()
            .buffer_view
            .is_present()
        {
            true => Self::plain(source, index),
            false => Self::of(source, index),
        }
    }

    /// The decoder's own memory, if it holds exactly these elements as `component` of four bytes.
    pub fn draco_words(
        &self,
        source: &Source<'_>,
        component: ComponentType,
    ) -> Result<Option<Arc<Vec<u32>>>> {
        let Some(Place::Draco { view, list }) = self.base.map(|run| run.place) else {
            return Ok(None);
        };
        let list = source.draco_list(view as usize, list as usize)?;
        let is_exact = cfg!(target_endian = "little")
            && self.sparse.is_none()
            && (self.count, self.format.components()) == (list.count, list.components)
            && list.component == component;
        Ok(list.words().filter(|_| is_exact).cloned())
    }

    /// `None` if the stream does not supply this list, or cannot be decoded and has a fallback.
    fn in_draco(
        source: &Source<'_>,
        draco: &Draco,
        wanted: DracoList<'_>,
        accessor: Option<usize>,
    ) -> Result<Option<Self>> {
        source.require_readable()?;
        let json = accessor.map(|index| source.document.accessors[index].get());
        let json = json.transpose()?;
        let no_such_id = |found: String, name| {
            Error::from(ErrorKind::DracoAttribute { found })
                .inside(name)
                .inside("attributes")
                .inside(document::DRACO)
                .inside("extensions")
        };
        let id = match wanted {
            DracoList::Faces => None,
            DracoList::Attribute(name) => match draco.attributes.get(name) {
                Some(id) => Some(
                    id.get()
                        .ok_or_else(|| no_such_id("not an id".into(), name))?,
                ),
                None => return Ok(None),
            },
        };
        if !cfg!(feature = "draco") && json.is_none_or(|json| json.buffer_view.is_present()) {
            return Ok(None);
        }

        let view = source.draco_view(draco)?;
        let lists = source.draco(view)?;
        let found = lists
            .iter()
            .enumerate()
            .find(|(_, list)| list.id.map(u64::from) == id);
        let (number, list) = match (found, wanted) {
            (Some(found), _) => found,
            // A point cloud has no faces, and may have indices of the ordinary kind.
            (None, DracoList::Faces) if json.is_none_or(|json| json.buffer_view.is_present()) => {
                return Ok(None);
            }
            (None, DracoList::Faces) => {
                return Err(Error::corrupt(
                    "Draco",
                    "the stream is a point cloud, with no indices",
                )
                .inside("indices"));
            }
            (None, DracoList::Attribute(name)) => {
                return Err(no_such_id(id.unwrap_or(0).to_string(), name));
            }
        };

        let resolve = || {
            let format = match json.filter(|_| id.is_some()) {
                Some(json) => draco_format(json.format()?, list)?,
                None => Format::new(ElementType::Scalar, list.component),
            };
            // The decoder's count wins over the accessor's.
            let mut layout = Self::zeros(accessor, format, list.count);
            let place = Place::Draco {
                view: view as u32,
                list: number as u32,
            };
            layout.base = Some(Run {
                place,
                offset: 0,
                stride: format.size(),
            });
            match json {
                Some(json) => layout.with_sparse(source, Source::view, json),
                None => Ok(layout),
            }
        };
        resolve()
            .map(Some)
            .map_err(|error| error.at(format_args!("/accessors/{}", accessor.unwrap_or(0))))
    }
}

/// The format of a decoded Draco attribute. The accessor decides whether it is normalized.
fn draco_format(declared: Format, list: &List) -> Result<Format> {
    let element = match declared.components() == list.components {
        true => Some(declared.element),
        false => ElementType::vector(list.components),
    };
    let normalized = match declared.component {
        ComponentType::F32 => list.normalized,
        _ => declared.normalized,
    };
    let format =
        element.map(|element| Format::new(element, list.component).with_normalized(normalized));
    // With two integer types, nothing says which divisor was meant.
    let is_plain = |format: &Format| {
        format.size() == list.components * list.component.size()
            && !(format.normalized && declared.normalized && format.component != declared.component)
    };
    format.filter(is_plain).ok_or_else(|| {
        let stream = format!("{} x {}", list.components, list.component);
        ErrorKind::DracoMismatch { declared, stream }.into()
    })
}
