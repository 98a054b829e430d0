//! A mesh: its primitives, and the names and default weights of their morph targets.

use super::primitive::Primitive;
use crate::document::{self, Json};
use crate::error::Result;
use crate::handle::{List, handle};

handle! {
    /// One entry of `/meshes`.
    Mesh(document::Mesh) in meshes
}

impl<'a> Mesh<'a> {
    /// The primitives.
    pub fn primitives(&self) -> List<'a, Primitive<'a>> {
        Primitive::in_mesh(self.source, self.index)
    }

    /// The weight of each morph target at rest; 0 where the file gives none.
    pub fn weights(&self) -> Result<Vec<f64>> {
        let json = self.item.needing(&[])?;
        let weights = json.weights.get(self.source.json());
        let mut weights = weights
            .map_err(|error| self.blame(error.inside("weights")))?
            .unwrap_or_default();
        weights.resize(json.target_count(), 0.0);
        Ok(weights)
    }

    /// The name of each morph target that has one. By custom they are `targetNames` in the mesh's
    /// `extras`, or in its first primitive's.
    pub fn target_names(&self) -> Vec<Option<String>> {
        let mut names = vec![None; self.item.lenient().target_count()];
        if names.is_empty() {
            return names;
        }
        let listed = |extras: Option<Json<'a>>| extras?.get("targetNames");
        let of_primitive = || listed(self.primitives().next()?.member("extras"));
        if let Some(list) = listed(self.member("extras")).or_else(of_primitive) {
            let mut slots = names.iter_mut();
            list.for_each_item(|name| {
                if let Some(slot) = slots.next() {
                    *slot = name.read::<Box<str>>().ok().map(Into::into);
                }
            });
        }
        names
    }
}
