//! `gltf-geom explain`.

use std::io::Write;
use std::path::PathBuf;

use gltf_geom::{Asset, Subject};

use crate::failure::{InFile, Outcome};
use crate::input::Reading;
use crate::table;

/// Trace one element from its attribute to the bytes in the file, and back to floats
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gltf-geom explain model.glb
  gltf-geom explain model.glb --attribute NORMAL --element 5
  gltf-geom explain model.glb --mesh 1 --attribute indices --element 12
  gltf-geom explain model.glb --accessor 7")]
pub struct Explain {
    /// The .gltf or .glb file
    file: PathBuf,

    /// The mesh
    #[arg(short, long, value_name = "N", default_value_t = 0)]
    mesh: usize,

    /// The primitive of that mesh
    #[arg(short, long, value_name = "N", default_value_t = 0)]
    primitive: usize,

    /// The attribute, or `indices` [default: POSITION, else the first]
    #[arg(short, long, value_name = "NAME")]
    attribute: Option<String>,

    /// The attribute's offsets in this morph target
    #[arg(short, long, value_name = "N")]
    target: Option<usize>,

    /// Any accessor, in place of an attribute
    #[arg(long, value_name = "N", conflicts_with_all = ["mesh", "primitive", "attribute", "target"])]
    accessor: Option<usize>,

    /// The element: a vertex, or an entry of the indices
    #[arg(
        short,
        long,
        value_name = "N",
        default_value_t = 0,
        visible_alias = "vertex"
    )]
    element: usize,

    /// Print the hops and the components as JSON
    #[arg(long)]
    json: bool,
}

impl Explain {
    pub fn run(&self, reading: &Reading) -> Outcome {
        let Self {
            mesh,
            primitive,
            target,
            ..
        } = *self;
        let asset = reading.open(&self.file)?;
        let subject = match self.accessor {
            Some(index) => Subject::Accessor(index),
            None => Subject::Attribute {
                mesh,
                primitive,
                target,
                name: self.name(&asset).in_file(&self.file)?,
            },
        };
        let explanation = asset.explain(subject, self.element).in_file(&self.file)?;

        let mut out = table::stdout();
        if self.json {
            serde_json::to_writer(&mut out, &explanation)?;
            writeln!(out)?;
        } else {
            write!(out, "{explanation}")?;
        }
        Ok(out.flush()?)
    }

    /// The attribute that was asked for, or the default one of the primitive or its target.
    fn name<'a>(&'a self, asset: &'a Asset<'_>) -> gltf_geom::Result<&'a str> {
        if let Some(name) = &self.attribute {
            return Ok(name);
        }
        let primitive = asset.primitive(self.mesh, self.primitive)?;
        let names: Vec<_> = match self.target.and_then(|n| primitive.targets().nth(n)) {
            Some(target) => target.attribute_names().collect(),
            None => primitive.attribute_names().collect(),
        };
        let name = names.into_iter().min_by_key(|&name| name != "POSITION");
        Ok(name.unwrap_or("indices"))
    }
}
