//! The references from scenes, nodes and skins, checked.

use crate::document::Int;
use crate::error::Result;
use crate::memory;
use crate::source::Source;

/// Fails unless each entry of the list `property` refers to a node.
pub(super) fn require_nodes(source: &Source<'_>, list: &[Int], property: &str) -> Result<()> {
    let nodes = source.nodes()?.len();
    list.iter().enumerate().try_for_each(|(position, node)| {
        let checked = node.reference("nodes", nodes).map(drop);
        checked.map_err(|error| error.inside(position).inside(property))
    })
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
    source.document.meshes[mesh].lenient().target_count()
}

/// The scene that the file names as its default, else its first.
pub(super) fn default_scene(source: &Source<'_>) -> Result<Option<usize>> {
    let count = source.scenes()?.len();
    if count == 0 {
        return Ok(None);
    }
    let named = source
        .document
        .scene
        .optional_reference("scene", "scenes", count)?;
    Ok(named.or(Some(0)))
}

/// A scene's root nodes.
pub(super) fn roots(source: &Source<'_>, scene: usize) -> Result<Vec<usize>> {
    let list = &source.scenes()?[scene].get()?.nodes;
    require_nodes(source, list, "nodes")
        .map_err(|error| error.at(format_args!("/scenes/{scene}")))?;
    let mut roots = memory::with_capacity(list.len())?;
    roots.extend(list.iter().filter_map(|node| node.position()));
    Ok(roots)
}
