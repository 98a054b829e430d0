//! Writes the triangles, lines and points, turning mirrored triangles over.

use bytemuck::Pod;

use super::deform::{Frame, Winding};
use crate::error::Result;
use crate::memory::{Output, PIECE, Threads};

/// All the `count` items that have `N` corners, in the memory of `items` if that is enough.
pub(super) fn write<const N: usize>(
    frame: &Frame<'_>,
    threads: Threads,
    items: Vec<[u32; N]>,
    count: usize,
) -> Result<Vec<[u32; N]>>
where
    [u32; N]: Pod,
{
    if count == 0 {
        return Ok(Vec::new());
    }
    let of_kind = |range: &usize| usize::from(frame.ranges[*range].corners) == N;
    let ranges: Vec<usize> = (0..frame.ranges.len()).filter(of_kind).collect();
    let mut items = Output::reuse(items, count)?;

    threads.for_pieces(
        items.region(),
        PIECE / (4 * N),
        |(), mut next, mut piece| {
            let start =
                ranges.partition_point(|&range| frame.ranges[range].items.end as usize <= next);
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
        },
    )?;
    Ok(items.into_vec())
}

fn write_range<const N: usize>(
    frame: &Frame<'_>,
    range: usize,
    first: usize,
    out: &mut [[u32; N]],
) {
    let topology = frame.loaded.topology(frame.primitive(range));
    let base = frame.ranges[range].vertices.start;
    topology.write_corners(
        &frame.loaded.streams,
        first * N,
        base,
        out.as_flattened_mut(),
    );
    if N != 3 {
        return;
    }

    let (triangles, deformation) = (
        out.as_flattened_mut().as_chunks_mut::<3>().0,
        frame.deformation(range),
    );
    match (deformation.winding, deformation.skin) {
        (Winding::Reversed, _) => triangles
            .iter_mut()
            .for_each(|triangle| triangle.swap(1, 2)),
        (Winding::Mixed, Some((skinning, joints))) => {
            for triangle in triangles {
                if skinning.mirrors(joints, triangle.map(|corner| (corner - base) as usize))
                    != deformation.matrix_mirrors()
                {
                    triangle.swap(1, 2);
                }
            }
        }
        _ => {}
    }
}
