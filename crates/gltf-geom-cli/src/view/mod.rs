//! `gltf-geom view`. The files beside this one are the page.

mod caption;
mod materials;
mod model;
mod parts;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use crate::failure::{InFile, Outcome, say};
use crate::input::Reading;
use crate::output::Output;
use crate::world::Posing;
use model::Model;

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SHADERS: [(&str, &str); 5] = [
    ("matrices.glsl", include_str!("matrices.glsl")),
    ("deform.vert", include_str!("deform.vert")),
    ("deform.frag", include_str!("deform.frag")),
    ("surface.vert", include_str!("surface.vert")),
    ("surface.frag", include_str!("surface.frag")),
];
const SCRIPTS: [&str; 7] = [
    include_str!("gpu.js"),
    include_str!("deform.js"),
    include_str!("textures.js"),
    include_str!("scene.js"),
    include_str!("camera.js"),
    include_str!("parts.js"),
    include_str!("main.js"),
];

/// Browsers limit the length of a string, so bytes go in pieces.
const PIECE: usize = 3 << 20;

/// Write one self-contained HTML page that draws the scene in WebGL 2
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gltf-geom view model.glb -o model.html
  gltf-geom view fox.glb -o fox.html --animation Run --time 0.4")]
pub struct View {
    /// The .gltf or .glb file
    file: PathBuf,

    /// The page to write, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    #[command(flatten)]
    posing: Posing,
}

impl View {
    pub fn run(&self, reading: &Reading) -> Outcome {
        let file = &self.file;
        let asset = reading.open(file)?;
        let output = Output::create_page(&self.output, file, &asset)?;

        let title = file.file_name().unwrap_or_default().to_string_lossy();
        let model = Model::new(&asset, &self.posing, &title, reading.max_bytes).in_file(file)?;
        let geometry = model.plan.to_vec().in_file(file)?;
        let images = model.materials.images.iter().map(|image| image.bytes.len());
        let size = geometry.len() + images.sum::<usize>();
        output.save(size as u64 / 3 * 4, |out| {
            write_page(&model, &geometry, out).map_err(gltf_geom::Error::write)
        })?;
        for warning in model.warnings.0.iter().chain(&model.emptiness) {
            say(format_args!("warning: {warning}"));
        }
        Ok(())
    }
}

fn write_page(model: &Model<'_>, geometry: &[u8], out: impl Write) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    write!(out, "{PAGE}<style>\n{STYLE}</style>\n")?;
    // Without a `<`, no name from the file can end the element or start another.
    inert(
        &mut out,
        "model",
        &serde_json::to_string(model)?.replace('<', r"\u003c"),
    )?;
    inert_bytes(&mut out, "geometry", geometry)?;
    inert_bytes(&mut out, "matrices", bytemuck::cast_slice(&model.matrices))?;
    for (n, image) in model.materials.images.iter().enumerate() {
        inert_bytes(&mut out, &format!("image {n}"), &image.bytes)?;
    }
    for (name, source) in SHADERS {
        inert(&mut out, name, source)?;
    }
    write!(
        out,
        "<script type=\"module\">\n{}</script>\n",
        SCRIPTS.join("\n")
    )?;
    out.flush()
}

fn inert_bytes(out: &mut impl Write, name: &str, bytes: &[u8]) -> io::Result<()> {
    bytes
        .chunks(PIECE)
        .try_for_each(|piece| inert(out, name, &base64_simd::STANDARD.encode_to_string(piece)))
}

/// Writes text that the browser keeps for the script, and neither runs nor shows.
fn inert(out: &mut impl Write, name: &str, text: &str) -> io::Result<()> {
    writeln!(
        out,
        "<script type=\"text/plain\" data-name=\"{name}\">{text}</script>"
    )
}
