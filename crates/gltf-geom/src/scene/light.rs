//! The lights of KHR_lights_punctual.

use std::f64::consts::FRAC_PI_4;

use crate::document;
use crate::error::{Error, ErrorKind, Result};
use crate::handle::handle;

handle! {
    /// One of KHR_lights_punctual's lights. Nodes place it.
    Light(document::Light) in lights
}

/// Where a light shines.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum LightKind {
    /// Down its node's -z, from infinitely far away.
    Directional,
    /// In every direction from its node.
    Point,
    /// In a cone down its node's -z.
    Spot {
        /// The angle from the axis at which the light starts to fade, in radians.
        inner_cone_angle: f32,
        /// The angle at which it has faded.
        outer_cone_angle: f32,
    },
}

impl Light<'_> {
    /// Where it shines.
    pub fn kind(&self) -> Result<LightKind> {
        let error = match self.item.needing(&["type"])?.kind.as_deref() {
            Some("directional") => return Ok(LightKind::Directional),
            Some("point") => return Ok(LightKind::Point),
            Some("spot") => {
                let cone = &self.item.needing(&["spot"])?.spot;
                return Ok(LightKind::Spot {
                    inner_cone_angle: cone.inner_cone_angle.unwrap_or(0.0) as f32,
                    outer_cone_angle: cone.outer_cone_angle.unwrap_or(FRAC_PI_4) as f32,
                });
            }
            Some(other) => {
                Error::invalid(format_args!("{other:.32}"), "directional, point or spot")
                    .inside("type")
            }
            None => ErrorKind::Missing { property: "type" }.into(),
        };
        Err(self.blame(error))
    }

    /// The linear colour. The default is white.
    pub fn color(&self) -> Result<[f32; 3]> {
        let [red, green, blue, _] = self.item.needing(&["color"])?.color.unwrap_or([1.0; 4]);
        Ok([red, green, blue].map(|channel| channel as f32))
    }

    /// In lux for a directional light, and in candela for the others. The default is 1.
    pub fn intensity(&self) -> Result<f32> {
        Ok(self.item.needing(&["intensity"])?.intensity.unwrap_or(1.0) as f32)
    }

    /// The distance beyond which the light may be cut off, if there is one.
    pub fn range(&self) -> Result<Option<f32>> {
        Ok(self
            .item
            .needing(&["range"])?
            .range
            .map(|range| range as f32))
    }
}
