//! What a file says of itself.

use std::fmt;

use crate::document::{AssetInfo, Deferred, Json};
use crate::handle::{List, raw_json};
use crate::source::Source;

/// The file's `asset` object, and the extensions that it lists.
#[derive(Clone, Copy)]
pub struct Metadata<'a>(pub(crate) &'a Source<'a>);

impl<'a> Metadata<'a> {
    /// The version of glTF, such as `2.0`.
    pub fn version(&self) -> &'a str {
        self.json()
            .and_then(|json| json.version.as_deref())
            .unwrap_or_default()
    }

    /// The least version of glTF that a reader needs.
    pub fn min_version(&self) -> Option<&'a str> {
        self.json()?.min_version.as_deref()
    }

    /// The program that wrote the file.
    pub fn generator(&self) -> Option<String> {
        self.label(&self.json()?.generator)
    }

    /// The copyright notice.
    pub fn copyright(&self) -> Option<String> {
        self.label(&self.json()?.copyright)
    }

    /// `extensionsUsed`.
    pub fn extensions_used(&self) -> List<'a, &'a str> {
        let count = self.0.document.extensions_used.len();
        List::new(self.0, 0, count, |source, _, index| {
            &source.document.extensions_used[index]
        })
    }

    /// `extensionsRequired`.
    pub fn extensions_required(&self) -> List<'a, &'a str> {
        let count = self.0.document.extensions_required.len();
        List::new(self.0, 0, count, |source, _, index| {
            &source.document.extensions_required[index]
        })
    }

    raw_json!('a);

    fn json(&self) -> Option<&'a AssetInfo> {
        self.0.document.asset.as_ref()
    }

    /// Nothing depends on a label, so one that is no string or number counts as absent.
    fn label(&self, text: &Deferred<Box<str>>) -> Option<String> {
        Some(text.get(self.0.json()).ok()??.into())
    }

    fn member(&self, key: &str) -> Option<Json<'a>> {
        let json = self.json()?;
        let member = if key == "extras" {
            &json.extras
        } else {
            &json.extensions
        };
        member
            .json(self.0.json())
            .filter(|member| !member.is_null())
    }
}

impl fmt::Debug for Metadata<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Metadata")
            .field("version", &self.version())
            .field("generator", &self.generator())
            .finish_non_exhaustive()
    }
}
