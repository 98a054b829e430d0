//! WebP, through `image-webp`. An animation gives its first frame.

use std::io::Cursor;

use image_webp::vp8::Vp8Decoder;
use image_webp::{DecodingError, WebPDecoder};

use super::Decoder;
use super::pixels::{Pixels, Plane, Range, Storage, YCbCr};
use crate::error::{Error, Result};
use crate::memory::Output;

pub(super) const DECODER: Decoder = Decoder {
    name: "WebP",
    measure,
    decode,
};

/// Lossy images are padded to whole macroblocks, which have this many pixels a side.
const MACROBLOCK: usize = 16;

fn corrupt(error: DecodingError) -> Error {
    Error::corrupt(DECODER.name, error)
}

/// A file whose headers have been read.
struct Reader<'f> {
    decoder: WebPDecoder<Cursor<&'f [u8]>>,
    size: [usize; 2],
    /// The VP8 frame, if that is all that there is to the image.
    only_frame: Option<&'f [u8]>,
}

fn open(file: &[u8]) -> Result<Reader<'_>> {
    let decoder = WebPDecoder::new(Cursor::new(file)).map_err(corrupt)?;
    let size = <[u32; 2]>::from(decoder.dimensions()).map(|side| side as usize);
    let frame = lossy_frame(file);
    // The crate would allocate a frame of any size before comparing it with the image's.
    if let Some(&[w0, w1, h0, h1]) = frame.and_then(|frame| frame.get(6..10)) {
        let sides = [[w0, w1], [h0, h1]].map(|side| usize::from(u16::from_le_bytes(side) & 0x3fff));
        let is_inside = sides[0] <= size[0] && sides[1] <= size[1];
        if sides != size && !(decoder.is_animated() && is_inside) {
            return Err(corrupt(DecodingError::InconsistentImageSizes));
        }
    }
    Ok(Reader {
        only_frame: frame.filter(|_| !decoder.has_alpha() && !decoder.is_animated()),
        decoder,
        size,
    })
}

/// The contents of the first chunk of pixels, if it is lossy (RFC 9649, section 2).
fn lossy_frame(file: &[u8]) -> Option<&[u8]> {
    let mut rest = file.get(12..)?;
    loop {
        let (name, after) = rest.split_first_chunk::<4>()?;
        let (length, contents) = after.split_first_chunk()?;
        let length = u32::from_le_bytes(*length) as usize;
        rest = match name {
            b"VP8 " => return Some(contents.get(..length).unwrap_or(contents)),
            b"VP8L" => return None,
            // An animation's frame has chunks of its own, after its place and duration.
            b"ANMF" => contents.get(16..)?,
            _ => contents.get(length.checked_next_multiple_of(2)?..)?,
        };
    }
}

fn measure(file: &[u8]) -> Result<u64> {
    let reader = open(file)?;
    let [width, height] = reader
        .size
        .map(|side| side.next_multiple_of(MACROBLOCK) as u64);
    // Beside the result, the crate may hold an RGBA copy, the planes and an animation's canvas.
    Ok(width * height * if reader.only_frame.is_some() { 2 } else { 16 })
}

fn decode(file: &[u8]) -> Result<Pixels> {
    let Reader {
        mut decoder,
        size,
        only_frame,
    } = open(file)?;
    if let Some(frame) = only_frame {
        let frame = Vp8Decoder::decode_frame(frame).map_err(corrupt)?;
        let stride = size[0].next_multiple_of(MACROBLOCK);
        let planes = [
            (frame.ybuf, stride),
            (frame.ubuf, stride / 2),
            (frame.vbuf, stride / 2),
        ];
        let storage = Storage::YCbCr(YCbCr {
            planes: planes.map(|(bytes, stride)| Plane { bytes, stride }),
            is_halved: [true; 2],
            is_smooth: true,
            chroma_size: size.map(|side| side.div_ceil(2)),
            range: Range::Video,
        });
        return Ok(Pixels { size, storage });
    }
    let mut bytes = Output::new(decoder.output_buffer_size().unwrap_or(usize::MAX))?;
    decoder.read_image(bytes.region().take()).map_err(corrupt)?;
    let channels = if decoder.has_alpha() { 4 } else { 3 };
    Ok(Pixels::interleaved(size, channels, bytes.into_vec()))
}
