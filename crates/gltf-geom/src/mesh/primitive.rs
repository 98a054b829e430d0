//! A primitive, and the way from its attribute names to accessors.

use std::fmt;

use crate::accessor::{Accessor, DracoList, Layout};
use crate::document::{self, Int, Item, Json};
use crate::element::ElementType;
use crate::error::{Error, ErrorKind, Result};
use crate::handle::{List, raw_json};
use crate::material::{Material, Variant};
use crate::source::Source;

use super::Mode;

/// One draw call's worth of geometry: vertex attributes, perhaps indices, and a mode.
///
/// The handle is cheap, and nothing is read or checked until you ask. Throughout, what the file
/// lacks is `None` and what is corrupt is `Err`.
///
/// ```
/// # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
/// for primitive in asset.primitives() {
///     let Some(positions) = primitive.positions()? else { continue };
///     for corners in primitive.triangles()?.iter() {
///         let [a, b, c] = corners.map(|corner| positions[corner as usize]);
///         println!("{a:?} {b:?} {c:?}");
///     }
/// }
/// # Ok::<(), gltf_geom::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Primitive<'a> {
    pub(crate) source: &'a Source<'a>,
    /// Malformed properties are absent from this. Every read first asks `item` for them.
    pub(crate) json: &'a document::Primitive,
    item: &'a Item<document::Primitive>,
    mesh: usize,
    index: usize,
}

/// One morph target: offsets to add to some of a primitive's attributes.
#[derive(Debug, Clone, Copy)]
pub struct Target<'a> {
    primitive: Primitive<'a>,
    index: usize,
}

