//! Scenes, nodes and skins as plain data, with their references checked.

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3};

use crate::accessor::Accessor;
use crate::document::{self, Int};
use crate::element::ElementType;
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{self, Budget};
use crate::source::Source;

/// What a joint costs: its node, its inverse bind matrix, and its matrix in a pose.
const JOINT_SIZE: usize = 136;

/// One entry of `/scenes`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Scene {
    /// The name.
    pub name: Option<String>,
    /// The root nodes.
    pub nodes: Vec<usize>,
}

/// One entry of `/nodes`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// The name.
    pub name: Option<String>,
    /// The children. A damaged file may have cycles, which only a walk of the scene refuses.
    pub children: Vec<usize>,
    /// The position in `/meshes`.
    pub mesh: Option<usize>,
    /// The position in `/skins`.
    pub skin: Option<usize>,
    /// The transform to the parent's space.
    pub transform: Transform,
    /// Morph weights that replace the mesh's own.
    pub weights: Option<Vec<f64>>,
    /// `false` if KHR_node_visibility hides the node and all below it.
    pub visible: bool,
}

/// A node's transform, in the form that the file gives it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Transform {
    /// A 4x4 matrix, by columns.
    Matrix([f64; 16]),
    /// Scale first, then rotation, then translation.
    Parts {
        /// x, y and z.
        translation: [f64; 3],
        /// A quaternion: x, y, z and w.
        rotation: [f64; 4],
        /// x, y and z.
        scale: [f64; 3],
    },
}

/// One entry of `/skins`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Skin {
    /// The name.
    pub name: Option<String>,
    /// The node of each joint. `JOINTS_n` attributes are positions in this list.
    pub joints: Vec<usize>,
    /// A matrix for each joint, by columns; the identity where the file gives none.
    pub inverse_bind_matrices: Vec<[f32; 16]>,
}

impl Transform {
    /// The transform as a 4x4 matrix, by columns.
    pub fn matrix(&self) -> [f64; 16] {
        columns(self.affine())
    }

    pub(super) fn of(node: &document::Node) -> Self {
        match &node.matrix {
            Some(matrix) => Self::Matrix(**matrix),
            None => Self::from_parts(node.translation, node.rotation, node.scale),
        }
    }

    pub(super) fn from_parts(
        translation: Option<[f64; 3]>,
        rotation: Option<[f64; 4]>,
        scale: Option<[f64; 3]>,
    ) -> Self {
        Self::Parts {
            translation: translation.unwrap_or([0.0; 3]),
            rotation: rotation.unwrap_or([0.0, 0.0, 0.0, 1.0]),
            scale: scale.unwrap_or([1.0; 3]),
        }
    }

    pub(super) fn affine(&self) -> DAffine3 {
        match *self {
            Self::Matrix(matrix) => affine(matrix),
            // The quaternion is used as stored, as viewers use it. glam would insist on unit length.
            Self::Parts {
                translation,
                rotation: [x, y, z, w],
                scale,
            } => {
                let axis = |a: f64, b: f64, c: f64| DVec3::new(a, b, c) * 2.0;
                let matrix3 = DMat3::from_cols(
                    (DVec3::X + axis(-(y * y + z * z), x * y + z * w, x * z - y * w)) * scale[0],
                    (DVec3::Y + axis(x * y - z * w, -(x * x + z * z), y * z + x * w)) * scale[1],
                    (DVec3::Z + axis(x * z + y * w, y * z - x * w, -(x * x + y * y))) * scale[2],
                );
                DAffine3 {
                    matrix3,
                    translation: translation.into(),
                }
            }
        }
    }

    /// The same transform as parts, which an animation can replace one by one.
    pub(super) fn into_parts(self) -> Self {
        let Self::Matrix(matrix) = self else {
            return self;
        };
        let matrix = affine(matrix);
        let (scale, rotation) = match matrix.matrix3.determinant() {
            determinant if determinant.is_normal() => {
                let (scale, rotation, _) = matrix.to_scale_rotation_translation();
                (scale.into(), rotation)
            }
            _ => (
                [0, 1, 2].map(|axis| matrix.matrix3.col(axis).length()),
                DQuat::IDENTITY,
            ),
        };
        Self::Parts {
            translation: matrix.translation.into(),
            rotation: rotation.into(),
            scale,
        }
    }
}

/// The affine part of a 4x4 matrix. glTF allows no other last row than 0, 0, 0, 1.
pub(super) fn affine(columns: [f64; 16]) -> DAffine3 {
    let matrix = DMat4::from_cols_array(&columns);
    DAffine3 {
        matrix3: DMat3::from_mat4(matrix),
        translation: matrix.w_axis.truncate(),
    }
}

