//! A primitive's bounds, in its mesh's own space.

use fearless_simd::Level;

use super::world::Bounds;
use crate::error::{ErrorKind, Result};
use crate::kernel::vectors;
use crate::mesh::Primitive;

impl Primitive<'_> {
    /// The box around [`Self::positions`], unmorphed, as `POSITION` declares it. Only if that lacks
    /// a usable `min` and `max` are the positions read. `None` if there are none.
    pub fn bounds(&self) -> Result<Option<Bounds>> {
        let Some(positions) = self.attribute("POSITION")?.filter(|it| it.count() > 0) else {
            return Ok(None);
        };
        if let Some([min, max]) = positions.declared_box() {
            return Ok(Some(Bounds { min, max }));
        }
        let extent = vectors::extent(Level::new(), &self.positions()?.unwrap_or_default());
        let [min, max] = extent.ok_or_else(|| self.blame(ErrorKind::NotFinite.into()))?;
        Ok(Some(Bounds { min, max }))
    }
}
