//! Scenes and nodes as plain data, with their references checked.

use super::transform::Transform;
use crate::document::Int;
use crate::error::Result;
use crate::memory;
use crate::source::Source;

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

/// A node's mesh.
#[inline]
pub(super) fn mesh_of(source: &Source<'_>, node: usize) -> Result<Option<usize>> {
    let mesh = source.nodes()?[node].needing(&["mesh"])?.mesh;
    mesh.optional_reference("mesh", "meshes", source.document.meshes.len())
        .map_err(|error| error.at(format_args!("/nodes/{node}")))
}

/// A node's skin.
#[inline]
pub(super) fn skin_of(source: &Source<'_>, node: usize) -> Result<Option<usize>> {
    let skin = source.nodes()?[node].needing(&["skin"])?.skin;
    if !skin.is_present() {
        return Ok(None);
    }
    skin.optional_reference("skin", "skins", source.skins()?.len())
        .map_err(|error| error.at(format_args!("/nodes/{node}")))
}

/// The most morph targets that any of a mesh's primitives has.
pub(super) fn target_count(source: &Source<'_>, mesh: usize) -> usize {
    let primitives = source.document.meshes[mesh].lenient().primitives.iter();
    primitives
        .map(|primitive| primitive.lenient().targets.len())
        .max()
        .unwrap_or(0)
}

pub(crate) fn scenes(source: &Source<'_>) -> Result<Vec<Scene>> {
    (0..source.scenes()?.len())
        .map(|index| scene(source, index))
        .collect()
}

pub(super) fn scene(source: &Source<'_>, index: usize) -> Result<Scene> {
    let json = source.scenes()?[index].get()?;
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
    for (index, node) in all.iter().enumerate() {
        let json = node.get()?;
        let children = node_list(&json.children, "children", all.len());
        nodes.push(Node {
            name: json.name.as_deref().map(Into::into),
            children: children.map_err(|error| error.at(format_args!("/nodes/{index}")))?,
            mesh: mesh_of(source, index)?,
            skin: skin_of(source, index)?,
            transform: Transform::of(node),
            weights: json.weights.clone(),
            visible: json.is_visible(),
        });
    }
    Ok(nodes)
}
