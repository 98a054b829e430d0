//! PNG, through the `png` crate. Gamma and colour profiles are ignored, as glTF demands.

use std::io::Cursor;

use png::{BitDepth, ColorType, Info, Limits, Transformations};

use super::Decoder;
use super::pixels::{Indexed, Interleaved, Pixels, Plane, Storage};
use crate::error::{Error, Result};
use crate::memory::{self, Output};

pub(super) const DECODER: Decoder = Decoder {
    name: "PNG",
    measure,
    decode,
};

/// The decoder keeps a few rows beside the image, which matters if the image has only a few.
const SPARE_ROWS: u64 = 8;

fn corrupt(error: png::DecodingError) -> Error {
    Error::corrupt(DECODER.name, error)
}

fn measure(file: &[u8]) -> Result<u64> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    let info = decoder.read_header_info().map_err(corrupt)?;
    // A transparent colour, which the header does not show, adds a channel.
    let channels = info.color_type.samples().next_multiple_of(2) as u64;
    let row = u64::from(info.width) * channels * (info.bit_depth as u64).div_ceil(8);
    Ok(row.saturating_mul(u64::from(info.height) + SPARE_ROWS))
}

fn decode(file: &[u8]) -> Result<Pixels> {
    // The crate counts a row and the chunks that it keeps, whose buffer grows by doubling.
    let bytes = memory::size(measure(file)?.saturating_add(4 * file.len() as u64))?;
    let mut decoder = png::Decoder::new_with_limits(Cursor::new(file), Limits { bytes });
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info().map_err(corrupt)?;
    let is_indexed = header.color_type.samples() == 1 && header.bit_depth != BitDepth::Sixteen;
    if !is_indexed {
        decoder.set_transformations(Transformations::EXPAND);
    }

    let mut reader = decoder.read_info().map_err(corrupt)?;
    let mut bytes = Output::new(reader.output_buffer_size().unwrap_or(usize::MAX))?;
    let frame = reader.next_frame(bytes.region().take()).map_err(corrupt)?;
    let (bytes, channels) = (bytes.into_vec(), frame.color_type.samples());
    let size = [frame.width as usize, frame.height as usize];
    let storage = match frame.bit_depth {
        bits if is_indexed => Storage::Indexed(Indexed {
            rows: Plane {
                bytes,
                stride: frame.line_size,
            },
            bits: bits as usize,
            palette: palette(reader.info())?,
        }),
        BitDepth::Sixteen => Storage::Words(Interleaved {
            bytes,
            width: size[0],
            channels,
        }),
        _ => return Ok(Pixels::interleaved(size, channels, bytes)),
    };
    Ok(Pixels { size, storage })
}

/// The colour of each index or shade of grey. An index past the palette is black, as in browsers.
fn palette(info: &Info<'_>) -> Result<Box<[[u8; 4]; 256]>> {
    let mut palette = Box::new([[0, 0, 0, 255]; 256]);
    let transparency = info.trns.as_deref().unwrap_or_default();
    if info.color_type == ColorType::Indexed {
        let absent = || Error::corrupt(DECODER.name, "the palette is missing");
        let colors = info.palette.as_deref().ok_or_else(absent)?;
        for (entry, color) in palette.iter_mut().zip(colors.chunks_exact(3)) {
            entry[..3].copy_from_slice(color);
        }
        for (entry, &alpha) in palette.iter_mut().zip(transparency) {
            entry[3] = alpha;
        }
    } else {
        let white = u8::MAX >> (8 - info.bit_depth as u8);
        for (entry, shade) in palette.iter_mut().zip(0..=white) {
            entry[..3].fill(shade * (255 / white));
            if transparency.last() == Some(&shade) {
                entry[3] = 0;
            }
        }
    }
    Ok(palette)
}
