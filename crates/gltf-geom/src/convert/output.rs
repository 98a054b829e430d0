//! Writes a converted model: as a GLB, or as a `.gltf` with its files.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::body::Body;
use super::converted::Converted;
use super::document::{Document, Uris};
use crate::container::glb::{BIN, CHUNK_HEADER_SIZE, HEADER_SIZE, JSON, MAGIC};
use crate::error::{Error, Result, require_at_most};
use crate::export::{ClosedFile, OutputFile};
use crate::memory::{self, PIECE};

/// All but the characters that a URI has no other use for (RFC 3986, §2.3).
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// A GLB file, all but the payload of its BIN chunk.
struct Glb<'a> {
    head: Vec<u8>,
    body: Body<'a>,
}

impl Converted<'_> {
    /// The GLB file, in memory.
    pub fn to_glb(&self) -> Result<Vec<u8>> {
        let Glb { mut head, body } = self.glb()?;
        let mut bytes = memory::with_capacity(memory::size(head.len() as u64 + body.length)?)?;
        bytes.append(&mut head);
        body.write(self.source, &mut bytes)?;
        Ok(bytes)
    }

    /// Writes the GLB file, and returns its size. `out` needs no buffer.
    pub fn write_glb(&self, mut out: impl Write) -> Result<u64> {
        let Glb { head, body } = self.glb()?;
        self.write_body(&head, &body, &mut out)
    }

    /// Writes a `.gltf` if the path ends so, and a GLB if it ends in `.glb` or `.vrm`. Returns the
    /// size of all the files.
    ///
    /// Beside `model.gltf` go `model.bin`, and images such as `model.0.png`. No file appears unless
    /// all could be written, and none replaces a file that was read.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<u64> {
        let path = path.as_ref();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str() {
            Some("gltf") => self.save_gltf(path),
            Some("glb" | "vrm") => {
                let file = self.create(path)?;
                let size = file.write(|file| self.write_glb(file))?;
                file.commit().map(|()| size)
            }
            _ => Err(Error::usage(format_args!(
                "{} must end in .glb or .gltf",
                path.display()
            ))),
        }
    }

    fn create(&self, path: &Path) -> Result<OutputFile> {
        let images = self
            .images
            .iter()
            .flatten()
            .filter_map(|found| found.image.file().ok()?);
        let model = self.source.path.as_deref();
        OutputFile::create(path, self.source.buffer_files().chain(model).chain(images))
    }

    fn body(&self, embeds_images: bool) -> Result<Body<'_>> {
        Body::new(
            self.source,
            &self.views,
            &self.images,
            self.keeps_indices,
            embeds_images,
        )
    }

    fn text(&self, body: &Body<'_>, uris: Option<&Uris>) -> Result<Vec<u8>> {
        let (source, edits, images) = (self.source, &self.edits, &self.images);
        Document {
            source,
            edits,
            storage: &self.views.storage,
            images,
            body,
            uris,
        }
        .text()
    }

    fn glb(&self) -> Result<Glb<'_>> {
        let body = self.body(true)?;
        let mut text = self.text(&body, None)?;
        text.resize(text.len().next_multiple_of(4), b' ');
        let bin = if body.length > 0 {
            CHUNK_HEADER_SIZE + body.length
        } else {
            0
        };
        let length = HEADER_SIZE + CHUNK_HEADER_SIZE + text.len() as u64 + bin;
        let length = require_at_most("bytes for a GLB file", length, u32::MAX)?;

        let words = [
            *MAGIC,
            2_u32.to_le_bytes(),
            length.to_le_bytes(),
            (text.len() as u32).to_le_bytes(),
            JSON,
        ];
        text.splice(0..0, words.into_iter().flatten());
        if bin > 0 {
            text.extend([(body.length as u32).to_le_bytes(), BIN].as_flattened());
        }
        Ok(Glb { head: text, body })
    }

    fn write_body(&self, head: &[u8], body: &Body<'_>, out: &mut dyn Write) -> Result<u64> {
        let mut out = BufWriter::with_capacity(PIECE, out);
        out.write_all(head).map_err(Error::write)?;
        body.write(self.source, &mut out)?;
        out.flush().map_err(Error::write)?;
        Ok(head.len() as u64 + body.length)
    }

    fn save_gltf(&self, path: &Path) -> Result<u64> {
        let stem = path.file_stem().and_then(|stem| stem.to_str());
        let stem = stem.ok_or_else(|| {
            Error::usage("the name of a .gltf must be Unicode, since its URIs repeat it")
        })?;
        let beside = |suffix: &str| -> (PathBuf, String) {
            let name = format!("{stem}.{suffix}");
            (
                path.with_file_name(&name),
                utf8_percent_encode(&name, RESERVED).to_string(),
            )
        };
        let (body, model) = (self.body(false)?, self.create(path)?);
        // The caller named only the model. Another's files may have the names beside it.
        let create_beside = |path: &Path| match self.create(path)? {
            file if file.replaces() && !model.replaces() => Err(Error::usage(format_args!(
                "refusing to overwrite {}, which may belong to another model",
                path.display()
            ))),
            file => Ok(file),
        };
        let (buffer_path, buffer) = beside("bin");
        let (mut files, mut size, mut uris) = (
            Vec::new(),
            0,
            Uris {
                buffer,
                images: Vec::new(),
            },
        );
        if body.length > 0 {
            let file = create_beside(&buffer_path)?;
            size += file.write(|mut file| self.write_body(&[], &body, &mut file))?;
            files.push(file.close()?);
        }
        for (index, (image, view)) in self.images.iter().zip(&body.images).enumerate() {
            let Some(found) = image.as_ref().filter(|_| view.is_none()) else {
                uris.images.push(None);
                continue;
            };
            if found.first != index {
                uris.images.push(uris.images[found.first].clone());
                continue;
            }
            let (path, uri) = beside(&format!("{index}.{}", found.file_extension()));
            let file = create_beside(&path)?;
            file.write(|file| found.image.write_to(file))?;
            size += found.length;
            files.push(file.close()?);
            uris.images.push(Some(uri));
        }
        let text = self.text(&body, Some(&uris))?;
        model.write(|mut file| file.write_all(&text).map_err(Error::write))?;
        // The model comes last, so that it never names a file that is not there yet.
        files.into_iter().try_for_each(ClosedFile::commit)?;
        model.commit()?;
        Ok(size + text.len() as u64)
    }
}
