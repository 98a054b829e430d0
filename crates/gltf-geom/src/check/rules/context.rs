//! What the rules share: the document, references between its objects, and the use of each.

use std::collections::HashSet;
use std::{fmt, mem};

use super::lenient::Lenient;
use crate::check::log::{Log, say};
use crate::check::pointer::At;
use crate::document::{Animation, Document, Int, Material, Mesh, Node, Scene, Skin};
use crate::element::Format;
use crate::error::Result;
use crate::source::Source;

/// A top-level array that references lead into.
#[derive(Clone, Copy)]
pub(super) enum Collection {
    Accessors,
    Buffers,
    Views,
    Cameras,
    Materials,
    Meshes,
    Nodes,
    Skins,
}

const COLLECTIONS: [&str; 8] = [
    "accessors",
    "buffers",
    "bufferViews",
    "cameras",
    "materials",
    "meshes",
    "nodes",
    "skins",
];

/// What an accessor or a view holds. Each may hold one kind only (§3.6.1.1).
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Vertices,
    Indices,
    Matrices,
    Times,
    Keys,
    Image,
    /// Of a view: any of the data that never goes to a GPU as it is.
    Plain,
}

impl fmt::Display for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Vertices => "vertex attributes",
            Self::Indices => "indices",
            Self::Matrices => "inverse bind matrices",
            Self::Times => "key times",
            Self::Keys => "key values",
            Self::Image => "an image",
            Self::Plain => "animation or sparse data",
        })
    }
}

/// What the rules have found out that the check of the data needs.
#[derive(Default)]
pub(in crate::check) struct Survey {
    pub demands: Vec<Demand>,
    pub skinned: Vec<Skinned>,
    /// For each view, whether its bytes are there. If not, that has been reported.
    pub is_view_sound: Vec<bool>,
    /// For each view, whether the range that it names itself is there, compressed or not.
    pub is_range_sound: Vec<bool>,
    pub is_accessor_used: Vec<bool>,
}

/// A use of an accessor that asks something of its values.
#[derive(Clone, Copy)]
pub(in crate::check) struct Demand {
    /// `None` for the faces of a Draco stream that no accessor describes.
    pub accessor: Option<usize>,
    pub purpose: Purpose,
    /// The mesh and primitive, animation and sampler or channel, skin, or node.
    pub user: (usize, usize),
}

#[derive(Clone, Copy)]
pub(in crate::check) enum Purpose {
    Normals,
    Tangents,
    Colors,
    Indices {
        vertices: Option<u64>,
        is_triangles: bool,
        may_restart: bool,
    },
    Times,
    Rotations {
        is_spline: bool,
    },
    Matrices,
    InstanceRotations,
}

/// A mesh that is skinned, and the smallest of the skins that it is given.
pub(in crate::check) struct Skinned {
    pub mesh: usize,
    pub skin: usize,
    pub joints: usize,
}

/// What the rules know of an accessor.
#[derive(Clone, Copy, Default)]
pub(super) struct AccessorNotes {
    pub index: usize,
    pub format: Option<Format>,
    pub count: Option<u64>,
    pub view: Option<usize>,
    pub has_bounds: bool,
    /// What it is used for. In a copy that [`Context::use_accessor`] returns: before that use.
    pub content: Option<Content>,
}

impl AccessorNotes {
    /// The format as written, for a message.
    pub fn describe(&self) -> String {
        let known = self.format.map(|format| format.to_string());
        format!(
            "accessor {} is {}",
            self.index,
            known.as_deref().unwrap_or("of an unknown type")
        )
    }
}

/// What the rules know of a view.
#[derive(Clone, Copy, Default)]
pub(super) struct ViewNotes {
    pub stride: Option<u64>,
    pub content: Option<Content>,
    pub has_attribute: bool,
}

pub(super) struct Context<'c> {
    pub log: &'c mut Log,
    pub source: &'c Source<'c>,
    pub document: &'c Document,
    pub meshes: Lenient<'c, Mesh>,
    pub nodes: Lenient<'c, Node>,
    pub scenes: Lenient<'c, Scene>,
    pub skins: Lenient<'c, Skin>,
    pub animations: Lenient<'c, Animation>,
    /// `None` if they cannot be read, which need not keep the geometry from being checked.
    pub materials: Option<Lenient<'c, Material>>,
    pub declared: HashSet<&'c str>,
    pub required: HashSet<&'c str>,
    /// The codecs that some data has no fallback for.
    pub indispensable: HashSet<&'static str>,
    pub accessors: Vec<AccessorNotes>,
    pub views: Vec<ViewNotes>,
    pub survey: Survey,
    is_used: [Vec<bool>; COLLECTIONS.len()],
}

