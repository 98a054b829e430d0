//! Points on a mesh, with the mesh's values at each.

use bytemuck::Pod;
use glam::Vec3;

use super::attribute::{Attribute, AttributeValues};
use super::mesh::{MeshView, WorldMesh};
use super::picking::{Picker, no_surface};
use super::texturing::Texturing;
use crate::error::{Error, Result};
use crate::material::AlphaMode;
use crate::memory::{self, Output, Region, interrupt};
use crate::mesh::generate::flat_normal;

/// The samples in a piece of work.
const BATCH: usize = 4096;
/// A sample's cache misses take about as long as writing this many bytes of fresh memory.
const COST: usize = 128;
/// A surface counts as wholly masked out after this many places in a row are.
const MOST_REJECTIONS: usize = 1 << 18;

/// Points on a mesh, in no particular order, so that any prefix is a fair sample too.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Samples {
    /// The points.
    pub positions: Vec<[f32; 3]>,
    /// Unit normals, as [`SampleNormals`] says.
    pub normals: Vec<[f32; 3]>,
    /// The mesh's UVs, interpolated.
    pub uvs: Option<Vec<[f32; 2]>>,
    /// The base colour at each point, if the mesh has [`Texturing`]; else its colours, interpolated.
    pub colors: Option<Vec<[f32; 4]>>,
    /// The triangle that each point lies on; for a point cloud, its position in the mesh's `points`.
    pub triangles: Vec<u32>,
    /// The weight of each of that triangle's corners.
    pub barycentric: Vec<[f32; 3]>,
    /// The position in `/nodes` of each point's node, or -1.
    pub nodes: Vec<i32>,
    /// The position in `/materials` of each point's material, or -1.
    pub materials: Vec<i32>,
    /// The mesh's attributes. Floats are interpolated. Integers, and with them the joints' weights,
    /// are those of the nearest corner.
    pub attributes: Vec<Attribute<'static>>,
}

/// Which normals samples get.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
pub enum SampleNormals {
    /// The mesh's, interpolated; the triangles' own, if it has none.
    #[default]
    Vertex,
    /// The triangles' own. The points of a cloud keep theirs.
    Face,
}

impl Samples {
    /// The samples as a mesh of points, in the same space as `surface`, which they came from.
    ///
    /// Its attributes include `sample_triangles`, `barycentric`, `nodes` and `materials`.
    pub fn into_points(self, surface: &WorldMesh) -> WorldMesh {
        fn integers(name: &str, values: Vec<impl Into<i64>>) -> Attribute<'static> {
            Attribute::integers(name, 1, values.into_iter().map(Into::into).collect())
        }
        let mut attributes = self.attributes;
        attributes.extend([
            integers("sample_triangles", self.triangles),
            Attribute::floats("barycentric", 3, self.barycentric.into_flattened()),
            integers("nodes", self.nodes),
            integers("materials", self.materials),
        ]);
        WorldMesh {
            points: (0..self.positions.len() as u32).collect(),
            positions: self.positions,
            normals: Some(self.normals),
            uvs: self.uvs,
            colors: self.colors,
            attributes,
            is_srgb: surface.is_srgb,
            skeleton: surface.skeleton.clone(),
            origin: surface.origin,
            unit: surface.unit,
            warnings: surface.warnings.clone(),
            threads: surface.threads,
            ..WorldMesh::default()
        }
    }
}

impl WorldMesh {
    /// Points spread evenly, at random, over the triangles. The same seed gives the same points,
    /// on any number of threads. Fails if there is no area, or a position is not finite.
    ///
    /// With [`Flatten::material_colors`](crate::scene::Flatten::material_colors), parts that are
    /// masked out get no points. A mesh without triangles gives its own points in a random order,
    /// and repeats none until all are used.
    ///
    /// ```
    /// # use gltf_geom::scene::{Flatten, Pose};
    /// # let asset = gltf_geom::Asset::open("samples/torus.glb")?;
    /// let mesh = asset.flatten(&Pose::new(), &Flatten::new())?;
    /// let samples = mesh.sample(1000, 7)?;
    /// assert_eq!(samples.positions.len(), 1000);
    /// # Ok::<(), gltf_geom::Error>(())
    /// ```
    pub fn sample(&self, count: usize, seed: u64) -> Result<Samples> {
        self.view().sample(count, seed)
    }
}

