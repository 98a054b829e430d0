//! JPEG, through `zune-jpeg`. EXIF rotation and colour profiles are ignored, as glTF demands.

use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::Decoder;
use super::pixels::{Pixels, Plane, Range, Storage, YCbCr};
use crate::error::{Error, Result};
use crate::memory::Output;

pub(super) const DECODER: Decoder = Decoder {
    name: "JPEG",
    measure,
    decode,
};

/// Images are padded to whole units of coding, which have at most this many pixels a side.
const LARGEST_UNIT: usize = 32;

type Reader<'f> = JpegDecoder<ZCursor<&'f [u8]>>;

fn corrupt(error: DecodeErrors) -> Error {
    Error::corrupt(DECODER.name, error.to_string().trim())
}

/// Reads the headers, which give the size.
fn open(file: &[u8]) -> Result<(Reader<'_>, [usize; 2])> {
    // Unless it is strict, the decoder fills whatever a damaged file lacks with grey.
    let options = DecoderOptions::default()
        .set_strict_mode(true)
        .set_max_width(u16::MAX.into())
        .set_max_height(u16::MAX.into());
    let mut reader = JpegDecoder::new_with_options(ZCursor::new(file), options);
    reader.decode_headers().map_err(corrupt)?;
    match reader.dimensions() {
        Some((width, height @ 1..)) => Ok((reader, [width, height])),
        _ => Err(Error::corrupt(DECODER.name, "the header gives no height")),
    }
}

fn measure(file: &[u8]) -> Result<u64> {
    let (reader, size) = open(file)?;
    let [width, height] = size.map(|side| side.next_multiple_of(LARGEST_UNIT) as u64);
    let components = reader.info().map_or(4, |info| u64::from(info.components));
    let coefficients = match reader.buffers_all_coefficients() {
        Some(false) => 0,
        _ => components * size_of::<i16>() as u64,
    };
    Ok(width * height * (3 + coefficients))
}

fn decode(file: &[u8]) -> Result<Pixels> {
    let (mut reader, size) = open(file)?;
    if let Some(planes) = decode_planes(&mut reader)? {
        let storage = Storage::YCbCr(planes);
        return Ok(Pixels { size, storage });
    }
    let mut bytes = Output::new(reader.output_buffer_size().unwrap_or(usize::MAX))?;
    reader.decode_into(bytes.region().take()).map_err(corrupt)?;
    Ok(Pixels::interleaved(size, 3, bytes.into_vec()))
}

/// The planes as they are stored, if they are YCbCr with full or halved chroma, as nearly all are.
fn decode_planes(reader: &mut Reader<'_>) -> Result<Option<YCbCr>> {
    if reader.input_colorspace() != Some(ColorSpace::YCbCr) {
        return Ok(None);
    }
    let mut raw = reader.raw_output();
    let (Some(3), Some([luma, blue, red, _])) = (raw.num_components(), raw.layout()) else {
        return Ok(None);
    };
    let factors = [luma, blue, red].map(|plane| {
        [
            plane.horizontal_sampling_factor,
            plane.vertical_sampling_factor,
        ]
    });
    let [halving @ [1 | 2, 1 | 2], [1, 1], [1, 1]] = factors else {
        return Ok(None);
    };

    let layout = [luma, blue, red];
    let [y, cb, cr] = layout.map(|plane| Output::new(plane.byte_size));
    let mut planes = [y?, cb?, cr?];
    raw.set_input_complete();
    raw.decode_into_planes(&mut planes.each_mut().map(|plane| plane.region().take()))
        .map_err(corrupt)?;
    let mut strides = layout.iter().map(|plane| plane.stride);
    Ok(Some(YCbCr {
        planes: planes.map(|bytes| Plane {
            bytes: bytes.into_vec(),
            stride: strides.next().unwrap_or_default(),
        }),
        is_halved: halving.map(|factor| factor == 2),
        // libjpeg, which browsers use, does not blend the chroma of the narrowest images.
        is_smooth: halving[0] == 1 || blue.width > 2,
        chroma_size: [blue.width, blue.height],
        range: Range::Full,
    }))
}