impl<'c> Context<'c> {
    pub fn new(log: &'c mut Log, source: &'c Source<'c>) -> Result<Self> {
        let document = &source.document;
        let meshes = Lenient::new(log, &document.meshes);
        let nodes = Lenient::new(log, source.nodes()?);
        let skins = Lenient::new(log, source.skins()?);
        let scenes = Lenient::new(log, source.scenes()?);
        let animations = Lenient::new(log, source.animations()?);
        let materials = source.materials().map_err(|error| log.refusal(error)).ok();
        let materials = materials.map(|materials| Lenient::new(log, materials));
        let lengths = [
            document.accessors.len(),
            document.buffers.len(),
            document.buffer_views.len(),
            document.cameras.count(source.json()),
            materials.map_or(0, Lenient::len),
            document.meshes.len(),
            nodes.len(),
            skins.len(),
        ];
        let set = |names: &'c [Box<str>]| names.iter().map(|name| &**name).collect();
        Ok(Self {
            log,
            source,
            document,
            meshes,
            nodes,
            scenes,
            skins,
            animations,
            materials,
            declared: set(&document.extensions_used),
            required: set(&document.extensions_required),
            indispensable: HashSet::new(),
            accessors: crate::memory::with_capacity(document.accessors.len())?,
            views: crate::memory::with_capacity(document.buffer_views.len())?,
            survey: Survey::default(),
            is_used: lengths.map(|length| vec![false; length]),
        })
    }

    /// The position that a reference leads to in an array of this length, if it leads anywhere.
    pub fn resolve(
        &mut self,
        reference: Int,
        name: &str,
        length: usize,
        at: &At<'_>,
    ) -> Option<usize> {
        let index = reference.get()?;
        if index >= length as u64 {
            self.log.unresolved(at, index, name, length);
            return None;
        }
        Some(index as usize)
    }

    /// Like [`Self::resolve`], and notes that the object is used.
    pub fn follow(&mut self, reference: Int, into: Collection, at: &At<'_>) -> Option<usize> {
        let length = self.is_used[into as usize].len();
        let index = self.resolve(reference, COLLECTIONS[into as usize], length, at)?;
        self.is_used[into as usize][index] = true;
        Some(index)
    }

    /// Follows a reference to an accessor, which with its view may hold nothing but `content`.
    pub fn use_accessor(
        &mut self,
        reference: Int,
        content: Content,
        at: &At<'_>,
    ) -> Option<AccessorNotes> {
        let index = self.follow(reference, Collection::Accessors, at)?;
        let notes = self.accessors[index];
        let earlier = *self.accessors[index].content.get_or_insert(content);
        if earlier != content {
            say!(
                self.log,
                ACCESSOR_USAGE_OVERRIDE,
                at,
                "uses accessor {index} for {content}, but it already holds {earlier}"
            );
        }
        if let Some(view) = notes.view {
            let is_animation = matches!(content, Content::Times | Content::Keys);
            self.use_view(
                view,
                if is_animation {
                    Content::Plain
                } else {
                    content
                },
                at,
            );
        }
        Some(notes)
    }

    pub fn use_view(&mut self, view: usize, content: Content, at: &At<'_>) {
        let earlier = self.views[view].content;
        self.views[view].content.get_or_insert(content);
        match (earlier, content) {
            (None, Content::Vertices | Content::Indices) => {
                let target = if content == Content::Vertices {
                    34962
                } else {
                    34963
                };
                say!(
                    self.log,
                    BUFFER_VIEW_TARGET_MISSING,
                    at,
                    "view {view} holds {content}, and could say so with a `target` of {target}"
                );
            }
            (Some(earlier), _) if earlier != content => {
                say!(
                    self.log,
                    BUFFER_VIEW_TARGET_OVERRIDE,
                    at,
                    "uses view {view} for {content}, but its `target` or an earlier use says {earlier}; give each kind a view of its own"
                );
            }
            _ => {}
        }
    }

    /// The stride of an accessor's view.
    pub fn stride(&self, accessor: &AccessorNotes) -> Option<u64> {
        self.views[accessor.view?].stride
    }

    /// Asks for an accessor's values to be checked.
    pub fn demand(&mut self, accessor: &AccessorNotes, purpose: Purpose, user: (usize, usize)) {
        let accessor = Some(accessor.index);
        self.survey.demands.push(Demand {
            accessor,
            purpose,
            user,
        });
    }

    /// Reports the objects that nothing has referred to.
    pub fn finish(&mut self) -> Survey {
        for (collection, is_used) in COLLECTIONS.into_iter().zip(&self.is_used) {
            self.log.unused(&At::Root.key(collection), is_used);
        }
        self.survey.is_accessor_used = mem::take(&mut self.is_used[Collection::Accessors as usize]);
        mem::take(&mut self.survey)
    }
}
