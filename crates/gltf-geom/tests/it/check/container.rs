//! Faults in what surrounds the JSON, and files that are no model at all.

use gltf_geom::Options;
use gltf_geom::check::Code::{self, *};

use super::{errors, only};
use crate::fixture::{Model, glb_of};

const TEXT: &[u8] = br#"{"asset":{"version":"2.0"}} "#;
const JSON: (&[u8; 4], &[u8]) = (b"JSON", TEXT);
const BIN: (&[u8; 4], &[u8]) = (b"BIN\0", &[0; 4]);

fn codes(bytes: &[u8]) -> Vec<Code> {
    let messages = Options::new().check_bytes(bytes).issues.messages;
    messages.iter().map(|message| message.code).collect()
}

fn with_byte(position: usize, byte: u8) -> Vec<u8> {
    let mut glb = glb_of(&[JSON]);
    glb[position] = byte;
    glb
}

#[test]
fn a_glb_file_is_held_to_its_header() {
    let glb = glb_of(&[JSON]);
    assert_eq!(codes(&glb), []);
    assert_eq!(codes(&glb[..11]), [GLB_UNEXPECTED_END_OF_HEADER]);
    assert_eq!(codes(&glb[..19]), [GLB_UNEXPECTED_END_OF_CHUNK_HEADER]);
    assert_eq!(codes(&glb[..47]), [GLB_UNEXPECTED_END_OF_CHUNK_DATA]);
    assert_eq!(codes(&[&glb[..], b"more"].concat()), [GLB_EXTRA_DATA]);
    assert_eq!(codes(&glb_of(&[])), [GLB_LENGTH_TOO_SMALL]);
    assert_eq!(codes(&with_byte(4, 1)), [GLB_INVALID_VERSION]);
    assert_eq!(codes(&with_byte(8, 52)), [GLB_LENGTH_MISMATCH]);
    assert_eq!(
        codes(&with_byte(8, 44)),
        [GLB_CHUNK_TOO_BIG, GLB_LENGTH_MISMATCH]
    );
}

#[test]
fn chunks_are_aligned_and_in_order() {
    let of = |chunks: &[_]| codes(&glb_of(chunks));
    assert_eq!(of(&[(b"JSON", &TEXT[..27])]), [GLB_CHUNK_LENGTH_UNALIGNED]);
    assert_eq!(of(&[BIN, JSON]), [GLB_UNEXPECTED_FIRST_CHUNK]);
    assert_eq!(of(&[JSON, BIN, BIN]), [GLB_DUPLICATE_CHUNK]);
    assert_eq!(of(&[JSON, (b"BIN\0", b"")]), [GLB_EMPTY_BIN_CHUNK]);
    assert_eq!(of(&[(b"JSON", b"")]), [GLB_EMPTY_CHUNK, INVALID_JSON]);
    assert_eq!(
        of(&[JSON, (b"MINE", b""), BIN]),
        [GLB_UNKNOWN_CHUNK_TYPE, GLB_UNEXPECTED_BIN_CHUNK]
    );
    let needs_bin = Model {
        bin: Vec::new(),
        ..Model::triangle()
    };
    assert!(codes(&needs_bin.glb()).contains(&BUFFER_MISSING_GLB_DATA));
}

#[test]
fn json_that_the_reader_forgives_is_still_invalid() {
    for text in [
        [b"\xEF\xBB\xBF", TEXT].concat(),
        [TEXT, b"\0"].concat(),
        b"{\"asset\":{\"version\":\"2.0\",\"generator\":\"\xE9\"}}".to_vec(),
        br#"{"asset":{"version":"2.0"},"extras":{"a":NaN}}"#.to_vec(),
    ] {
        assert!(gltf_geom::Asset::from_slice(&text).is_ok());
        assert_eq!(codes(&text), [INVALID_JSON]);
    }
}

#[test]
fn a_repeated_key_is_a_warning() {
    let text = br#"{"asset":{"version":"2.0","version":"2.0"}}"#;
    assert_eq!(codes(text), [DUPLICATE_KEY]);
}

#[test]
fn a_file_that_cannot_be_opened_has_a_report_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.glb");
    assert_eq!(errors(&Options::new().check(&path)), [(IO_ERROR, "")]);
    std::fs::write(&path, "version https://git-lfs.github.com/spec/v1\n").unwrap();
    assert!(only(&Options::new().check(&path), GLB_INVALID_MAGIC).contains("git lfs pull"));
}

#[test]
fn buffers_are_confined_as_for_the_reader() {
    let folder = tempfile::tempdir().unwrap();
    let (model, inner) = (Model::triangle(), folder.path().join("inner"));
    assert!(
        Options::new()
            .check(model.write(folder.path(), "a.gltf"))
            .is_valid()
    );
    std::fs::create_dir(&inner).unwrap();
    let path = inner.join("b.gltf");
    std::fs::write(&path, model.gltf("../a.bin")).unwrap();
    assert_eq!(
        errors(&Options::new().check(&path)),
        [(IO_ERROR, "/buffers/0/uri")]
    );
    assert!(Options::new().root(folder.path()).check(&path).is_valid());
}
