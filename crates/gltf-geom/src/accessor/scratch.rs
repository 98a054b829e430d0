//! Reads a piece of a layout that is to be looked at and not kept.

use super::{Destination, Layout};
use crate::element::Component;
use crate::error::Result;
use crate::memory;
use crate::source::{Source, Window};

/// Memory that one thread reads piece after piece into.
#[derive(Default)]
pub(crate) struct ReadBuffer(Vec<u32>);

impl ReadBuffer {
    /// The elements of a layout as a 32-bit type, borrowed from the source where they can be.
    pub fn read<'r, C: Component>(
        &'r mut self,
        source: &'r Source<'_>,
        window: &mut Window,
        layout: &Layout,
    ) -> Result<&'r [C]> {
        if let Some(Ok(values)) = layout
            .borrow(source, C::TYPE)?
            .map(bytemuck::try_cast_slice)
        {
            return Ok(values);
        }
        let values = memory::scratch(&mut self.0, layout.count() * layout.format().components())?;
        let to = Destination {
            bytes: bytemuck::cast_slice_mut(values),
            component: C::TYPE,
            stride: layout.size_as(C::TYPE),
            is_zeroed: false,
        };
        layout.read(source, window, to)?;
        Ok(bytemuck::cast_slice(values))
    }
}
