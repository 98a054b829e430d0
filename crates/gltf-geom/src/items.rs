//! [`Asset`]'s lists of the document's items. Like the rest of it, they only delegate.

use crate::asset::Asset;
use crate::document::Json;
use crate::error::Result;
use crate::handle::{List, raw_json};
use crate::material::{Image, Material, Sampler, Texture, Variant};

/// The whole document. Each array is parsed when it is first asked for, and fails as a whole only
/// if it is no array or is over the budget.
impl Asset<'_> {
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

    raw_json!('_);

    fn member(&self, key: &str) -> Option<Json<'_>> {
        self.source.document.member(key, self.source.json())
    }
}
