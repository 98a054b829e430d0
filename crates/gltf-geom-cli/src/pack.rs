//! `gltf-geom pack`.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use gltf_geom::Error;
use gltf_geom::gpu::{Api, Description, Field, VertexFormat, VertexLayout};

use crate::failure::{InFile, Outcome, say};
use crate::input::Reading;
use crate::output::{self, Output};
use crate::planning::{self, Planning};
use crate::world::Posing;

const MOST_WARNINGS: usize = 10;

/// Write one buffer that a graphics API can draw from as it is, and a description of it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gltf-geom pack model.glb --api vulkan -o packed
  gltf-geom pack quantized.glb --api webgpu --keep-integers -o packed
  gltf-geom pack model.glb --api metal --attribute POSITION --attribute NORMAL -o packed
  gltf-geom pack model.glb --api d3d --vertex POSITION:float32x3,COLOR_0:unorm8x4=1/1/1/1 -o packed")]
pub struct Pack {
    /// The .gltf or .glb file
    file: PathBuf,

    /// The graphics API
    #[arg(long, value_parser = planning::api())]
    api: Api,

    /// The folder for geometry.bin and layout.json, which is made if need be
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,

    /// A vertex buffer of your own layout, as NAME[@TARGET]:FORMAT[=X/Y/Z/W],...; may be repeated
    ///
    /// Each field starts on a multiple of 4 bytes. X/Y/Z/W is for primitives that lack the attribute.
    #[arg(long, value_name = "FIELDS", value_parser = vertex_buffer, conflicts_with_all = ["attribute", "keep_integers"])]
    vertex: Vec<VertexBuffer>,

    #[command(flatten)]
    planning: Planning,

    #[command(flatten)]
    posing: Posing,
}

/// A stride, and the fields within it.
type VertexBuffer = (usize, Vec<Field>);

impl Pack {
    pub fn run(&self, reading: &Reading) -> Outcome {
        let (file, folder) = (&self.file, &self.output);
        output::require_folder(folder)?;
        let asset = reading.open(file)?;
        let mut buffers = self.vertex.iter().cloned();
        let vertex_layout = buffers
            .try_fold(VertexLayout::new(), |layout, (stride, fields)| {
                layout.buffer(stride, fields)
            })
            .in_file(file)?;
        let options = self.planning.options(self.api);
        let plan = match self.vertex.is_empty() {
            true => asset.upload_plan(options.skip_unusable(self.planning.names_no_attribute())),
            false => asset.upload_plan_in(options, &vertex_layout),
        };
        let plan = plan.in_file(file)?;
        let description = plan.describe(&self.posing.pose()).in_file(file)?;

        fs::create_dir_all(folder)
            .map_err(|error| output::failed(folder, error))
            .in_file(file)?;
        let geometry = Output::create(&folder.join("geometry.bin"), file, &asset)?;
        let layout = Output::create(&folder.join("layout.json"), file, &asset)?;
        // Neither file takes its place until both are written, so that they always go together.
        geometry.write(plan.size() as u64, |out| plan.write_to(out))?;
        layout.write(0, |out| {
            write_layout(&description, out).map_err(Error::write)
        })?;
        geometry.commit()?;
        layout.commit()?;

        warn("ignored an attribute:", plan.left_out());
        warn("layout.json has null in place of", description.left_out());
        Ok(())
    }
}

fn warn(lead: &str, errors: &[Error]) {
    for error in errors.iter().take(MOST_WARNINGS) {
        say(format_args!("warning: {lead} {error}"));
    }
    if let Some(more @ 1..) = errors.len().checked_sub(MOST_WARNINGS) {
        say(format_args!("warning: and {more} more"));
    }
}

fn write_layout(description: &Description<'_>, out: impl Write) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, out);
    serde_json::to_writer(&mut out, description)?;
    writeln!(out)?;
    out.flush()
}

fn vertex_buffer(text: &str) -> Result<VertexBuffer, String> {
    let (mut stride, mut fields) = (0, Vec::new());
    for text in text.split(',') {
        let malformed = || {
            format!(
                "expected a field such as NORMAL:snorm8x4 or COLOR_0:unorm8x4=1/1/1/1, not {text}"
            )
        };
        let (name, rest) = text.rsplit_once(':').ok_or_else(malformed)?;
        let (name, target) = split_optional(name, '@');
        let (format, fallback) = split_optional(rest, '=');
        let format = format
            .parse::<VertexFormat>()
            .map_err(|error| error.to_string())?;
        let mut field = Field::new(name, format, stride);
        if let Some(target) = target {
            field = field.of_target(target.parse().map_err(|_| malformed())?);
        }
        if let Some(fallback) = fallback {
            let (mut value, mut numbers) = ([0.0, 0.0, 0.0, 1.0], fallback.split('/'));
            for (part, number) in value.iter_mut().zip(&mut numbers) {
                *part = number.parse().map_err(|_| malformed())?;
            }
            if numbers.next().is_some() {
                return Err(malformed());
            }
            field = field.or(value);
        }
        fields.push(field);
        stride += format.size().next_multiple_of(4);
    }
    Ok((stride, fields))
}

fn split_optional(text: &str, separator: char) -> (&str, Option<&str>) {
    let parts = text.split_once(separator);
    parts.map_or((text, None), |(before, after)| (before, Some(after)))
}
