//! The sRGB curve of IEC 61966-2-1, both ways.

use std::sync::LazyLock;

/// Fine enough that no cell of the table spans more than one change of byte.
const CELLS: usize = 4096;

pub(crate) fn to_srgb(linear: f32) -> f32 {
    match linear {
        ..=0.003_130_8 => 12.92 * linear,
        1.0.. => 1.0,
        _ => 1.055 * linear.powf(1.0 / 2.4) - 0.055,
    }
}

pub(crate) fn to_linear(srgb: f64) -> f64 {
    match srgb {
        ..=0.04045 => srgb / 12.92,
        _ => ((srgb + 0.055) / 1.055).powf(2.4),
    }
}

/// The linear value of each sRGB value from 0 to `max`, which is that of 8 or of 16 bits.
pub(super) fn linear_values(max: u16) -> &'static [f32] {
    fn table(max: u16) -> Vec<f32> {
        let linear = |value| to_linear(f64::from(value) / f64::from(max)) as f32;
        (0..=max).map(linear).collect()
    }
    static BYTES: LazyLock<Vec<f32>> = LazyLock::new(|| table(255));
    static WORDS: LazyLock<Vec<f32>> = LazyLock::new(|| table(u16::MAX));
    if max == 255 { &BYTES } else { &WORDS }
}

/// Converts to the nearest sRGB byte by a table, which is ten times as quick as `powf`.
pub(crate) struct SrgbBytes {
    /// For each cell, the byte at its start, and the linear value from which the next byte holds.
    cells: Vec<(u8, f32)>,
}

impl SrgbBytes {
    pub fn get() -> &'static Self {
        static TABLE: LazyLock<SrgbBytes> = LazyLock::new(|| {
            let changes: Vec<f32> = (0..255)
                .map(|byte| to_linear((f64::from(byte) + 0.5) / 255.0) as f32)
                .collect();
            let cell = |cell: usize| {
                let byte = changes.partition_point(|&change| change <= cell as f32 / CELLS as f32);
                (byte as u8, changes.get(byte).copied().unwrap_or(f32::NAN))
            };
            SrgbBytes {
                cells: (0..=CELLS).map(cell).collect(),
            }
        });
        &TABLE
    }

    /// Alpha is linear in both.
    #[inline]
    pub fn rgba(&self, [red, green, blue, alpha]: [f32; 4]) -> [u8; 4] {
        let byte = |linear: f32| {
            let (byte, change) = self.cells[((linear * CELLS as f32) as usize).min(CELLS)];
            byte + u8::from(linear >= change)
        };
        [
            byte(red),
            byte(green),
            byte(blue),
            (alpha * 255.0 + 0.5) as u8,
        ]
    }
}
