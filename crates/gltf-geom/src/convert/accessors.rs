//! The accessors of the output, and every place in the document that names one.

use std::collections::{BTreeMap, HashMap};

use super::array::Array;
use super::extensions::INSTANCING;
use super::vertex_set::Kind;
use crate::accessor::Layout;
use crate::document::Int;
use crate::error::{ErrorKind, Result};
use crate::memory;
use crate::source::Source;

/// What an accessor is for, which decides the view that it goes in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Usage {
    Attribute(Kind),
    Offsets(Kind),
    /// A list of triangles, each of which may start at any of its corners.
    Triangles,
    Indices,
    /// Keys, matrices, instances and sparse lists.
    Other,
    /// Nothing that we know uses it, but an extension may.
    Extension,
}

#[derive(Debug)]
pub(super) enum Content<'s> {
    /// The input's elements, in their format and their order.
    Same(Layout),
    New(Array<'s>),
}

pub(super) struct Accessor<'s> {
    /// The input's accessor that this one takes its name and `extras` from.
    pub origin: Option<usize>,
    pub usage: Usage,
    pub content: Content<'s>,
}

/// A position in [`Accessors::list`].
pub(super) type Id = usize;

#[derive(Default)]
pub(super) struct Accessors<'s> {
    pub list: Vec<Accessor<'s>>,
    same: HashMap<(Layout, Usage), Id>,
}

/// The accessors of one primitive.
#[derive(Clone, Default)]
pub(super) struct PrimitiveIds {
    /// Its own attributes, and then those of each target, in the file's order.
    pub attributes: Vec<Id>,
    pub indices: Option<Id>,
    /// The mode, if the file gives one. Decoding Draco makes a strip a list.
    pub mode: Option<u32>,
}

/// What each reference to an accessor becomes.
#[derive(Default)]
pub(super) struct References<'s> {
    /// By mesh.
    pub primitives: Vec<Vec<PrimitiveIds>>,
    /// The inverse bind matrices of each skin.
    pub skins: Vec<Option<Id>>,
    /// By animation, the input and the output of each sampler.
    pub samplers: Vec<Vec<[Id; 2]>>,
    /// By node.
    pub instances: BTreeMap<usize, Vec<(&'s str, Id)>>,
}

impl<'s> Accessors<'s> {
    pub fn add(&mut self, origin: Option<usize>, usage: Usage, content: Content<'s>) -> Result<Id> {
        let mut id = self.list.len();
        if let Content::Same(layout) = &content {
            id = *self.same.entry((layout.clone(), usage)).or_insert(id);
        }
        if id == self.list.len() {
            memory::push(
                &mut self.list,
                Accessor {
                    origin,
                    usage,
                    content,
                },
            )?;
        }
        Ok(id)
    }

    fn add_same(&mut self, source: &Source<'_>, reference: Int, usage: Usage) -> Result<Id> {
        let index = reference.reference("accessors", source.document.accessors.len())?;
        self.add(
            Some(index),
            usage,
            Content::Same(Layout::of(source, index)?),
        )
    }

    /// Adds the inverse bind matrices, of which some are `new`.
    pub fn add_skins(
        &mut self,
        source: &Source<'_>,
        mut new: BTreeMap<usize, Array<'s>>,
    ) -> Result<Vec<Option<Id>>> {
        const KEY: &str = "inverseBindMatrices";
        let mut ids = Vec::new();
        for (index, skin) in source.skins()?.iter().enumerate() {
            let old = skin.needing(&[KEY])?.inverse_bind_matrices;
            let id = match new.remove(&index) {
                Some(array) => Some(self.add(old.position(), Usage::Other, Content::New(array))),
                None => old
                    .is_present()
                    .then(|| self.add_same(source, old, Usage::Other)),
            };
            ids.push(
                id.transpose()
                    .map_err(|error| error.at(format_args!("/skins/{index}/{KEY}")))?,
            );
        }
        Ok(ids)
    }

    pub fn add_animations(&mut self, source: &Source<'_>) -> Result<Vec<Vec<[Id; 2]>>> {
        let mut all = Vec::new();
        for (index, animation) in source.animations()?.iter().enumerate() {
            let mut ids = Vec::new();
            for (number, sampler) in animation
                .needing(&["samplers"])?
                .samplers
                .iter()
                .enumerate()
            {
                let mut add = |property, reference: Int| {
                    let id = match reference.is_present() {
                        true => self
                            .add_same(source, reference, Usage::Other)
                            .map_err(|error| error.inside(property)),
                        false => Err(ErrorKind::Missing { property }.into()),
                    };
                    id.map_err(|error| {
                        error.at(format_args!("/animations/{index}/samplers/{number}"))
                    })
                };
                ids.push([add("input", sampler.input)?, add("output", sampler.output)?]);
            }
            all.push(ids);
        }
        Ok(all)
    }

    /// Adds the attributes of instances, of which some nodes have `new` translations and scales.
    pub fn add_instances(
        &mut self,
        source: &'s Source<'_>,
        mut new: BTreeMap<usize, [Array<'s>; 2]>,
    ) -> Result<BTreeMap<usize, Vec<(&'s str, Id)>>> {
        const REPLACED: [&str; 2] = ["TRANSLATION", "SCALE"];
        let mut all = BTreeMap::new();
        for (index, node) in source.nodes()?.iter().enumerate() {
            let Some(attributes) = node.needing(&["extensions"])?.instancing() else {
                continue;
            };
            let (new, mut ids) = (new.remove(&index), Vec::new());
            for (name, reference) in attributes
                .iter()
                .filter(|(name, _)| new.is_none() || !REPLACED.contains(name))
            {
                let id = self.add_same(source, reference, Usage::Other);
                let place = format_args!("/nodes/{index}/extensions/{INSTANCING}/attributes");
                ids.push((name, id.map_err(|error| error.inside(name).at(place))?));
            }
            for (name, array) in REPLACED.into_iter().zip(new.into_iter().flatten()) {
                let origin = attributes.get(name).and_then(Int::position);
                ids.push((name, self.add(origin, Usage::Other, Content::New(array))?));
            }
            all.insert(index, ids);
        }
        Ok(all)
    }

    /// Adds every accessor of the input that nothing has used yet.
    pub fn add_unused(&mut self, source: &Source<'_>) -> Result<()> {
        let mut is_used = vec![false; source.document.accessors.len()];
        self.list
            .iter()
            .filter_map(|it| it.origin)
            .for_each(|origin| is_used[origin] = true);
        for index in (0..is_used.len()).filter(|&index| !is_used[index]) {
            self.add(
                Some(index),
                Usage::Extension,
                Content::Same(Layout::of(source, index)?),
            )?;
        }
        Ok(())
    }

    /// The accessors in the order of the output: the first to come from each of the input's, in
    /// the order of those, and then the rest. If none of the input's is lost, none moves.
    pub fn order(&self, source: &Source<'_>) -> Vec<Id> {
        let (mut firsts, mut rest) = (vec![None; source.document.accessors.len()], Vec::new());
        for (id, accessor) in self.list.iter().enumerate() {
            match accessor.origin.map(|origin| &mut firsts[origin]) {
                Some(first @ None) => *first = Some(id),
                _ => rest.push(id),
            }
        }
        firsts.into_iter().flatten().chain(rest).collect()
    }
}
