//! Writes the triangles, lines and points, turning mirrored triangles over.

use super::frame::{Frame, Winding};
use crate::error::Result;
use crate::memory::{PIECE, Pages, Threads};

/// Fills in the list of all the items that have `N` corners.
pub(super) fn write<const N: usize>(
    frame: &Frame<'_>,
    threads: Threads,
    items: &mut [[u32; N]],
    is_fresh: bool,
) -> Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    let of_kind = |range: &usize| usize::from(frame.ranges[*range].corners) == N;
    let ranges: Vec<usize> = (0..frame.ranges.len()).filter(of_kind).collect();
    let pages = is_fresh.then(|| Pages::new(items));

    threads.for_pieces(items, PIECE / (4 * N), |(), mut next, mut piece| {
        pages.as_ref().inspect(|pages| pages.prepare(piece));
        let start = ranges.partition_point(|&range| frame.ranges[range].items.end as usize <= next);
        for &range in &ranges[start..] {
            let items = &frame.ranges[range].items;
            let count = piece.len().min(items.end as usize - next);
            let Some(out) = piece.split_off_mut(..count).filter(|out| !out.is_empty()) else {
                break;
            };
            write_range(frame, range, next - items.start as usize, out);
            next += count;
        }
        Ok(())
    })
}

fn write_range<const N: usize>(
    frame: &Frame<'_>,
    range: usize,
    first: usize,
    out: &mut [[u32; N]],
) {
    let (topology, base) = (
        frame.shapes.topology(frame.shape(range)),
        frame.ranges[range].vertices.start,
    );
    topology.write_corners(
        &frame.shapes.streams,
        first * N,
        base,
        out.as_flattened_mut(),
    );
    if N != 3 {
        return;
    }

    let (triangles, motion) = (
        out.as_flattened_mut().as_chunks_mut::<3>().0,
        frame.motion(range),
    );
    match (motion.winding, motion.skin) {
        (Winding::Reversed, _) => triangles
            .iter_mut()
            .for_each(|triangle| triangle.swap(1, 2)),
        (Winding::Mixed, Some((skinning, joints))) => {
            for triangle in triangles {
                if skinning.mirrors(joints, triangle.map(|corner| (corner - base) as usize))
                    != motion.matrix_mirrors()
                {
                    triangle.swap(1, 2);
                }
            }
        }
        _ => {}
    }
}