pub(super) fn columns(matrix: DAffine3) -> [f64; 16] {
    DMat4::from(matrix).to_cols_array()
}

/// The nodes that the list `property` refers to.
pub(super) fn node_list(list: &[Int], property: &str, nodes: usize) -> Result<Vec<usize>> {
    let mut checked = memory::with_capacity(list.len())?;
    for (position, node) in list.iter().enumerate() {
        checked.push(
            node.reference("nodes", nodes)
                .map_err(|error| error.inside(position).inside(property))?,
        );
    }
    Ok(checked)
}

/// A node's mesh and skin.
pub(super) fn content(source: &Source<'_>, index: usize) -> Result<(Option<usize>, Option<usize>)> {
    let node = &source.nodes()?[index];
    let resolve = || -> Result<_> {
        let mesh = node
            .mesh
            .optional_reference("mesh", "meshes", source.document.meshes.len())?;
        let skins = if node.skin.is_present() {
            source.skins()?.len()
        } else {
            0
        };
        Ok((mesh, node.skin.optional_reference("skin", "skins", skins)?))
    };
    resolve().map_err(|error| error.at(format_args!("/nodes/{index}")))
}

pub(crate) fn scenes(source: &Source<'_>) -> Result<Vec<Scene>> {
    (0..source.scenes()?.len())
        .map(|index| scene(source, index))
        .collect()
}

pub(super) fn scene(source: &Source<'_>, index: usize) -> Result<Scene> {
    let json = &source.scenes()?[index];
    let nodes = node_list(&json.nodes, "nodes", source.nodes()?.len());
    let nodes = nodes.map_err(|error| error.at(format_args!("/scenes/{index}")))?;
    Ok(Scene {
        name: json.name.as_deref().map(Into::into),
        nodes,
    })
}

pub(crate) fn nodes(source: &Source<'_>) -> Result<Vec<Node>> {
    let all = source.nodes()?;
    let mut nodes = memory::with_capacity(all.len())?;
    for (index, json) in all.iter().enumerate() {
        let (mesh, skin) = content(source, index)?;
        let children = node_list(&json.children, "children", all.len());
        nodes.push(Node {
            name: json.name.as_deref().map(Into::into),
            children: children.map_err(|error| error.at(format_args!("/nodes/{index}")))?,
            mesh,
            skin,
            transform: Transform::of(json),
            weights: json.weights.clone(),
            visible: json.is_visible(),
        });
    }
    Ok(nodes)
}

pub(crate) fn skins(source: &Source<'_>) -> Result<Vec<Skin>> {
    let mut budget = source.budget();
    (0..source.skins()?.len())
        .map(|index| skin(source, index, &mut budget))
        .collect()
}

pub(super) fn skin(source: &Source<'_>, index: usize, budget: &mut Budget<'_>) -> Result<Skin> {
    const PROPERTY: &str = "inverseBindMatrices";
    let json = &source.skins()?[index];
    let mut read = || {
        budget.spend(json.joints.len() as u64, JOINT_SIZE)?;
        let joints = node_list(&json.joints, "joints", source.nodes()?.len())?;
        let mut matrices = memory::with_capacity(joints.len())?;
        matrices.resize(joints.len(), glam::Mat4::IDENTITY.to_cols_array());

        let accessors = source.document.accessors.len();
        if let Some(accessor) =
            json.inverse_bind_matrices
                .optional_reference(PROPERTY, "accessors", accessors)?
        {
            let layout = Accessor::by_index(source, accessor)?
                .layout
                .require(&[ElementType::Mat4]);
            let accessor = Accessor {
                source,
                layout: layout.map_err(|error| error.inside(PROPERTY))?,
            };
            if accessor.count() < joints.len() {
                let kind = ErrorKind::UnequalCounts {
                    count: accessor.count(),
                    other: "joints".into(),
                    expected: joints.len(),
                };
                return Err(Error::from(kind).inside(PROPERTY));
            }
            // Any number of skins may share one accessor, and each passes over its sparse part.
            let accessor = accessor.slice(0..joints.len())?;
            accessor.layout.spend(budget, size_of::<[f32; 16]>())?;
            accessor.floats().read_into(&mut matrices)?;
        }
        Ok(Skin {
            name: json.name.as_deref().map(Into::into),
            joints,
            inverse_bind_matrices: matrices,
        })
    };
    read().map_err(|error| error.at(format_args!("/skins/{index}")))
}
