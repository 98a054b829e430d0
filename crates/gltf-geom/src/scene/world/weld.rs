//! Merges a mesh's equal vertices.

use super::attribute::AttributeValues;
use super::duplicates::{Column, first_equal};
use super::mesh::WorldMesh;
use super::texturing::Texturing;
use crate::error::{Result, require_at_most};
use crate::kernel::{self, Level};
use crate::memory::{self, PIECE, interrupt};

impl WorldMesh {
    /// Merges the vertices that are equal in every list, across primitives. -0 equals 0.
    ///
    /// Vertices keep the order of their first copies, and triangles keep theirs. A range's vertices
    /// are then the span that its items use.
    ///
    /// ```
    /// # use gltf_geom::scene::{Flatten, Pose};
    /// # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
    /// let mut mesh = asset.flatten(&Pose::new(), &Flatten::new())?;
    /// let before = mesh.positions.len();
    /// mesh.weld()?;
    /// assert!(mesh.positions.len() < before);
    /// # Ok::<(), gltf_geom::Error>(())
    /// ```
    pub fn weld(&mut self) -> Result<()> {
        self.drop_stale_parts()?;
        self.merge_vertices()
    }

    /// [`Self::weld`], for a mesh that is known to be consistent.
    pub(in crate::scene) fn merge_vertices(&mut self) -> Result<()> {
        let mut numbers =
            first_equal(&self.columns(), self.positions.len(), self.view().threads())?;
        let mut kept = memory::with_capacity(numbers.len())?;
        for vertex in 0..numbers.len() {
            let first = numbers[vertex] as usize;
            numbers[vertex] = if first == vertex {
                kept.len() as u32
            } else {
                numbers[first]
            };
            kept.extend((first == vertex).then_some(vertex as u32));
        }
        self.keep_vertices(&kept, &numbers)
    }

    /// Fails unless the lists go together, and drops the ranges and texturing that do not.
    pub(super) fn drop_stale_parts(&mut self) -> Result<()> {
        require_at_most(
            "vertices or triangles",
            self.positions.len().max(self.triangles.len()),
            u32::MAX,
        )?;
        if self.view().checked()?.ranges.is_empty() {
            self.ranges.clear();
        }
        if self.view().valid_texturing().is_none() {
            self.texturing = None;
        }
        Ok(())
    }

    /// Every list that has a row for each vertex.
    fn columns(&self) -> Vec<Column<'_>> {
        let mut columns = vec![Column::floats(&self.positions)];
        columns.extend(self.normals.as_deref().map(Column::floats));
        columns.extend(self.tangents.as_deref().map(Column::floats));
        columns.extend(self.uvs.as_deref().map(Column::floats));
        columns.extend(self.colors.as_deref().map(Column::floats));
        if let Some(Texturing {
            tints, uvs, slots, ..
        }) = &self.texturing
        {
            columns.extend([
                Column::floats(tints),
                Column::floats(uvs),
                Column::integers(slots, 1),
            ]);
        }
        columns.extend(
            self.attributes
                .iter()
                .map(|attribute| match &attribute.values {
                    AttributeValues::Floats(values) => {
                        Column::flat_floats(values, attribute.components)
                    }
                    AttributeValues::Integers(values) => {
                        Column::integers(values, attribute.components)
                    }
                }),
        );
        columns
    }

    /// Keeps these vertices, which must be in order, and gives each index its new number.
    pub(super) fn keep_vertices(&mut self, kept: &[u32], numbers: &[u32]) -> Result<()> {
        if kept.len() == self.positions.len() {
            return Ok(());
        }
        keep_rows(&mut self.positions, 1, kept);
        self.normals
            .iter_mut()
            .for_each(|list| keep_rows(list, 1, kept));
        self.tangents
            .iter_mut()
            .for_each(|list| keep_rows(list, 1, kept));
        self.uvs
            .iter_mut()
            .for_each(|list| keep_rows(list, 1, kept));
        self.colors
            .iter_mut()
            .for_each(|list| keep_rows(list, 1, kept));
        if let Some(texturing) = &mut self.texturing {
            keep_rows(&mut texturing.tints, 1, kept);
            keep_rows(&mut texturing.uvs, 1, kept);
            keep_rows(&mut texturing.slots, 1, kept);
            texturing.colors_hash = Texturing::hash(self.colors.as_deref().unwrap_or_default());
        }
        for attribute in &mut self.attributes {
            match &mut attribute.values {
                AttributeValues::Floats(list) => {
                    keep_rows(list.to_mut(), attribute.components, kept)
                }
                AttributeValues::Integers(list) => {
                    keep_rows(list.to_mut(), attribute.components, kept)
                }
            }
        }

        let threads = self.view().threads();
        for indices in [
            self.triangles.as_flattened_mut(),
            self.lines.as_flattened_mut(),
            &mut self.points,
        ] {
            threads.for_pieces(indices, PIECE / 4, |(), _, piece| {
                piece
                    .iter_mut()
                    .for_each(|index| *index = numbers[*index as usize]);
                Ok(())
            })?;
        }
        self.measure_ranges();
        Ok(())
    }

    /// Sets each range's vertices to the span that its items use.
    pub(super) fn measure_ranges(&mut self) {
        let mut ranges = std::mem::take(&mut self.ranges);
        let view = self.view();
        for range in &mut ranges {
            let span = view
                .indices(range)
                .and_then(|indices| kernel::span(Level::new(), indices));
            range.vertices = span.map_or(0..0, |(least, most)| least..most + 1);
        }
        self.ranges = ranges;
    }
}

/// Keeps these rows of `width` items, which must be in order.
#[inline]
pub(super) fn keep_rows<T: Copy>(list: &mut Vec<T>, width: usize, kept: &[u32]) {
    interrupt::check();
    for (to, &from) in kept.iter().enumerate() {
        list.copy_within(
            from as usize * width..(from as usize + 1) * width,
            to * width,
        );
    }
    list.truncate(kept.len() * width);
    list.shrink_to_fit();
}
