//! A camera and its projection.

use crate::document;
use crate::error::{Error, ErrorKind, Result};
use crate::handle::handle;

handle! {
    /// One entry of `/cameras`.
    Camera(document::Camera) in cameras
}

/// How a camera projects. Distances are along its node's -z.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Projection {
    /// Further things look smaller.
    Perspective {
        /// The vertical field of view, in radians.
        yfov: f32,
        /// Width over height. `None` stands for the viewport's.
        aspect_ratio: Option<f32>,
        /// The distance to the near plane.
        znear: f32,
        /// The distance to the far plane, if there is one.
        zfar: Option<f32>,
    },
    /// Size does not depend on distance.
    Orthographic {
        /// Half the width of the view.
        xmag: f32,
        /// Half the height of the view.
        ymag: f32,
        /// The distance to the near plane.
        znear: f32,
        /// The distance to the far plane.
        zfar: f32,
    },
}

impl Camera<'_> {
    /// The projection.
    pub fn projection(&self) -> Result<Projection> {
        let json = self.item.needing(&["type"])?;
        let missing = |property| self.blame(ErrorKind::Missing { property }.into());
        let (kind, frustum) = match (json.kind.as_deref(), &json.perspective, &json.orthographic) {
            // Without a type, a lone projection leaves no doubt.
            (Some("perspective"), frustum, _) | (None, frustum @ Some(_), None) => {
                ("perspective", frustum)
            }
            (Some("orthographic"), _, frustum) | (None, None, frustum @ Some(_)) => {
                ("orthographic", frustum)
            }
            (Some(other), ..) => {
                let error =
                    Error::invalid(format_args!("{other:.32}"), "perspective or orthographic");
                return Err(self.blame(error.inside("type")));
            }
            (None, ..) => return Err(missing("type")),
        };
        self.item.needing(&[kind])?;
        let frustum = frustum.as_ref().ok_or_else(|| missing(kind))?;

        let optional = |number: Option<f64>| number.map(|number| number as f32);
        let required = |number, property| {
            let missing = || self.blame(Error::from(ErrorKind::Missing { property }).inside(kind));
            optional(number).ok_or_else(missing)
        };
        let znear = required(frustum.znear, "znear")?;
        Ok(match kind {
            "perspective" => Projection::Perspective {
                yfov: required(frustum.yfov, "yfov")?,
                aspect_ratio: optional(frustum.aspect_ratio),
                znear,
                zfar: optional(frustum.zfar),
            },
            _ => Projection::Orthographic {
                xmag: required(frustum.xmag, "xmag")?,
                ymag: required(frustum.ymag, "ymag")?,
                znear,
                zfar: required(frustum.zfar, "zfar")?,
            },
        })
    }
}
