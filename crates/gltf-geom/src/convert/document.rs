//! The output's JSON: the input's own text, with what names or describes geometry replaced.

use std::collections::BTreeMap;

use super::accessors::{Id, PrimitiveIds, References, Usage};
use super::array::Filter;
use super::body::{Body, Origin, Part};
use super::extensions::{INSTANCING, QUANTIZATION};
use super::images::Found;
use super::quantize::Grid;
use super::splice::Writer;
use super::views::{Location, NewStorage, Storage, View};
use crate::document::{self, Attributes, DRACO, EXT_MESHOPT, Item, Json, KHR_MESHOPT};
use crate::element::ComponentType;
use crate::error::Result;
use crate::source::Source;

const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

/// What a conversion changes in the JSON, whichever container it goes in.
pub(super) struct Edits<'s> {
    pub references: References<'s>,
    /// The accessors in the order of the output, each with the input's that it comes from.
    pub accessors: Vec<(Id, Option<usize>)>,
    /// The index of each accessor, by its id.
    pub indices: Vec<usize>,
    /// The nodes whose mesh moves to a new child.
    pub children: BTreeMap<usize, Grid>,
    pub needs_quantization: bool,
    pub drops_quantization: bool,
}

/// The URIs of the files beside a `.gltf`.
pub(super) struct Uris {
    pub buffer: String,
    /// By image.
    pub images: Vec<Option<String>>,
}

pub(super) struct Document<'a> {
    pub source: &'a Source<'a>,
    pub edits: &'a Edits<'a>,
    pub storage: &'a [Storage],
    pub images: &'a [Option<Found<'a>>],
    pub body: &'a Body<'a>,
    /// `None` for a GLB.
    pub uris: Option<&'a Uris>,
}

