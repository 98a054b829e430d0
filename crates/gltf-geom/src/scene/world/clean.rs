//! Drops a mesh's degenerate and duplicate triangles.

use super::duplicates::{Column, first_equal};
use super::mesh::WorldMesh;
use super::weld::keep_rows;
use crate::error::Result;
use crate::memory::{self, PIECE, interrupt};
use crate::mesh::generate::area_vector;

impl WorldMesh {
    /// Drops each triangle that has no area, or has the positions and the winding of an earlier
    /// one. The back of a triangle is another triangle. Vertices and ranges left unused go too.
    pub fn clean(&mut self) -> Result<()> {
        self.drop_stale_parts()?;
        self.drop_triangles()
    }

    /// [`Self::clean`], for a mesh that is known to be consistent.
    pub(in crate::scene) fn drop_triangles(&mut self) -> Result<()> {
        let kept = self.distinct_triangles()?;
        if kept.len() == self.triangles.len() {
            return Ok(());
        }
        keep_rows(&mut self.triangles, 1, &kept);
        let renumbered = |item: u32| kept.partition_point(|&triangle| triangle < item) as u32;
        self.ranges.retain_mut(|range| {
            if range.corners == 3 {
                range.items = renumbered(range.items.start)..renumbered(range.items.end);
            }
            !range.items.is_empty()
        });
        self.measure_ranges();
        interrupt::check();

        // Each vertex in use is marked with 1, and then given its new number.
        let mut numbers = memory::zeroed::<u32>(self.positions.len())?;
        let view = self.view();
        (1..=3)
            .flat_map(|corners| view.corners(corners))
            .for_each(|&index| numbers[index as usize] = 1);
        let mut used = memory::with_capacity(numbers.len())?;
        for (vertex, number) in numbers
            .iter_mut()
            .enumerate()
            .filter(|(_, mark)| **mark == 1)
        {
            *number = used.len() as u32;
            used.push(vertex as u32);
        }
        self.keep_vertices(&used, &numbers)
    }

    /// The triangles to keep, in order.
    fn distinct_triangles(&self) -> Result<Vec<u32>> {
        /// The key of every triangle without area, which no other triangle can have.
        const DEGENERATE: [u32; 3] = [0; 3];

        let (threads, count) = (self.view().threads(), self.triangles.len());
        let points = first_equal(
            &[Column::floats(&self.positions)],
            self.positions.len(),
            threads,
        )?;
        let keys = threads.filled(count, PIECE / 12, |(), first, keys: &mut [[u32; 3]]| {
            for (key, triangle) in keys.iter_mut().zip(&self.triangles[first..]) {
                let area = area_vector(triangle.map(|corner| self.positions[corner as usize]));
                let [a, b, c] = triangle.map(|corner| points[corner as usize]);
                *key = if area == glam::DVec3::ZERO {
                    DEGENERATE
                } else {
                    [a, b, c].min([b, c, a]).min([c, a, b])
                };
            }
            Ok(())
        })?;
        let mut firsts = first_equal(&[Column::integers(keys.as_flattened(), 3)], count, threads)?;
        let mut next = 0;
        firsts.retain(|&first| {
            next += 1;
            first as usize == next - 1 && keys[next - 1] != DEGENERATE
        });
        Ok(firsts)
    }
}
