//! glTF's colours are linear, and viewers of OBJ and PLY take theirs for sRGB.

use crate::material::srgb::SrgbBytes;
use crate::scene::MeshView;

impl MeshView<'_> {
    /// The colours as the sRGB bytes that PLY stores. Alpha stays linear.
    pub fn srgb_colors(&self) -> Option<Vec<[u8; 4]>> {
        let (table, colors) = (SrgbBytes::get(), self.colors?);
        Some(colors.iter().map(|&color| table.rgba(color)).collect())
    }
}