impl MeshView<'_> {
    /// Like [`WorldMesh::sample`].
    pub fn sample(&self, count: usize, seed: u64) -> Result<Samples> {
        self.sample_with(count, seed, SampleNormals::Vertex)
    }

    /// Like [`WorldMesh::sample`], with a choice of normals.
    pub fn sample_with(&self, count: usize, seed: u64, normals: SampleNormals) -> Result<Samples> {
        let sampler = Sampler::new(*self, normals)?;
        self.bounds()?;
        let picker = Picker::new(self, count, seed)?;
        sampler.run(count, |first, items, barycentric| {
            picker.pick(first..first + items.len(), 0, items, barycentric);
            sampler.replace_masked(&picker, first, items, barycentric)
        })
    }

    /// Samples at the places that earlier ones had, such as on another frame of the same mesh.
    ///
    /// ```
    /// use gltf_geom::scene::{Flatten, Pose, SampleNormals};
    ///
    /// let asset = gltf_geom::Asset::open("samples/arm.glb")?;
    /// let mut poser = asset.poser(&Flatten::new());
    /// let rest = poser.pose(&Pose::new())?.sample(100, 7)?;
    /// let frame = poser.pose(&Pose::new().animation("Wave", 0.5))?.view();
    /// let moved = frame.sample_at(&rest.triangles, &rest.barycentric, SampleNormals::Face)?;
    /// assert_ne!(moved.positions, rest.positions);
    /// # Ok::<(), gltf_geom::Error>(())
    /// ```
    pub fn sample_at(
        &self,
        triangles: &[u32],
        barycentric: &[[f32; 3]],
        normals: SampleNormals,
    ) -> Result<Samples> {
        let sampler = Sampler::new(*self, normals)?;
        if triangles.len() != barycentric.len() {
            return Err(Error::usage(
                "the samples' triangles and barycentric coordinates differ in length",
            ));
        }
        let count = self.corners(sampler.corners).len() / sampler.corners;
        if let Some(&item) = triangles.iter().find(|&&item| item as usize >= count) {
            return Err(Error::no_such(
                if sampler.corners == 3 {
                    "triangle"
                } else {
                    "point"
                },
                item as usize,
                count,
            ));
        }
        sampler.run(triangles.len(), |first, items, out| {
            items.copy_from_slice(&triangles[first..][..items.len()]);
            out.copy_from_slice(&barycentric[first..][..items.len()]);
            Ok(())
        })
    }
}

/// A checked mesh, and what samples are to take from it.
struct Sampler<'m> {
    mesh: MeshView<'m>,
    /// 3 if samples lie on triangles, 1 if on points.
    corners: usize,
    normals: Option<&'m [[f32; 3]]>,
    texturing: Option<&'m Texturing>,
    /// For each range of those items, where it ends.
    ends: Vec<u32>,
    /// For each of those ranges, its node and its material.
    sources: Vec<[i32; 2]>,
}

/// The memory of consecutive samples, from number `first` on. A list that they lack is empty.
struct Batch<'b> {
    first: usize,
    positions: Region<'b, [f32; 3]>,
    normals: Region<'b, [f32; 3]>,
    uvs: Region<'b, [f32; 2]>,
    colors: Region<'b, [f32; 4]>,
    triangles: Region<'b, u32>,
    barycentric: Region<'b, [f32; 3]>,
    nodes: Region<'b, i32>,
    materials: Region<'b, i32>,
}

/// Where a sample lies among the vertices.
#[derive(Clone, Copy)]
struct Location {
    corners: [u32; 3],
    barycentric: [f32; 3],
}

impl<'m> Sampler<'m> {
    fn new(mesh: MeshView<'m>, normals: SampleNormals) -> Result<Self> {
        let (mesh, corners) = (
            mesh.checked()?,
            if mesh.triangles.is_empty() { 1 } else { 3 },
        );
        let ranges = mesh
            .ranges
            .iter()
            .filter(|range| usize::from(range.corners) == corners);
        let signed = |index: Option<u32>| index.map_or(-1, |index| index as i32);
        Ok(Self {
            mesh,
            corners,
            normals: mesh
                .normals
                .filter(|_| normals == SampleNormals::Vertex || corners == 1),
            texturing: mesh.valid_texturing(),
            ends: ranges.clone().map(|range| range.items.end).collect(),
            sources: ranges
                .map(|range| [range.node, range.material].map(signed))
                .collect(),
        })
    }