impl Document<'_> {
    pub fn text(&self) -> Result<Vec<u8>> {
        const KEYS: [&str; 10] = [
            "extensionsUsed",
            "extensionsRequired",
            "nodes",
            "meshes",
            "skins",
            "animations",
            "images",
            "accessors",
            "bufferViews",
            "buffers",
        ];
        let (source, references, text) = (self.source, &self.edits.references, self.source.json());
        let (nodes, skins, animations, images) = (
            source.nodes()?,
            source.skins()?,
            source.animations()?,
            source.images()?,
        );
        let (mut out, mut outcome) = (Writer::default(), Ok(()));
        out.edit(Some(Json::root(text)), KEYS, |out, key| {
            out.unless_empty(key, |out| match key {
                "extensionsUsed" => self.extension_names(out, &source.document.extensions_used),
                "extensionsRequired" => {
                    self.extension_names(out, &source.document.extensions_required)
                }
                "nodes" => self.nodes(out, nodes),
                "meshes" => {
                    let meshes = source.document.meshes.iter().zip(&references.primitives);
                    out.array(meshes, |out, (mesh, ids)| self.mesh(out, mesh, ids));
                }
                "skins" => out.array(skins.iter().zip(&references.skins), |out, (skin, &id)| {
                    out.edit(
                        Some(skin.json(text)),
                        ["inverseBindMatrices"],
                        |out, key| self.reference(out, key, id),
                    );
                }),
                "animations" => {
                    let animations = animations.iter().zip(&references.samplers);
                    out.array(animations, |out, (animation, ids)| {
                        self.animation(out, animation.json(text), ids)
                    });
                }
                "images" => out.array(images.iter().enumerate(), |out, (index, image)| {
                    self.image(out, index, image)
                }),
                "accessors" => {
                    let write =
                        |out: &mut Writer, &(id, origin): &_| self.accessor(out, id, origin);
                    outcome = out.long_array(source.threads, &self.edits.accessors, write);
                }
                "bufferViews" => out.array(&self.body.parts, |out, part| self.view(out, part)),
                _ => self.buffers(out),
            });
        });
        outcome.map(|()| out.0)
    }

    fn reference(&self, out: &mut Writer, key: &str, id: Option<Id>) {
        if let Some(id) = id {
            out.key(key).integer(self.edits.indices[id]);
        }
    }

    fn extension_names(&self, out: &mut Writer, names: &[Box<str>]) {
        let (edits, is_compressed) = (self.edits, self.body.fallback_length > 0);
        let is_dropped = |name: &str| match name {
            "" | DRACO | KHR_MESHOPT => true,
            EXT_MESHOPT => !is_compressed,
            QUANTIZATION => edits.drops_quantization,
            _ => false,
        };
        let mut names = Vec::from_iter(
            names
                .iter()
                .map(|name| &**name)
                .filter(|name| !is_dropped(name)),
        );
        for (name, is_needed) in [
            (QUANTIZATION, edits.needs_quantization),
            (EXT_MESHOPT, is_compressed),
        ] {
            if is_needed && !names.contains(&name) {
                names.push(name);
            }
        }
        out.array(names, |out, name| out.string(name));
    }

    fn nodes(&self, out: &mut Writer, nodes: &[Item<document::Node>]) {
        let (children, mut next_child) = (&self.edits.children, nodes.len());
        let old = (0..nodes.len()).map(|index| (index, None));
        let new = children.iter().map(|(&parent, grid)| (parent, Some(grid)));
        out.array(old.chain(new), |out, (index, grid)| {
            let (node, json) = (
                nodes[index].lenient(),
                nodes[index].json(self.source.json()),
            );
            if let Some(grid) = grid {
                out.object(|out| {
                    out.key("mesh").integer(node.mesh.position().unwrap_or(0));
                    out.key("translation")
                        .array(grid.origin.to_array(), Writer::float);
                    out.key("scale").array([grid.step; 3], Writer::float);
                });
            } else if children.contains_key(&index) {
                let all = node
                    .children
                    .iter()
                    .filter_map(|child| child.position())
                    .chain([next_child]);
                out.edit(Some(json), ["mesh", "children"], |out, key| {
                    if key == "children" {
                        out.key(key).array(all.clone(), Writer::integer);
                    }
                });
                next_child += 1;
            } else if let Some(attributes) = self.edits.references.instances.get(&index) {
                out.edit(Some(json), ["extensions"], |out, key| {
                    edit_extensions(out.key(key), json, [INSTANCING], |out, key| {
                        out.key(key)
                            .edit(json.extension(key), ["attributes"], |out, key| {
                                out.key(key).object(|out| {
                                    attributes
                                        .iter()
                                        .for_each(|&(name, id)| self.reference(out, name, Some(id)))
                                });
                            });
                    });
                });
            } else {
                out.copy(json);
            }
        });
    }

    fn mesh(&self, out: &mut Writer, mesh: &Item<document::Mesh>, ids: &[PrimitiveIds]) {
        out.edit(
            Some(mesh.json(self.source.json())),
            ["primitives"],
            |out, key| {
                let primitives = mesh.lenient().primitives.iter().zip(ids);
                out.key(key).array(primitives, |out, (primitive, ids)| {
                    self.primitive(out, primitive, ids)
                });
            },
        );
    }

    fn primitive(&self, out: &mut Writer, item: &Item<document::Primitive>, ids: &PrimitiveIds) {
        let (primitive, json) = (item.lenient(), item.json(self.source.json()));
        let (own, of_targets) = ids.attributes.split_at(primitive.attributes.iter().len());
        let map = |out: &mut Writer, names: &Attributes, ids: &mut std::slice::Iter<'_, Id>| {
            out.object(|out| {
                names
                    .iter()
                    .zip(ids)
                    .for_each(|((name, _), &id)| self.reference(out, name, Some(id)))
            });
        };
        out.edit(
            Some(json),
            ["attributes", "indices", "mode", "targets", "extensions"],
            |out, key| match key {
                "attributes" => map(out.key(key), &primitive.attributes, &mut own.iter()),
                "indices" => self.reference(out, key, ids.indices),
                "mode" => ids
                    .mode
                    .into_iter()
                    .for_each(|mode| out.key(key).integer(mode)),
                "targets" => {
                    let mut rest = of_targets.iter();
                    out.unless_empty(key, |out| {
                        out.array(&primitive.targets, |out, target| {
                            map(out, target, &mut rest)
                        })
                    });
                }
                _ if primitive.extensions.is_none() => {}
                _ => out.unless_empty(key, |out| edit_extensions(out, json, [DRACO], |_, _| {})),
            },
        );
    }

    fn animation(&self, out: &mut Writer, json: Json<'_>, ids: &[[Id; 2]]) {
        let mut samplers = Vec::new();
        json.get("samplers")
            .into_iter()
            .for_each(|array| array.for_each_item(|it| samplers.push(it)));
        out.edit(Some(json), ["samplers"], |out, key| {
            out.key(key)
                .array(samplers.iter().zip(ids), |out, (&sampler, ids)| {
                    out.edit(Some(sampler), ["input", "output"], |out, key| {
                        self.reference(out, key, Some(ids[usize::from(key == "output")]));
                    });
                });
        });
    }

    fn image(&self, out: &mut Writer, index: usize, item: &Item<document::Image>) {
        let json = item.json(self.source.json());
        let Some(image) = &self.images[index] else {
            return out.copy(json);
        };
        let (view, uri) = (
            self.body.images[index],
            self.uris.and_then(|uris| uris.images[index].as_ref()),
        );
        out.edit(
            Some(json),
            ["uri", "bufferView", "mimeType"],
            |out, key| match key {
                "uri" => uri.into_iter().for_each(|uri| out.key(key).string(uri)),
                "bufferView" => view.into_iter().for_each(|view| out.key(key).integer(view)),
                _ => out.key(key).string(&*image.media_type),
            },
        );
    }

    fn accessor(&self, out: &mut Writer, id: Id, origin: Option<usize>) {
        let json =
            origin.map(|origin| self.source.document.accessors[origin].json(self.source.json()));
        let (has_view, is_sparse) = match &self.storage[id] {
            Storage::New(storage) => return self.new_accessor(out, json, storage),
            &Storage::Kept {
                has_view,
                is_sparse,
            } => (has_view, is_sparse),
        };
        let renumber = |out: &mut Writer, key: &str, view: document::Int| {
            out.key(key)
                .integer(view.position().map_or(0, |view| self.body.kept[view]));
        };
        let Some(accessor) = origin.map(|origin| self.source.document.accessors[origin].lenient())
        else {
            return;
        };
        out.edit(json, ["bufferView", "sparse"], |out, key| {
            match (key, &accessor.sparse) {
                ("bufferView", _) if has_view => renumber(out, key, accessor.buffer_view),
                ("sparse", Some(sparse)) if is_sparse => {
                    let json = json.and_then(|json| json.get(key));
                    out.key(key).edit(json, ["indices", "values"], |out, key| {
                        let list = if key == "indices" {
                            &sparse.indices
                        } else {
                            &sparse.values
                        };
                        let view = list
                            .as_ref()
                            .map(|list| list.buffer_view)
                            .unwrap_or_default();
                        out.key(key).edit(
                            json.and_then(|json| json.get(key)),
                            ["bufferView"],
                            |out, key| renumber(out, key, view),
                        );
                    });
                }
                _ => {}
            }
        });
    }

    fn new_accessor(&self, out: &mut Writer, json: Option<Json<'_>>, storage: &NewStorage) {
        const KEYS: [&str; 9] = [
            "bufferView",
            "byteOffset",
            "componentType",
            "normalized",
            "count",
            "type",
            "min",
            "max",
            "sparse",
        ];
        let format = storage.format;
        let locate = |out: &mut Writer, Location { view, offset }| {
            out.key("bufferView").integer(self.body.first_new + view);
            if offset > 0 {
                out.key("byteOffset").integer(offset);
            }
        };
        out.edit(json, KEYS, |out, key| {
            match (key, &storage.bounds, &storage.sparse) {
                ("bufferView", ..) => storage
                    .dense
                    .into_iter()
                    .for_each(|location| locate(out, location)),
                ("componentType", ..) => out.key(key).integer(format.component.code()),
                ("normalized", ..) if format.normalized => out.key(key).literal("true"),
                ("count", ..) => out.key(key).integer(storage.count),
                ("type", ..) => out.key(key).string(format.element.name()),
                ("min" | "max", Some(bounds), _) => {
                    out.key(key).array(bounds, |out, ends| {
                        match (ends[usize::from(key == "max")], format.component) {
                            (end, ComponentType::F32) => out.float(end as f32),
                            (end, _) => out.integer(end as i64),
                        }
                    })
                }
                ("sparse", _, Some(sparse)) => out.key(key).object(|out| {
                    out.key("count").integer(sparse.count);
                    out.key("indices").object(|out| {
                        locate(out, sparse.indices);
                        out.key("componentType").integer(sparse.index_type.code());
                    });
                    out.key("values").object(|out| locate(out, sparse.values));
                }),
                _ => {}
            }
        });
    }

    fn view(&self, out: &mut Writer, part: &Part<'_>) {
        let (index, is_compressed) = match part.origin {
            Origin::Input {
                index,
                is_compressed,
                ..
            } => (index, is_compressed),
            Origin::New(view) => return new_view(out, part, view),
            Origin::Image(_) | Origin::Placeholder => {
                return out.object(|out| range(out, 0, part.offset, part.length));
            }
        };
        let item = &self.source.document.buffer_views[index];
        let (view, json) = (item.lenient(), item.json(self.source.json()));
        let (offset, length) = match is_compressed {
            true => (part.fallback_offset, view.byte_length.get().unwrap_or(0)),
            false => (part.offset, part.length),
        };
        out.edit(
            Some(json),
            ["buffer", "byteOffset", "byteLength", "extensions"],
            |out, key| match key {
                "buffer" => out.key(key).integer(u8::from(is_compressed)),
                "byteOffset" => out.key(key).integer(offset),
                "byteLength" => out.key(key).integer(length),
                _ if view.extensions.is_none() => {}
                _ => out.unless_empty(key, |out| {
                    edit_extensions(out, json, [EXT_MESHOPT, KHR_MESHOPT], |out, key| {
                        if is_compressed && key == EXT_MESHOPT {
                            out.key(key).edit(
                                json.extension(key),
                                ["buffer", "byteOffset"],
                                |out, key| {
                                    out.key(key).integer(if key == "buffer" {
                                        0
                                    } else {
                                        part.offset
                                    });
                                },
                            );
                        }
                    });
                }),
            },
        );
    }

    fn buffers(&self, out: &mut Writer) {
        let first = self
            .source
            .document
            .buffers
            .first()
            .map(|it| it.json(self.source.json()));
        let lengths = [self.body.length, self.body.fallback_length]
            .into_iter()
            .enumerate();
        out.array(
            lengths.filter(|(_, length)| *length > 0),
            |out, (index, length)| match index {
                0 => out.edit(
                    first,
                    ["uri", "byteLength", "extensions"],
                    |out, key| match (key, self.uris, first) {
                        ("uri", Some(uris), _) => out.key(key).string(&uris.buffer),
                        ("byteLength", ..) => out.key(key).integer(length),
                        ("extensions", _, Some(json)) => {
                            out.unless_empty(key, |out| {
                                edit_extensions(out, json, [EXT_MESHOPT, KHR_MESHOPT], |_, _| {})
                            });
                        }
                        _ => {}
                    },
                ),
                _ => out.object(|out| {
                    out.key("byteLength").integer(length);
                    out.key("extensions").object(|out| {
                        out.key(EXT_MESHOPT)
                            .object(|out| out.key("fallback").literal("true"))
                    });
                }),
            },
        );
    }
}

