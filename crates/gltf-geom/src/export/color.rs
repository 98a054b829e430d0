//! glTF's colours are linear, and viewers of OBJ and PLY take theirs for sRGB (IEC 61966-2-1).

use std::sync::LazyLock;

use crate::scene::MeshView;

/// Fine enough that no cell of the table spans more than one change of byte.
const CELLS: usize = 4096;

pub(super) fn srgb(linear: f32) -> f32 {
    match linear {
        ..=0.003_130_8 => 12.92 * linear,
        1.0.. => 1.0,
        _ => 1.055 * linear.powf(1.0 / 2.4) - 0.055,
    }
}

/// Converts to the nearest sRGB byte by a table, which is ten times as quick as `powf`.
pub(super) struct SrgbBytes {
    /// For each cell, the byte at its start, and the linear value from which the next byte holds.
    cells: Vec<(u8, f32)>,
}

impl SrgbBytes {
    pub fn get() -> &'static Self {
        static TABLE: LazyLock<SrgbBytes> = LazyLock::new(|| {
            let linear = |srgb: f64| {
                if srgb <= 0.04045 {
                    srgb / 12.92
                } else {
                    ((srgb + 0.055) / 1.055).powf(2.4)
                }
            };
            let changes: Vec<f32> = (0..255)
                .map(|byte| linear((f64::from(byte) + 0.5) / 255.0) as f32)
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

impl MeshView<'_> {
    /// The colours as the sRGB bytes that PLY stores. Alpha stays linear.
    pub fn srgb_colors(&self) -> Option<Vec<[u8; 4]>> {
        let (table, colors) = (SrgbBytes::get(), self.colors?);
        Some(colors.iter().map(|&color| table.rgba(color)).collect())
    }
}
