//! Seeded random meshes with everything that makes connectivity hard.

use std::collections::HashMap;

use draco_core::GeometryAttributeType::{self, *};
use draco_core::{
    DataType, EncoderBuffer, EncoderOptions, Mesh, MeshEncoder, Metadata, PointAttribute,
};

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = (self.0.wrapping_mul(6364136223846793005)).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

/// An attribute, and into how many regions its seams cut the faces.
#[derive(Clone, Copy)]
pub struct Channel {
    pub kind: GeometryAttributeType,
    pub data_type: DataType,
    pub components: u8,
    /// Zero for no quantization.
    pub bits: i32,
    pub regions: usize,
}

#[derive(Clone)]
pub struct Recipe {
    pub seed: u64,
    /// The vertices along each side of a grid.
    pub side: usize,
    pub channels: Vec<Channel>,
    pub options: Vec<(&'static str, i32)>,
}

impl Channel {
    pub fn floats(kind: GeometryAttributeType, components: u8, bits: i32, regions: usize) -> Self {
        Self {
            kind,
            data_type: DataType::Float32,
            components,
            bits,
            regions,
        }
    }
}

impl Recipe {
    pub fn random(seed: u64, side: usize) -> Self {
        use DataType::*;
        let random = &mut Random(seed);
        let mut channels = vec![Channel::floats(
            Position,
            3,
            random.pick(&[0, 5, 11, 14, 14, 20]),
            1,
        )];
        for _ in 0..random.below(5) {
            let (regions, bits) = (
                random.pick(&[1, 2, 5, 1000]),
                random.pick(&[0, 3, 10, 12, 16]),
            );
            channels.push(match random.below(4) {
                0 => Channel::floats(Normal, 3, bits, regions),
                1 => Channel::floats(TexCoord, 2, bits, regions),
                _ => Channel {
                    data_type: random.pick(&[
                        Int8, Uint8, Int16, Uint16, Int32, Uint32, Float32, Float64, Int64,
                    ]),
                    ..Channel::floats(Generic, random.pick(&[1, 2, 3, 4, 5, 9]), bits, regions)
                },
            });
        }
        Self {
            seed,
            side,
            channels,
            options: Vec::new(),
        }
    }

    pub fn with(mut self, option: &'static str, value: i32) -> Self {
        self.options.push((option, value));
        self
    }

    pub fn speed(self, speed: i32) -> Self {
        self.with("encoding_speed", speed)
            .with("decoding_speed", speed)
    }

    /// A grid, a tube or a torus; with holes, stray faces and degenerate ones.
    fn faces(&self, random: &mut Random) -> Vec<[usize; 3]> {
        let side = self.side;
        let (rows, columns) = (side - random.below(2), side - random.below(2));
        let (holes, mut faces) = (random.pick(&[0, 0, 3, 25]), Vec::new());
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |n| (row, n))) {
            let at = |down, right| (row + down) % side * side + (column + right) % side;
            let mut quad = [at(0, 0), at(0, 1), at(1, 1), at(1, 0)];
            quad.rotate_left(random.below(2));
            for face in [[quad[0], quad[1], quad[2]], [quad[0], quad[2], quad[3]]] {
                faces.extend((random.below(100) >= holes).then_some(face));
            }
        }
        for _ in 0..random.pick(&[0, 0, side]) {
            let [a, b, _] = random.pick(&faces);
            let third = random.below(side * side);
            faces.push(random.pick(&[[a, b, third], [b, a, third], [a, a, b]]));
        }
        faces
    }

    fn mesh(&self) -> Mesh {
        let random = &mut Random(!self.seed);
        let faces = self.faces(random);
        let (mut points, mut numbers, mut indices) = (Vec::new(), HashMap::new(), Vec::new());
        for (n, face) in faces.iter().enumerate() {
            let region = |channel: &Channel| n * channel.regions / faces.len();
            let regions: Vec<_> = self.channels.iter().map(region).collect();
            for &vertex in face {
                indices.push(
                    *numbers.entry((vertex, regions.clone())).or_insert_with(|| {
                        points.push((vertex, regions.clone()));
                        points.len() as u32 - 1
                    }),
                );
            }
        }

        let mut mesh = Mesh::new();
        mesh.set_num_points(points.len());
        mesh.set_num_faces(faces.len());
        mesh.set_faces_from_flat_indices(&indices);
        for (n, channel) in self.channels.iter().enumerate() {
            let (mut values, mut bytes) = (HashMap::new(), Vec::new());
            let map = points.iter().map(|(vertex, regions)| {
                let next = values.len() as u32;
                let value = *values.entry((vertex, regions[n])).or_insert(next);
                if value == next {
                    self.write_value(channel, *vertex, random, &mut bytes);
                }
                value.into()
            });
            let map: Vec<_> = map.collect();
            let mut attribute = PointAttribute::new();
            attribute.init(
                channel.kind,
                channel.components,
                channel.data_type,
                false,
                values.len(),
            );
            attribute.buffer_mut().write(0, &bytes);
            attribute.set_explicit_mapping_from(&map);
            mesh.add_attribute(attribute);
        }
        if self.seed.is_multiple_of(3) {
            let (mut inner, mut outer) = (Metadata::new(), Metadata::new());
            inner.set_string("name", "inner").unwrap();
            outer.insert_sub_metadata("a", inner.clone()).unwrap();
            outer.insert_sub_metadata("b", outer.clone()).unwrap();
            *mesh.metadata_or_insert().metadata_mut() = outer;
            mesh.set_attribute_metadata(0, inner).unwrap();
        }
        mesh
    }

    /// A value that follows the grid, with noise. Normals point anywhere, along the axes too.
    fn write_value(
        &self,
        channel: &Channel,
        vertex: usize,
        random: &mut Random,
        out: &mut Vec<u8>,
    ) {
        for k in 0..usize::from(channel.components) {
            let place = [vertex / self.side, vertex % self.side, 0][k % 3];
            let number = match channel.kind {
                Normal => random.below(5) as i64 - 2,
                _ => (16 * place + random.below(12)) as i64,
            };
            match channel.data_type {
                DataType::Float32 => out.extend((number as f32 / 7.0).to_le_bytes()),
                DataType::Int16 | DataType::Int32 => {
                    out.extend(&(-number).to_le_bytes()[..channel.data_type.byte_length()]);
                }
                other => out.extend(&number.to_le_bytes()[..other.byte_length()]),
            }
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut options = EncoderOptions::new();
        for (n, channel) in (0..).zip(&self.channels) {
            if channel.bits > 0 && channel.data_type == DataType::Float32 {
                options.set_attribute_quantization(n, channel.bits);
            }
        }
        for &(option, value) in &self.options {
            options.set_global_int(option, value);
        }
        let (mut encoder, mut buffer) = (MeshEncoder::new(), EncoderBuffer::new());
        encoder.set_mesh(self.mesh());
        encoder.encode(&options, &mut buffer).unwrap();
        buffer.data().to_vec()
    }
}