/// Like [`Writer::edit`], for an item's extensions. Those that are not named keep their text.
fn edit_extensions<const N: usize>(
    out: &mut Writer,
    item: Json<'_>,
    names: [&str; N],
    mut write: impl FnMut(&mut Writer, &str),
) {
    out.object(|out| {
        item.get("extensions").into_iter().for_each(|extensions| {
            extensions.for_each_member(|name, value| {
                if !names.iter().any(|it| it.as_bytes() == name) {
                    out.key(name).0.extend_from_slice(value.bytes());
                }
            });
        });
        names.into_iter().for_each(|name| write(out, name));
    });
}

fn range(out: &mut Writer, buffer: u8, offset: u64, length: u64) {
    out.key("buffer").integer(buffer);
    out.key("byteOffset").integer(offset);
    out.key("byteLength").integer(length);
}

fn new_view(out: &mut Writer, part: &Part<'_>, view: &View<'_>) {
    out.object(|out| {
        match view.stream {
            Some(_) => range(out, 1, part.fallback_offset, view.length as u64),
            None => range(out, 0, part.offset, part.length),
        }
        view.stride
            .into_iter()
            .for_each(|stride| out.key("byteStride").integer(stride));
        match view.usage {
            Usage::Attribute(_) | Usage::Offsets(_) => out.key("target").integer(ARRAY_BUFFER),
            Usage::Triangles | Usage::Indices => out.key("target").integer(ELEMENT_ARRAY_BUFFER),
            Usage::Other | Usage::Extension => {}
        }
        let Some(stream) = &view.stream else { return };
        out.key("extensions").object(|out| {
            out.key(EXT_MESHOPT).object(|out| {
                range(out, 0, part.offset, part.length);
                out.key("byteStride").integer(stream.stride);
                out.key("count").integer(view.length / stream.stride);
                out.key("mode").string(stream.mode.name());
                match stream.filter {
                    Filter::None => {}
                    Filter::Octahedral => out.key("filter").string("OCTAHEDRAL"),
                    Filter::Exponential => out.key("filter").string("EXPONENTIAL"),
                }
            });
        });
    });
}