    /// `place` gives the item and the barycentric coordinates of each sample from some number on.
    fn run(
        &self,
        count: usize,
        place: impl Fn(usize, &mut [u32], &mut [[f32; 3]]) -> Result<()> + Sync,
    ) -> Result<Samples> {
        let (mut positions, mut normals) = (Output::new(count)?, Output::new(count)?);
        let mut uvs = self.mesh.uvs.map(|_| Output::new(count)).transpose()?;
        let mut colors = self.mesh.colors.map(|_| Output::new(count)).transpose()?;
        let (mut triangles, mut barycentric) = (Output::new(count)?, Output::new(count)?);
        let (mut nodes, mut materials) = (Output::new(count)?, Output::new(count)?);

        let mut rest = Batch {
            first: 0,
            positions: positions.region(),
            normals: normals.region(),
            uvs: uvs.as_mut().map(Output::region).unwrap_or_default(),
            colors: colors.as_mut().map(Output::region).unwrap_or_default(),
            triangles: triangles.region(),
            barycentric: barycentric.region(),
            nodes: nodes.region(),
            materials: materials.region(),
        };
        let batches = (0..count).step_by(BATCH).map(|first| Batch {
            first,
            positions: rest.positions.split_off(BATCH),
            normals: rest.normals.split_off(BATCH),
            uvs: rest.uvs.split_off(BATCH),
            colors: rest.colors.split_off(BATCH),
            triangles: rest.triangles.split_off(BATCH),
            barycentric: rest.barycentric.split_off(BATCH),
            nodes: rest.nodes.split_off(BATCH),
            materials: rest.materials.split_off(BATCH),
        });
        self.mesh.threads().for_each(
            count.saturating_mul(COST),
            batches,
            |locations: &mut Vec<_>, mut batch| {
                let (items, barycentric) = (batch.triangles.take(), batch.barycentric.take());
                place(batch.first, items, barycentric)?;
                locations.clear();
                locations.extend(self.locate(items, barycentric));
                self.fill(batch, items, locations);
                Ok(())
            },
        )?;

        let attributes = self.mesh.attributes.iter();
        let attributes =
            attributes.map(|attribute| self.attribute(attribute, &triangles, &barycentric));
        Ok(Samples {
            attributes: attributes.collect::<Result<_>>()?,
            positions: positions.into_vec(),
            normals: normals.into_vec(),
            uvs: uvs.map(Output::into_vec),
            colors: colors.map(Output::into_vec),
            triangles: triangles.into_vec(),
            barycentric: barycentric.into_vec(),
            nodes: nodes.into_vec(),
            materials: materials.into_vec(),
        })
    }

    #[inline]
    fn locate(&self, items: &[u32], barycentric: &[[f32; 3]]) -> impl Iterator<Item = Location> {
        items
            .iter()
            .zip(barycentric)
            .map(|(&item, &barycentric)| Location {
                corners: match self.corners {
                    3 => self.mesh.triangles[item as usize],
                    _ => [self.mesh.points[item as usize]; 3],
                },
                barycentric,
            })
    }

    /// Nearly every look-up misses the cache. Each step is a short loop of its own, so that the
    /// processor has many of them under way at once.
    fn fill(&self, mut out: Batch<'_>, items: &[u32], locations: &[Location]) {
        let mesh = &self.mesh;
        interpolate(locations, mesh.positions, out.positions.take());
        interpolate(locations, mesh.uvs.unwrap_or_default(), out.uvs.take());

        let colors = out.colors.take();
        match self.texturing {
            Some(texturing) => base_colors(texturing, locations, colors),
            None => interpolate(locations, mesh.colors.unwrap_or_default(), colors),
        }
        if mesh.is_srgb && self.texturing.is_some() {
            Texturing::encode_srgb(colors);
        }

        let normals = out.normals.take();
        if let Some(stored) = self.normals {
            interpolate(locations, stored, normals);
        }
        for (normal, location) in normals.iter_mut().zip(locations) {
            let flat = || {
                flat_normal(
                    location
                        .corners
                        .map(|corner| mesh.positions[corner as usize]),
                )
            };
            let smooth = self
                .normals
                .and_then(|_| Vec3::from(*normal).try_normalize());
            *normal = smooth.map_or_else(flat, Into::into);
        }

        for ((node, material), &item) in out
            .nodes
            .take()
            .iter_mut()
            .zip(out.materials.take())
            .zip(items)
        {
            let range = self.ends.partition_point(|&end| end <= item);
            [*node, *material] = self.sources.get(range).copied().unwrap_or([-1; 2]);
        }
    }

