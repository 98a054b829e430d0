//! glTF's colours are linear, and viewers of OBJ and PLY take theirs for sRGB.

use std::borrow::Cow;

use crate::error::Result;
use crate::material::srgb::{SrgbBytes, to_linear};
use crate::memory;
use crate::scene::MeshView;

impl<'a> MeshView<'a> {
    /// The colours as the sRGB bytes that PLY stores. Alpha stays linear.
    pub fn srgb_colors(&self) -> Option<Vec<[u8; 4]>> {
        Some(self.colors?.iter().map(self.to_srgb_bytes()).collect())
    }

    /// A function from one of the mesh's colours to its sRGB bytes.
    pub(super) fn to_srgb_bytes(self) -> impl Fn(&[f32; 4]) -> [u8; 4] + use<> {
        let table = (!self.is_srgb).then(SrgbBytes::get);
        move |&color| match table {
            Some(table) => table.rgba(color),
            None => color.map(|channel| (channel * 255.0 + 0.5) as u8),
        }
    }

    /// The colours as glTF has them.
    pub(super) fn linear_colors(&self) -> Result<Option<Cow<'a, [[f32; 4]]>>> {
        let Some(colors) = self.colors.filter(|_| self.is_srgb) else {
            return Ok(self.colors.map(Cow::Borrowed));
        };
        let linear = |channel: f32| to_linear(channel.into()) as f32;
        let mut converted = memory::prepared(colors.len())?;
        converted.extend(
            colors
                .iter()
                .map(|&[r, g, b, a]| [linear(r), linear(g), linear(b), a]),
        );
        Ok(Some(converted.into()))
    }
}
