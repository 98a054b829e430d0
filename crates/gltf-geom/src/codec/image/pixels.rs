//! A decoded image, in the form in which its decoder left it.
//!
//! Most texels are never looked up, so palettes, small depths and YCbCr are converted texel by
//! texel and not for the whole image.

/// An image of at least one texel.
pub(crate) struct Pixels {
    /// The width and the height.
    pub size: [usize; 2],
    pub storage: Storage,
}

pub(crate) enum Storage {
    Bytes(Interleaved<1>),
    Words(Interleaved<2>),
    Indexed(Indexed),
    YCbCr(YCbCr),
}

/// A way to store texels. Lookups are compiled for each.
pub(crate) trait Texels {
    /// The value of a full channel.
    const MAX: u16 = 255;

    /// The sRGB colour and the alpha of a texel inside the image.
    fn texel(&self, x: usize, y: usize) -> [u16; 4];
}

/// Rows of grey, grey and alpha, RGB or RGBA, with `N` big-endian bytes for each channel.
pub(crate) struct Interleaved<const N: usize> {
    pub bytes: Vec<u8>,
    pub width: usize,
    pub channels: usize,
}

/// Rows of indices into a palette, with the first of each byte in its highest bits.
pub(crate) struct Indexed {
    pub rows: Plane,
    /// 1, 2, 4 or 8.
    pub bits: usize,
    pub palette: Box<[[u8; 4]; 256]>,
}

/// A plane of luma, and two of chroma that may have half its resolution.
pub(crate) struct YCbCr {
    pub planes: [Plane; 3],
    /// Whether the chroma has half the columns, and half the rows.
    pub is_halved: [bool; 2],
    /// Whether halved chroma is blended between its samples, and not repeated.
    pub is_smooth: bool,
    pub chroma_size: [usize; 2],
    pub range: Range,
}

/// Which values of ITU-R BT.601 stand for black and white.
#[derive(Clone, Copy)]
pub(crate) enum Range {
    /// 0 and 255, as in JPEG.
    Full,
    /// 16 and 235, as in WebP.
    Video,
}

pub(crate) struct Plane {
    pub bytes: Vec<u8>,
    pub stride: usize,
}

impl Pixels {
    /// Rows of bytes without padding.
    pub fn interleaved(size: [usize; 2], channels: usize, bytes: Vec<u8>) -> Self {
        let storage = Storage::Bytes(Interleaved {
            bytes,
            width: size[0],
            channels,
        });
        Self { size, storage }
    }

    /// Whether a texel may be less than opaque.
    pub fn has_alpha(&self) -> bool {
        match &self.storage {
            Storage::Bytes(Interleaved { channels, .. })
            | Storage::Words(Interleaved { channels, .. }) => channels % 2 == 0,
            Storage::Indexed(indexed) => indexed.palette.iter().any(|color| color[3] < 255),
            Storage::YCbCr(_) => false,
        }
    }
}

impl Plane {
    #[inline]
    fn at(&self, x: usize, y: usize) -> u8 {
        self.bytes[y * self.stride + x]
    }
}

impl<const N: usize> Texels for Interleaved<N> {
    const MAX: u16 = u16::MAX >> (16 - 8 * N);

    #[inline]
    fn texel(&self, x: usize, y: usize) -> [u16; 4] {
        let values = self.bytes.as_chunks::<N>().0;
        let values = &values[(y * self.width + x) * self.channels..][..self.channels];
        let read = |bytes: [u8; N]| {
            bytes
                .iter()
                .fold(0, |high, &low| high << 8 | u16::from(low))
        };
        match *values {
            [grey] => [grey, grey, grey, [255; N]],
            [grey, alpha] => [grey, grey, grey, alpha],
            [red, green, blue] => [red, green, blue, [255; N]],
            _ => [values[0], values[1], values[2], values[3]],
        }
        .map(read)
    }
}

impl Texels for Indexed {
    #[inline]
    fn texel(&self, x: usize, y: usize) -> [u16; 4] {
        let bit = x * self.bits;
        let index = (self.rows.at(bit / 8, y) << (bit % 8)) >> (8 - self.bits);
        self.palette[usize::from(index)].map(u16::from)
    }
}

impl Texels for YCbCr {
    #[inline]
    fn texel(&self, x: usize, y: usize) -> [u16; 4] {
        // A halved sample lies between two texels, each of which takes three parts of it and one
        // of its other neighbour. libjpeg and libwebp call this fancy upsampling.
        let neighbours = |position: usize, axis: usize| match self.is_halved[axis] {
            true if !self.is_smooth => (position / 2, position / 2),
            true => {
                let other = (position / 2 + position % 2 * 2).saturating_sub(1);
                (position / 2, other.min(self.chroma_size[axis] - 1))
            }
            false => (position, position),
        };
        let ((near_x, far_x), (near_y, far_y)) = (neighbours(x, 0), neighbours(y, 1));
        let chroma = |plane: &Plane| {
            let row = |y| 3 * i32::from(plane.at(near_x, y)) + i32::from(plane.at(far_x, y));
            ((3 * row(near_y) + row(far_y) + 8) >> 4) - 128
        };
        let [luma, blue, red] = &self.planes;
        let (luma, blue, red) = (i32::from(luma.at(x, y)), chroma(blue), chroma(red));

        // BT.601's matrix, in units of 2^-16.
        let (luma, [red_in_red, red_in_green, blue_in_green, blue_in_blue]) = match self.range {
            Range::Full => (luma << 16, [91_881, 46_802, 22_554, 116_130]),
            Range::Video => ((luma - 16) * 76_309, [104_597, 53_279, 25_675, 132_201]),
        };
        let channel = |chroma: i32| ((luma + chroma + (1 << 15)) >> 16).clamp(0, 255) as u16;
        [
            channel(red_in_red * red),
            channel(-red_in_green * red - blue_in_green * blue),
            channel(blue_in_blue * blue),
            255,
        ]
    }
}