    /// Picks again for each sample, from number `first` on, until none is masked out.
    fn replace_masked(
        &self,
        picker: &Picker,
        first: usize,
        items: &mut [u32],
        barycentric: &mut [[f32; 3]],
    ) -> Result<()> {
        let has_mask = |texturing: &&Texturing| {
            texturing
                .materials
                .iter()
                .any(|it| it.alpha_mode == AlphaMode::Mask)
        };
        let Some(texturing) = self.texturing.filter(has_mask) else {
            return Ok(());
        };
        let mut pending: Vec<usize> = (0..items.len()).collect();
        let (mut tried_items, mut tried_places) = (items.to_vec(), barycentric.to_vec());
        let (mut attempt, mut rejections) = (0, 0);
        loop {
            interrupt::check();
            let locations: Vec<_> = self
                .locate(&tried_items[..pending.len()], &tried_places)
                .collect();
            let mut colors = vec![[0.0; 4]; locations.len()];
            base_colors(texturing, &locations, &mut colors);

            let mut tries = locations.iter().zip(colors).zip(&tried_items);
            pending.retain(|&sample| {
                tries.next().is_some_and(|((location, color), &item)| {
                    let material = &texturing.materials[slot(texturing, location)];
                    let is_masked = material.alpha_mode == AlphaMode::Mask && color[3] == 0.0;
                    rejections = if is_masked { rejections + 1 } else { 0 };
                    (items[sample], barycentric[sample]) = (item, location.barycentric);
                    is_masked
                })
            });
            if pending.is_empty() {
                return Ok(());
            }
            if rejections >= MOST_REJECTIONS {
                return Err(no_surface(
                    "nearly all of the scene is masked out by its alpha",
                ));
            }
            attempt += 1;
            let (samples, count) = (pending.iter().map(|sample| first + sample), pending.len());
            picker.pick(
                samples,
                attempt,
                &mut tried_items[..count],
                &mut tried_places[..count],
            );
        }
    }

    fn attribute(
        &self,
        attribute: &Attribute<'_>,
        items: &[u32],
        barycentric: &[[f32; 3]],
    ) -> Result<Attribute<'static>> {
        let (name, width, places) = (&*attribute.name, attribute.components, (items, barycentric));
        Ok(match &attribute.values {
            AttributeValues::Integers(values) => {
                Attribute::integers(name, width, self.column(places, values, width, nearest)?)
            }
            AttributeValues::Floats(values) => {
                let between = if name == Attribute::WEIGHTS {
                    nearest
                } else {
                    blend
                };
                Attribute::floats(name, width, self.column(places, values, width, between)?)
            }
        })
    }

    /// Each of `width` values for each place, from those at its corners.
    fn column<T: Pod + Send + Sync>(
        &self,
        (items, barycentric): (&[u32], &[[f32; 3]]),
        values: &[T],
        width: usize,
        between: fn([T; 3], [f32; 3]) -> T,
    ) -> Result<Vec<T>> {
        let length = memory::size((items.len() as u64).saturating_mul(width as u64))?;
        self.mesh
            .threads()
            .filled(length, BATCH * width, |(), start, out: &mut [T]| {
                let locations = self.locate(&items[start / width..], &barycentric[start / width..]);
                for (
                    out,
                    Location {
                        corners,
                        barycentric,
                    },
                ) in out.chunks_mut(width).zip(locations)
                {
                    for (n, out) in out.iter_mut().enumerate() {
                        *out = between(
                            corners.map(|corner| values[corner as usize * width + n]),
                            barycentric,
                        );
                    }
                }
                Ok(())
            })
    }
}

fn slot(texturing: &Texturing, location: &Location) -> usize {
    texturing.slots[location.corners[0] as usize] as usize
}

/// The linear base colour at each location.
fn base_colors(texturing: &Texturing, locations: &[Location], out: &mut [[f32; 4]]) {
    // Each texture is visited once, with all of its points.
    let mut order: Vec<_> = locations
        .iter()
        .map(|it| slot(texturing, it))
        .zip(0..)
        .collect();
    order.sort_unstable();
    let sorted: Vec<Location> = order
        .iter()
        .map(|&(_, n): &(_, usize)| locations[n])
        .collect();
    let (mut uvs, mut colors) = (vec![[0.0; 2]; sorted.len()], vec![[0.0; 4]; sorted.len()]);
    interpolate(&sorted, &texturing.uvs, &mut uvs);
    interpolate(&sorted, &texturing.tints, &mut colors);

    let mut start = 0;
    for run in order.chunk_by(|a, b| a.0 == b.0) {
        let span = start..start + run.len();
        texturing.materials[run[0].0].apply(&uvs[span.clone()], &mut colors[span]);
        start += run.len();
    }
    for ((_, n), color) in order.into_iter().zip(colors) {
        out[n] = color;
    }
}

fn interpolate<const N: usize>(locations: &[Location], values: &[[f32; N]], out: &mut [[f32; N]]) {
    for (out, location) in out.iter_mut().zip(locations) {
        let [a, b, c] = location.corners.map(|corner| values[corner as usize]);
        *out = std::array::from_fn(|n| blend([a[n], b[n], c[n]], location.barycentric));
    }
}

/// In this form, a blend of equal values is exactly that value.
#[inline]
fn blend([a, b, c]: [f32; 3], [_, u, v]: [f32; 3]) -> f32 {
    a + u * (b - a) + v * (c - a)
}

fn nearest<T>([a, b, c]: [T; 3], [t, u, v]: [f32; 3]) -> T {
    if t >= u.max(v) {
        a
    } else if u >= v {
        b
    } else {
        c
    }
}
