//! What the formats demand of a mesh's named attributes.

use std::collections::HashSet;

use crate::error::{Error, Result};
use crate::scene::{Attribute, AttributeValues};

/// Far below the 65,535 entries of a zip archive.
const MOST_ATTRIBUTES: usize = 4096;
/// Up to this, a float holds every integer.
const EXACT_IN_F32: u64 = 1 << 24;

/// The attributes that say where a sample came from. Every sample has them unasked.
pub(super) const OF_SAMPLES: [&str; 4] = ["sample_triangles", "barycentric", "nodes", "materials"];

/// The names of a file's arrays or properties so far.
#[derive(Default)]
pub(super) struct Names(HashSet<String>);

impl Names {
    /// Fails unless `name` is new, and is one word that is safe in a header and as a file's name.
    pub fn add(&mut self, name: &str) -> Result<()> {
        let is_safe = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.:".contains(&byte);
        let fault = if !(1..=super::LONGEST_NAME).contains(&name.len()) {
            "its name is empty or too long"
        } else if !name.bytes().all(is_safe) {
            "its name may have only ASCII letters, digits and _-.:"
        } else if !self.0.insert(name.to_owned()) {
            "the file has something else of that name"
        } else if self.0.len() > MOST_ATTRIBUTES {
            "there are too many"
        } else {
            return Ok(());
        };
        Err(Error::usage(format_args!(
            "cannot write the attribute \"{name}\": {fault}"
        )))
    }
}

/// Whether it can be a glTF attribute: a float accessor, with no NaN and no rounding.
pub(super) fn fits_gltf(attribute: &Attribute<'_>) -> bool {
    attribute.components <= 4
        && match &attribute.values {
            AttributeValues::Floats(values) => values.iter().all(|value| value.is_finite()),
            AttributeValues::Integers(values) => values
                .iter()
                .all(|value| value.unsigned_abs() <= EXACT_IN_F32),
        }
}
