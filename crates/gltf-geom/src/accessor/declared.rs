//! What an accessor's JSON declares besides its layout.

use super::Accessor;
use crate::document::{self, Deferred, Item, Json};
use crate::error::Result;
use crate::handle::raw_json;

impl<'a> Accessor<'a> {
    /// The least of each component over the whole accessor, as the file declares it: in stored
    /// values, never normalized, and not compared with the data.
    pub fn min(&self) -> Result<Option<Vec<f64>>> {
        self.declared("min", |json| &json.min)
    }

    /// The greatest of each component, like [`Self::min`].
    pub fn max(&self) -> Result<Option<Vec<f64>>> {
        self.declared("max", |json| &json.max)
    }

    raw_json!('a);

    /// `min` and `max` as the floats that they are read as, if they are a box in three dimensions.
    pub(crate) fn declared_box(&self) -> Option<[[f32; 3]; 2]> {
        let (json, format) = (self.item()?.lenient(), self.format());
        let as_read = |stored: f64| match format.normalized && format.component.divisor() > 1 {
            true => (stored / f64::from(format.component.divisor())).max(-1.0) as f32,
            false => stored as f32,
        };
        let corner = |declared: &Deferred<Vec<f64>>| {
            let stored = declared.json(self.source.json())?.read::<[f64; 3]>().ok()?;
            // Some exporters declare the normalized values, which would be scaled down twice.
            let is_stored = |value: &f64| !format.normalized || value.fract() == 0.0;
            stored.iter().all(is_stored).then(|| stored.map(as_read))
        };
        let (min, max) = (corner(&json.min)?, corner(&json.max)?);
        let is_range = |axis: usize| min[axis] <= max[axis] && (max[axis] - min[axis]).is_finite();
        (format.components() == 3 && (0..3).all(is_range)).then_some([min, max])
    }

    fn declared(
        &self,
        key: &str,
        pick: fn(&document::Accessor) -> &Deferred<Vec<f64>>,
    ) -> Result<Option<Vec<f64>>> {
        let numbers = self.item().map_or(Ok(None), |item| {
            pick(item.lenient()).get(self.source.json())
        });
        numbers.map_err(|error| error.inside(key).at(self.layout.pointer()))
    }

    fn item(&self) -> Option<&'a Item<document::Accessor>> {
        Some(&self.source.document.accessors[self.index()?])
    }

    fn member(&self, key: &str) -> Option<Json<'a>> {
        self.item()?.json(self.source.json()).get(key)
    }
}
