//! The top-level object, and the one way to parse it.

use std::cmp::Reverse;
use std::sync::Arc;

use super::reader::json_object;
use super::spans::{self, Member};
use super::*;
use crate::error::{Error, ErrorKind, Result};
use crate::memory::Threads;

/// Parsing a byte takes about as long as writing this many bytes of fresh memory.
const COST_PER_BYTE: usize = 4;

/// Declares [`Document`], with a way to put one together from parts.
macro_rules! document {
    ($($(#[$note:meta])* $key:literal => $field:ident: $type:ty $(= $read:path)?,)*) => {
        json_object! {
            struct Document { $($(#[$note])* $key => $field: $type $(= $read)?,)* }
        }

        impl Document {
            fn take_member(&mut self, key: &[u8], from: Self) {
                match key {
                    $($key => self.$field = from.$field,)*
                    _ => {}
                }
            }
        }
    };
}

document! {
    b"asset" => asset: Option<AssetInfo>,
    b"extensionsUsed" => extensions_used: Vec<Box<str>> = read_names,
    b"extensionsRequired" => extensions_required: Vec<Box<str>>,
    b"extensions" => extensions: Deferred<RootExtensions>,
    b"accessors" => accessors: Items<Accessor>,
    b"bufferViews" => buffer_views: Items<BufferView>,
    b"buffers" => buffers: Items<Buffer>,
    /// Shared with decoded geometry, which outlives the asset.
    b"meshes" => meshes: Arc<Items<Mesh>>,
    b"scene" => scene: Int = Int::read_optional,
    b"scenes" => scenes: Lazy<Scene>,
    b"nodes" => nodes: Lazy<Node>,
    b"skins" => skins: Lazy<Skin>,
    b"animations" => animations: Lazy<Animation>,
    b"materials" => materials: Lazy<Material>,
    b"cameras" => cameras: Lazy<Camera>,
    b"textures" => textures: Lazy<Texture>,
    b"samplers" => samplers: Lazy<TextureSampler>,
    b"images" => images: Lazy<Image>,
    b"extras" => extras: Deferred<()>,
}

json_object! {
    struct AssetInfo {
        b"version" => version: Option<Box<str>>,
        b"minVersion" => min_version: Option<Box<str>>,
        b"generator" => generator: Deferred<Box<str>>,
        b"copyright" => copyright: Deferred<Box<str>>,
        b"extras" => extras: Deferred<()>,
        b"extensions" => extensions: Deferred<()>,
    }

    struct RootExtensions {
        b"CESIUM_RTC" => rtc: Option<Rtc>,
    }

    struct Rtc {
        b"center" => center: Option<[f64; 3]>,
    }

    /// Just enough of a document to tell its version.
    struct Versioned {
        b"asset" => asset: Option<AssetInfo>,
    }
}

/// Reads a list that only informs. An entry that is no name becomes an empty one.
fn read_names(json: &mut Reader<'_>) -> Result<Vec<Box<str>>> {
    let (mut names, peek) = (Vec::new(), json.peek()?);
    let name = |json: &mut Reader<'_>, _, peek| match peek {
        jiter::Peek::String => json.read(),
        _ => json.skip().map(|()| "".into()),
    };
    match peek {
        jiter::Peek::Array => json.list(peek, &mut names, name)?,
        jiter::Peek::String => names.push(json.read()?),
        _ => json.skip()?,
    }
    Ok(names)
}

impl Document {
    pub fn parse(text: &[u8], threads: Threads, allowance: &Allowance) -> Result<Self> {
        let document = match Self::read_side_by_side(text, threads, allowance) {
            Some(document) => document,
            None => Self::read_in_order(text, allowance)?,
        };
        let reason = "the JSON has no `asset` object";
        document
            .asset
            .as_ref()
            .ok_or(ErrorKind::NotGltf { reason })?
            .require_version_2()?;
        Ok(document)
    }

    /// The root's `extras` or `extensions`, without a walk over the whole text.
    pub fn member<'j>(&self, key: &str, text: &'j [u8]) -> Option<Json<'j>> {
        let member = match key {
            "extras" => self.extras.json(text),
            "extensions" => self.extensions.json(text),
            _ => Json::root(text).get(key),
        };
        member.filter(|member| !member.is_null())
    }

    fn read_in_order(text: &[u8], allowance: &Allowance) -> Result<Self> {
        let read = Reader::at(text, 0).charged(allowance, |json| {
            let document = json.read()?;
            json.finish().map(|()| document)
        });
        read.or_else(|error| {
            // glTF 1.0 has objects where 2.0 has arrays, and its version is the better message.
            if let ErrorKind::WrongType { .. } = error.kind()
                && let Ok(Versioned { asset: Some(asset) }) = Reader::at(text, 0).read()
            {
                asset.require_version_2()?;
            }
            Err(error.at(""))
        })
    }

    /// `None` if the text is short, or at fault. Reading it in order then finds the first fault,
    /// so the error does not depend on the number of threads.
    fn read_side_by_side(text: &[u8], threads: Threads, allowance: &Allowance) -> Option<Self> {
        let work = text.len().saturating_mul(COST_PER_BYTE);
        if threads.count(work) == 1 {
            return None;
        }
        let members = spans::members(text)?;
        let mut parts: Vec<_> = members.iter().map(|_| Self::default()).collect();
        let mut tasks: Vec<_> = members.iter().zip(&mut parts).collect();
        tasks.sort_by_key(|(member, _)| Reverse(member.value.len()));
        let before = allowance.spent();
        let read = threads.for_each(work, tasks.into_iter(), |(), (member, part)| {
            part.read_span(text, member, allowance)
        });
        if read.is_err() {
            allowance.roll_back(before);
            return None;
        }

        let mut document = Self::default();
        for (member, part) in members.iter().zip(parts) {
            document.take_member(member.key.get(text).as_bytes(), part);
        }
        Some(document)
    }

    fn read_span(&mut self, text: &[u8], member: &Member, allowance: &Allowance) -> Result<()> {
        let mut json = Reader::at(&text[..member.value.end], member.value.start);
        json.known_length = Some(member.children);
        json.charged(allowance, |json| {
            self.read_member(json, member.key.get(text).as_bytes())?;
            json.finish()
        })
    }
}

impl AssetInfo {
    /// Only the major version matters, unless `minVersion` asks for more (§3.2).
    fn require_version_2(&self) -> Result<()> {
        let refuse = |what, version: &str| {
            Err(ErrorKind::Version {
                what,
                version: version.into(),
            }
            .into())
        };
        let part = |version: &str, n| {
            version
                .split('.')
                .nth(n)
                .map_or(Some(0), |part| part.parse().ok())
        };
        match (&self.version, &self.min_version) {
            (None, _) => Err(Error::from(ErrorKind::Missing {
                property: "version",
            })
            .at("/asset")),
            (Some(version), _) if part(version, 0) != Some(2_u32) => refuse("glTF", version),
            (_, Some(least)) if (part(least, 0), part(least, 1)) > (Some(2), Some(0)) => {
                refuse("a file whose minVersion is", least)
            }
            _ => Ok(()),
        }
    }
}
