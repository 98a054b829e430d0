//! A model's document and buffers, without the copy of the BIN chunk that `gltf::import` makes.

use std::fs::{self, File};
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use gltf::buffer::Source;
use gltf::{Document, Glb};
use memmap2::Mmap;
use percent_encoding::percent_decode_str;

type Bytes = Box<dyn AsRef<[u8]>>;

/// How a file's bytes are reached. Which is faster depends on its size.
#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Map,
}

impl FromStr for Access {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "read" => Ok(Self::Read),
            "map" => Ok(Self::Map),
            _ => bail!("unknown access {name:?}"),
        }
    }
}

impl Access {
    fn load(self, path: &Path) -> Result<Bytes> {
        Ok(match self {
            Self::Read => Box::new(fs::read(path)?),
            // SAFETY: nothing writes to the benchmark's inputs while it runs.
            Self::Map => Box::new(unsafe { Mmap::map(&File::open(path)?)? }),
        })
    }
}

/// Opens the model, hands `work` its document and each buffer's bytes, and closes it.
pub fn with_model<T>(
    path: &Path,
    access: Access,
    work: impl FnOnce(&Document, &[&[u8]]) -> Result<T>,
) -> Result<T> {
    with_compressed_model(path, access, "", work)
}

/// The same, for `work` that can decode the compression extension of this name.
pub fn with_compressed_model<T>(
    path: &Path,
    access: Access,
    known: &str,
    work: impl FnOnce(&Document, &[&[u8]]) -> Result<T>,
) -> Result<T> {
    let file = access.load(path)?;
    let bytes = (*file).as_ref();
    let glb = bytes.starts_with(b"glTF").then(|| Glb::from_slice(bytes));
    let glb = glb.transpose()?;
    let json = glb.as_ref().map_or(bytes, |glb| &glb.json);
    let bin = glb.as_ref().and_then(|glb| glb.bin.as_deref());
    let document = Document::from_json_without_validation(gltf::json::Root::from_slice(json)?);
    // Reading an uncompressed fallback would be a different job, with different values.
    if let Some(codec) = document
        .extensions_used()
        .find(|&name| name.ends_with("_compression") && name != known)
    {
        bail!("no decoder for {codec}");
    }
    let loaded = document
        .buffers()
        .map(|buffer| match buffer.source() {
            Source::Bin => Ok(None),
            Source::Uri(uri) => load_uri(uri, path, access).map(Some),
        })
        .collect::<Result<Vec<_>>>()?;
    let buffers: Vec<&[u8]> = loaded
        .iter()
        .map(|own| own.as_deref().map(AsRef::as_ref).or(bin).unwrap_or(&[]))
        .collect();
    work(&document, &buffers)
}

fn load_uri(uri: &str, model: &Path, access: Access) -> Result<Bytes> {
    if uri.starts_with("data:") {
        let (_, text) = uri.split_once(',').context("a data URI without data")?;
        return Ok(Box::new(BASE64_STANDARD.decode(text)?));
    }
    access.load(&model.with_file_name(&*percent_decode_str(uri).decode_utf8()?))
}
