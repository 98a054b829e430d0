//! What surrounds the JSON: the GLB header and chunks (§4.4), and the text's encoding (§2.7).

use super::Code::*;
use super::log::{Log, say};
use crate::bytes::ByteSource;
use crate::container::glb::{BIN, CHUNK_HEADER_SIZE, Chunk, HEADER_SIZE, Header, JSON};
use crate::container::{self, BOM, Container, HEAD};
use crate::error::{Error, Result};

/// A run of zeros reads as empty chunks without end, so only this many are looked at.
const MOST_CHUNKS: usize = 1024;

pub(super) fn check(log: &mut Log, file: &dyn ByteSource, is_named_glb: bool) {
    if let Err(error) = check_form(log, file, is_named_glb) {
        log.refusal(error);
    }
}

pub(super) fn check_text(log: &mut Log, text: &[u8]) {
    if text.starts_with(BOM) {
        say!(
            log,
            INVALID_JSON,
            "",
            "starts with a byte order mark; save it as plain UTF-8"
        );
    }
    if text.trim_ascii_end().ends_with(b"\0") {
        say!(
            log,
            INVALID_JSON,
            "",
            "is padded with zeros; JSON must be padded with spaces"
        );
    }
    if let Err(error) = str::from_utf8(text) {
        let position = error.valid_up_to();
        say!(
            log,
            INVALID_JSON,
            "",
            "byte {position} of the JSON is not UTF-8; a name was probably written in a local code page"
        );
    }
}

fn check_form(log: &mut Log, file: &dyn ByteSource, is_named_glb: bool) -> Result<()> {
    let length = file.length();
    let head = &mut [0; HEAD][..length.min(HEAD as u64) as usize];
    file.read_at(0, head).map_err(Error::read)?;
    match container::identify(head) {
        Ok(Container::Json) => {}
        Err(error) if !is_named_glb => log.add_error(INVALID_JSON, &error),
        _ if length < HEADER_SIZE => {
            let message = format_args!("the file has {length} bytes, and a GLB header takes 12");
            log.add_at_byte(GLB_UNEXPECTED_END_OF_HEADER, length, message);
        }
        Err(error) => log.add_at_byte(GLB_INVALID_MAGIC, 0, error),
        Ok(Container::Glb) => check_glb(log, file)?,
    }
    Ok(())
}

fn check_glb(log: &mut Log, file: &dyn ByteSource) -> Result<()> {
    let Header {
        version,
        length: declared,
    } = Header::read(file)?;
    if version != 2 {
        let cause = if version == 1 {
            ", which is glTF 1.0"
        } else {
            ""
        };
        let message = format_args!("the container has version {version}{cause}; expected 2");
        log.add_at_byte(GLB_INVALID_VERSION, 4, message);
        return Ok(());
    }
    if declared <= HEADER_SIZE {
        let message =
            format_args!("the header gives a length of {declared}, with no room for JSON");
        log.add_at_byte(GLB_LENGTH_TOO_SMALL, 8, message);
    }

    let (length, mut position, mut kinds) = (file.length(), HEADER_SIZE, Vec::new());
    while position < length {
        let left = length - position;
        if position == declared {
            let message = format_args!("{left} bytes follow the length that the header gives");
            log.add_at_byte(GLB_EXTRA_DATA, position, message);
            return Ok(());
        }
        if left < CHUNK_HEADER_SIZE {
            let message = format_args!("the file ends {left} bytes into a chunk's 8-byte header");
            log.add_at_byte(GLB_UNEXPECTED_END_OF_CHUNK_HEADER, length, message);
            return Ok(());
        }
        let chunk = Chunk::read(file, position)?;
        check_chunk(log, &chunk, declared, &kinds);
        kinds.push(chunk.kind);
        position = chunk.payload.end;
        if kinds.len() == MOST_CHUNKS {
            return Ok(());
        }
    }
    if position > length {
        let missing = position - length;
        let message = format_args!(
            "the last chunk lacks {missing} bytes; a download or a copy was probably cut short"
        );
        log.add_at_byte(GLB_UNEXPECTED_END_OF_CHUNK_DATA, length, message);
    } else if declared != length {
        let message = format_args!(
            "the header gives a length of {declared}, but the file has {length} bytes"
        );
        log.add_at_byte(GLB_LENGTH_MISMATCH, length, message);
    }
    Ok(())
}

fn check_chunk(log: &mut Log, chunk: &Chunk, declared: u64, earlier: &[[u8; 4]]) {
    let Chunk { kind, payload } = chunk;
    let (length, end) = (payload.end - payload.start, payload.end);
    let name = match *kind {
        JSON => "JSON".to_owned(),
        BIN => "BIN".to_owned(),
        other => format!("{:#010x}", u32::from_le_bytes(other)),
    };
    let mut say = |code, fault: &str| {
        let message = format_args!("the {name} chunk {fault}");
        log.add_at_byte(code, payload.start - CHUNK_HEADER_SIZE, message);
    };

    if !length.is_multiple_of(4) {
        say(
            GLB_CHUNK_LENGTH_UNALIGNED,
            &format!("has {length} bytes; pad it to a multiple of 4"),
        );
    }
    if end > declared {
        say(
            GLB_CHUNK_TOO_BIG,
            &format!("ends at byte {end}, but the header gives a length of {declared}"),
        );
    }
    if earlier.is_empty() && *kind != JSON {
        say(
            GLB_UNEXPECTED_FIRST_CHUNK,
            "comes first, where the JSON belongs",
        );
    }
    match *kind {
        JSON | BIN if earlier.contains(kind) => {
            say(GLB_DUPLICATE_CHUNK, "is not the first of its type")
        }
        BIN if earlier.len() > 1 => say(GLB_UNEXPECTED_BIN_CHUNK, "must come right after the JSON"),
        JSON | BIN => {}
        _ => say(
            GLB_UNKNOWN_CHUNK_TYPE,
            "is of an unknown type, and is skipped",
        ),
    }
    match (*kind, length) {
        (JSON, 0) => say(GLB_EMPTY_CHUNK, "is empty"),
        (BIN, 0) => say(GLB_EMPTY_BIN_CHUNK, "is empty, and can be left out"),
        _ => {}
    }
}
