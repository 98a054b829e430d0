//! The JSON, typed. It records what the file says, absence included, and leaves judging to others.

mod accessors;
mod ahead;
mod integer;
mod json;
mod materials;
mod meshes;
mod nodes;

use std::sync::Arc;

pub(crate) use accessors::*;
pub(crate) use integer::Int;
use json::json_object;
pub(crate) use json::{Deferred, FromJson, Reader, Text, range_in};
pub(crate) use materials::*;
pub(crate) use meshes::*;
pub(crate) use nodes::*;
use once_cell::sync::OnceCell;

use crate::error::{Error, ErrorKind, Result};
use crate::memory::Threads;

pub(crate) const DRACO: &str = "KHR_draco_mesh_compression";
pub(crate) const EXT_MESHOPT: &str = "EXT_meshopt_compression";
pub(crate) const KHR_MESHOPT: &str = "KHR_meshopt_compression";

json_object! {
    struct Document {
        b"asset" => asset: Option<AssetInfo>,
        b"extensionsUsed" => extensions_used: Vec<Box<str>>,
        b"extensionsRequired" => extensions_required: Vec<Box<str>>,
        b"extensions" => extensions: Deferred<RootExtensions>,
        b"accessors" => accessors: Vec<Accessor>,
        b"bufferViews" => buffer_views: Vec<BufferView>,
        b"buffers" => buffers: Vec<Buffer>,
        /// Shared with decoded geometry, which outlives the asset.
        b"meshes" => meshes: Arc<Vec<Mesh>>,
        b"scene" => scene: Int,
        b"scenes" => scenes: Lazy<Scene>,
        b"nodes" => nodes: Lazy<Node>,
        b"skins" => skins: Lazy<Skin>,
        b"animations" => animations: Lazy<Animation>,
        b"materials" => materials: Lazy<Material>,
        b"cameras" => cameras: Lazy<Deferred<()>>,
        b"images" => images: Lazy<Image>,
    }

    struct Image {
        b"bufferView" => buffer_view: Int,
    }

    struct AssetInfo {
        b"version" => version: Option<Box<str>>,
        b"minVersion" => min_version: Option<Box<str>>,
        b"generator" => generator: Deferred<Box<str>>,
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

impl Document {
    pub fn parse(text: &[u8], threads: Threads) -> Result<Self> {
        let document = Self::read_all(text, threads).or_else(|error| {
            // glTF 1.0 has objects where 2.0 has arrays, and its version is the better message.
            if let ErrorKind::WrongType { .. } = error.kind()
                && let Ok(Versioned { asset: Some(asset) }) = Reader::at(text, 0).read()
            {
                asset.require_version_2()?;
            }
            Err(error.at(""))
        })?;
        let reason = "the JSON has no `asset` object";
        document
            .asset
            .as_ref()
            .ok_or(ErrorKind::NotGltf { reason })?
            .require_version_2()?;
        Ok(document)
    }

    fn read_all(text: &[u8], threads: Threads) -> Result<Self> {
        let mut ahead = ahead::Sections::read(text, threads)?;
        let (mut document, mut json) = (Self::default(), Reader::at(text, 0));
        let peek = json.jiter.peek().map_err(json.syntax())?;
        json.object(peek, |json, key| {
            match ahead.take(json.position(), &mut document) {
                Some(end) => *json = Reader::at(text, end),
                None => document.read_member(json, key)?,
            }
            Ok(())
        })?;
        json.finish()?;
        Ok(document)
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

/// A top-level array that is read, once, when it is first needed.
#[derive(Debug)]
pub(crate) struct Lazy<T> {
    place: Deferred<Vec<T>>,
    items: OnceCell<Vec<T>>,
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self {
            place: Deferred::default(),
            items: OnceCell::new(),
        }
    }
}

impl<T: FromJson> Lazy<T> {
    /// The items of the array `/name`.
    pub fn get(&self, text: &[u8], name: &str) -> Result<&[T]> {
        let read = || self.place.get(text).map(Option::unwrap_or_default);
        Ok(self
            .items
            .get_or_try_init(read)
            .map_err(|error| error.inside(name).at(""))?)
    }
}

impl<T> FromJson for Lazy<T> {
    fn read(json: &mut Reader<'_>, peek: jiter::Peek) -> Result<Self> {
        Ok(Self {
            place: Deferred::read(json, peek)?,
            items: OnceCell::new(),
        })
    }
}
