//! [`Asset`]'s lists of the document's items. Like the rest of it, they only delegate.

use crate::accessor::Accessor;
use crate::asset::Asset;
use crate::document::Json;
use crate::error::Result;
use crate::handle::{List, raw_json};
use crate::material::{Image, Material, Sampler, Texture, Variant};
use crate::mesh::Mesh;
use crate::metadata::Metadata;
use crate::scene::{Animation, Camera, Light, Node, Scene, Skin};
use crate::sizes::Sizes;

/// The whole document. Each array is parsed when it is first asked for, and fails as a whole only
/// if it is no array or is over the budget.
impl Asset<'_> {
    /// The file's version, generator and copyright, and the extensions that it lists.
    pub fn metadata(&self) -> Metadata<'_> {
        Metadata(&self.source)
    }

    /// The scene to show if none is chosen: the one that the file names, else its first.
    pub fn default_scene(&self) -> Result<Option<Scene<'_>>> {
        Scene::default_of(&self.source)
    }

    /// Every scene.
    pub fn scenes(&self) -> Result<List<'_, Scene<'_>>> {
        Scene::all(&self.source)
    }

    /// Every node.
    pub fn nodes(&self) -> Result<List<'_, Node<'_>>> {
        Node::all(&self.source)
    }

    /// Every mesh.
    pub fn meshes(&self) -> Result<List<'_, Mesh<'_>>> {
        Mesh::all(&self.source)
    }

    /// Every skin.
    pub fn skins(&self) -> Result<List<'_, Skin<'_>>> {
        Skin::all(&self.source)
    }

    /// Every animation.
    pub fn animations(&self) -> Result<List<'_, Animation<'_>>> {
        Animation::all(&self.source)
    }

    /// Every camera.
    pub fn cameras(&self) -> Result<List<'_, Camera<'_>>> {
        Camera::all(&self.source)
    }

    /// Every light of KHR_lights_punctual.
    pub fn lights(&self) -> Result<List<'_, Light<'_>>> {
        Light::all(&self.source)
    }

    /// Every accessor, each checked against its buffer when the list comes to it.
    pub fn accessors(&self) -> List<'_, Result<Accessor<'_>>> {
        let count = self.source.document.accessors.len();
        List::new(&self.source, 0, count, |source, _, index| {
            Accessor::by_index(source, index)
        })
    }

    /// Every material.
    pub fn materials(&self) -> Result<List<'_, Material<'_>>> {
        Material::all(&self.source)
    }

    /// Every texture.
    pub fn textures(&self) -> Result<List<'_, Texture<'_>>> {
        Texture::all(&self.source)
    }

    /// Every sampler of textures.
    pub fn samplers(&self) -> Result<List<'_, Sampler<'_>>> {
        Sampler::all(&self.source)
    }

    /// Every image.
    pub fn images(&self) -> Result<List<'_, Image<'_>>> {
        Image::all(&self.source)
    }

    /// Every variant of KHR_materials_variants.
    pub fn variants(&self) -> Result<List<'_, Variant<'_>>> {
        Variant::all(&self.source)
    }

    /// Where the bytes of the model's files go.
    pub fn sizes(&self) -> Result<Sizes> {
        Sizes::of(&self.source)
    }

    raw_json!('_);

    fn member(&self, key: &str) -> Option<Json<'_>> {
        self.source.document.member(key, self.source.json())
    }
}