impl<'a> Primitive<'a> {
    /// Every primitive of a mesh that exists.
    pub(crate) fn in_mesh(source: &'a Source<'a>, mesh: usize) -> List<'a, Self> {
        let count = source.document.meshes[mesh].lenient().primitives.len();
        List::new(source, mesh, count, Self::existing)
    }

    #[inline]
    fn existing(source: &'a Source<'a>, mesh: usize, index: usize) -> Self {
        let item = &source.document.meshes[mesh].lenient().primitives[index];
        Self {
            source,
            json: item.lenient(),
            item,
            mesh,
            index,
        }
    }

    pub(crate) fn all(source: &'a Source<'a>) -> impl Iterator<Item = Self> + Clone {
        (0..source.document.meshes.len()).flat_map(|mesh| Self::in_mesh(source, mesh))
    }

    pub(crate) fn at(source: &'a Source<'a>, mesh: usize, index: usize) -> Result<Self> {
        let meshes = &source.document.meshes;
        let primitives = &meshes
            .get(mesh)
            .ok_or_else(|| Error::no_such("mesh", mesh, meshes.len()))?
            .lenient()
            .primitives;
        let missing = || {
            Error::no_such("primitive", index, primitives.len()).at(format_args!("/meshes/{mesh}"))
        };
        Self::in_mesh(source, mesh).get(index).ok_or_else(missing)
    }

    /// The position of this primitive's mesh in `/meshes`.
    pub fn mesh(&self) -> usize {
        self.mesh
    }

    /// The position of this primitive in its mesh.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The name of this primitive's mesh.
    pub fn mesh_name(&self) -> Option<&'a str> {
        self.source.document.meshes[self.mesh]
            .lenient()
            .name
            .as_deref()
    }

    /// The position of this primitive's material in `/materials`, as the file gives it.
    pub fn material(&self) -> Option<usize> {
        self.json.material.position()
    }

    /// The base colour factor of the material, as linear RGBA. It is white if there is none.
    pub fn base_color(&self) -> Result<[f32; 4]> {
        let material = self.checked_material()?;
        material.map_or(Ok([1.0; 4]), |material| material.base_color())
    }

    /// The material that takes the place of its own in each variant that changes it.
    pub fn variant_materials(&self) -> Result<Vec<(Variant<'a>, Material<'a>)>> {
        const VARIANTS: &str = "KHR_materials_variants";
        let Some(extensions) = &self.item.needing(&["extensions"])?.extensions else {
            return Ok(Vec::new());
        };
        let (source, mut pairs) = (self.source, Vec::new());
        let mut add = |mapping: &document::VariantMapping| {
            let missing = ErrorKind::Missing {
                property: "material",
            };
            let material =
                Material::follow(source, mapping.material, "material")?.ok_or(missing)?;
            let variants = mapping.variants.get(source.json());
            for variant in variants
                .map_err(|error| error.inside("variants"))?
                .unwrap_or_default()
            {
                pairs
                    .extend(Variant::follow(source, variant, "variants")?.map(|it| (it, material)));
            }
            Ok(())
        };
        let added = extensions.variants.get(source.json()).and_then(|json| {
            let mut mappings = json.iter().flat_map(|json| &json.mappings).enumerate();
            mappings.try_for_each(|(index, mapping)| {
                add(mapping).map_err(|error: Error| error.inside(index).inside("mappings"))
            })
        });
        added.map_err(|error| self.blame(error.inside(VARIANTS).inside("extensions")))?;
        Ok(pairs)
    }

    raw_json!('a);

    pub(super) fn member(&self, key: &str) -> Option<Json<'a>> {
        self.item.json(self.source.json()).get(key)
    }

    pub(crate) fn checked_material(&self) -> Result<Option<Material<'a>>> {
        Material::follow(self.source, self.json.material, "material")
            .map_err(|error| self.blame(error))
    }

    /// The material, if the textures that tangents may follow are well formed.
    pub(crate) fn material_json(&self) -> Result<Option<&'a document::Material>> {
        let sound = |Material { item, .. }| item.checked_normal_uv_set().map(|_| item.lenient());
        self.checked_material()?.map(sound).transpose()
    }

    /// How the vertices are joined.
    pub fn mode(&self) -> Result<Mode> {
        let mode = self.declared_mode()?;
        // Draco decodes to a list of triangles, even if it was given a strip.
        let is_draco = |layout: Layout| {
            layout
                .places()
                .any(|place| matches!(place, crate::source::Place::Draco { .. }))
        };
        if mode == Mode::TriangleStrip
            && self.json.draco().is_some()
            && self.index_layout()?.is_some_and(is_draco)
        {
            return Ok(Mode::Triangles);
        }
        Ok(mode)
    }

    /// The number of vertices: that of `POSITION`, else of the first attribute, else 0.
    pub fn vertex_count(&self) -> Result<usize> {
        let leading = self.item.get()?.attributes.leading();
        leading.map_or(Ok(0), |(name, accessor)| {
            Ok(self.resolve(None, name, accessor)?.count())
        })
    }

    /// The names of the attributes, in the file's order.
    pub fn attribute_names(&self) -> impl ExactSizeIterator<Item = &'a str> + use<'a> {
        self.json.attributes.iter().map(|(name, _)| name)
    }

    /// The accessor of any attribute, such as `NORMAL` or `_FEATURE_ID_0`.
    pub fn attribute(&self, name: &str) -> Result<Option<Accessor<'a>>> {
        Ok(self.layout(None, name)?.map(|layout| self.accessor(layout)))
    }

    /// The accessor of the indices. Unlike [`Self::indices`], it does not check their range.
    pub fn index_accessor(&self) -> Result<Option<Accessor<'a>>> {
        Ok(self.index_layout()?.map(|layout| self.accessor(layout)))
    }

    /// The morph targets.
    pub fn targets(&self) -> impl ExactSizeIterator<Item = Target<'a>> + use<'a> {
        let primitive = *self;
        (0..self.json.targets.len()).map(move |index| Target { primitive, index })
    }

    pub(crate) fn declared_mode(&self) -> Result<Mode> {
        let code = self
            .item
            .get()?
            .mode
            .optional("mode")
            .map_err(|error| self.blame(error))?
            .unwrap_or(4);
        Mode::from_code(code)
            .ok_or_else(|| self.blame(Error::invalid(code, "0 to 6").inside("mode")))
    }

    pub(crate) fn accessor(&self, layout: Layout) -> Accessor<'a> {
        Accessor {
            source: self.source,
            layout,
        }
    }

    /// The attributes of the primitive itself, or of one of its targets.
    pub(crate) fn attributes_of(&self, target: Option<usize>) -> &'a document::Attributes {
        target.map_or(&self.json.attributes, |target| &self.json.targets[target])
    }

    /// The layout of an attribute, checked to have an element for each vertex.
    pub(crate) fn layout(&self, target: Option<usize>, name: &str) -> Result<Option<Layout>> {
        self.item.get()?;
        let accessor = self.attributes_of(target).get(name);
        accessor
            .map(|accessor| self.layout_for(target, name, accessor, self.vertex_count()?))
            .transpose()
    }

    /// Like [`Self::layout`], for a caller that has the reference and the vertex count at hand.
    #[inline]
    pub(crate) fn layout_for(
        &self,
        target: Option<usize>,
        name: &str,
        accessor: Int,
        vertices: usize,
    ) -> Result<Layout> {
        let layout = self.resolve(target, name, accessor)?;
        match self.json.attributes.leading() {
            _ if layout.count() == vertices => Ok(layout),
            None => Ok(layout),
            // Viewers draw as many vertices as there are positions.
            Some(("POSITION", _)) if layout.count() > vertices => Ok(layout.slice(0..vertices)),
            Some((leading, _)) => {
                let kind = ErrorKind::UnequalCounts {
                    count: layout.count(),
                    other: leading.to_owned(),
                    expected: vertices,
                };
                Err(self.blame_attribute(target, name, kind.into()))
            }
        }
    }

    pub(crate) fn index_layout(&self) -> Result<Option<Layout>> {
        let resolve = || {
            let accessors = self.source.document.accessors.len();
            let accessor =
                self.item
                    .get()?
                    .indices
                    .optional_reference("indices", "accessors", accessors)?;
            // Points that Draco stored as a mesh are still points, and have no use for its faces.
            if accessor.is_none()
                && (self.json.draco().is_none() || !self.declared_mode()?.is_triangles())
            {
                return Ok(None);
            }
            let layout = Layout::in_primitive(self.source, self.json, DracoList::Faces, accessor)?;
            layout
                .map(|layout| layout.require(&[ElementType::Scalar]))
                .transpose()
                .map_err(|e| e.inside("indices"))
        };
        resolve().map_err(|error| self.blame(error))
    }

    #[inline]
    fn resolve(&self, target: Option<usize>, name: &str, accessor: Int) -> Result<Layout> {
        let index = accessor.reference("accessors", self.source.document.accessors.len());
        let index = index.map_err(|error| self.blame_attribute(target, name, error))?;
        if target.is_none() && self.json.draco().is_some() {
            let layout = Layout::in_primitive(
                self.source,
                self.json,
                DracoList::Attribute(name),
                Some(index),
            );
            if let Some(layout) = layout.map_err(|error| self.blame(error))? {
                return Ok(layout);
            }
        }
        Layout::outside_draco(self.source, index)
    }

    pub(crate) fn pointer(&self) -> String {
        format!("/meshes/{}/primitives/{}", self.mesh, self.index)
    }

    /// Roots an error at this primitive.
    pub(crate) fn blame(&self, error: Error) -> Error {
        error.at(self.pointer())
    }

    pub(crate) fn blame_attribute(&self, target: Option<usize>, name: &str, error: Error) -> Error {
        self.blame(match target {
            Some(target) => error.inside(name).inside(target).inside("targets"),
            None => error.inside(name).inside("attributes"),
        })
    }
}

impl fmt::Debug for Primitive<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Primitive")
            .field("mesh", &self.mesh)
            .field("index", &self.index)
            .finish()
    }
}

impl<'a> Target<'a> {
    /// The names of the attributes that this target moves, in the file's order.
    pub fn attribute_names(&self) -> impl ExactSizeIterator<Item = &'a str> + use<'a> {
        self.primitive
            .attributes_of(Some(self.index))
            .iter()
            .map(|(name, _)| name)
    }

    /// The accessor of the offsets for an attribute.
    pub fn attribute(&self, name: &str) -> Result<Option<Accessor<'a>>> {
        Ok(self
            .primitive
            .layout(Some(self.index), name)?
            .map(|layout| self.primitive.accessor(layout)))
    }
}
