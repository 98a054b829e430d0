//! Draco: one stream decodes to the faces and attributes of one primitive.

#[cfg(feature = "draco")]
mod batch;
#[cfg(feature = "draco-legacy")]
mod legacy;

use std::collections::BTreeSet;
use std::sync::Arc;

#[cfg(feature = "draco")]
pub(crate) use batch::decode_all;

use crate::element::ComponentType;
use crate::error::{Error, ErrorKind, Result};

/// One decoded list, packed, with an element for each vertex or each corner.
#[derive(Debug)]
pub(crate) struct List {
    /// The attribute's unique id; `None` for the corners of the faces.
    pub id: Option<u32>,
    pub component: ComponentType,
    pub components: usize,
    pub normalized: bool,
    pub count: usize,
    /// The bytes, padded to whole words. `None` if they were not asked for.
    words: Option<Arc<Vec<u32>>>,
}

/// The lists of a stream to give values for. All are described in any case.
#[derive(Debug, Clone)]
#[cfg_attr(not(feature = "draco"), allow(dead_code))]
pub(crate) enum Wanted {
    /// The faces, and the attributes with these ids.
    Only(BTreeSet<u32>),
    All,
    /// The attributes that do not have these ids.
    Except(BTreeSet<u32>),
}

/// The outcome of decoding a stream, which stays the same if that is done again.
#[derive(Debug)]
pub(crate) struct Decoded {
    /// What it took of the budget, whether it succeeded or not.
    pub cost: u64,
    pub lists: Result<Vec<List>>,
}

/// Why a stream has no outcome.
#[cfg_attr(not(feature = "draco"), allow(dead_code))]
pub(crate) enum Undecided {
    /// It would take at least this much, and less was left.
    Budget(u64),
    /// A failure that may pass, such as that of a read or an allocation.
    Failed(Error),
}

impl List {
    /// The words that hold the bytes, for a result to share in place of a copy.
    pub fn words(&self) -> Option<&Arc<Vec<u32>>> {
        self.words.as_ref()
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        let length = self.count * self.components * self.component.size();
        Some(&bytemuck::cast_slice(self.words.as_ref()?)[..length])
    }
}

#[cfg_attr(feature = "draco-legacy", allow(dead_code))]
fn feature_off(feature: &'static str) -> Error {
    let extension = "KHR_draco_mesh_compression";
    ErrorKind::FeatureOff { extension, feature }.into()
}

#[cfg(not(feature = "draco"))]
pub(crate) fn decode_all<'s>(
    streams: &[(u64, &Wanted)],
    _read: impl Fn(usize) -> Result<std::borrow::Cow<'s, [u8]>> + Sync,
    _limit: u64,
    _threads: crate::memory::Threads,
) -> Vec<std::result::Result<Decoded, Undecided>> {
    let refuse = |_| Err(Undecided::Failed(feature_off("draco")));
    streams.iter().map(refuse).collect()
}
