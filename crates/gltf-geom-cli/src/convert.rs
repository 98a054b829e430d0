//! `gltf-geom convert`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use gltf_geom::convert::{self, Compression, Errors, Report};

use crate::failure::{Failure, InFile, Outcome, hint, say};
use crate::input::Reading;
use crate::output::{self, Output};
use crate::table;

/// Decompress or shrink a model's geometry, within a stated error, and keep everything else
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gltf-geom convert draco.glb -o plain.glb
  gltf-geom convert packed.glb -o core.gltf --dequantize
  gltf-geom convert model.glb -o small.glb --quantize --compress meshopt
  gltf-geom convert part.glb -o small.glb --quantize --max-position-error 0.0001")]
pub struct Convert {
    /// The .gltf or .glb file
    file: PathBuf,

    /// The .glb to write, or the .gltf with its files beside it; - for a GLB on standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    #[command(flatten)]
    storing: Storing,

    /// Print the sizes and errors as JSON
    #[arg(long)]
    json: bool,
}

/// How geometry is to be stored.
#[derive(clap::Args)]
#[command(next_help_heading = "Converting")]
pub struct Storing {
    /// Store floats wherever core glTF needs them
    #[arg(long, conflicts_with = "quantize")]
    dequantize: bool,

    /// Store the smallest types that keep within the bounds
    #[arg(long)]
    quantize: bool,

    /// Compress without loss, with meshopt; vertices and triangles may be reordered
    #[arg(long, value_name = "CODEC")]
    compress: Option<Compression>,

    /// The furthest that a vertex may move, in world units [default: 1/16384 of the scene's longest side]
    #[arg(long, value_name = "E", requires = "quantize", value_parser = bound)]
    max_position_error: Option<f64>,

    /// The most that a normal or a tangent may turn, in degrees [default: 1]
    #[arg(long, value_name = "DEG", requires = "quantize", value_parser = bound)]
    max_normal_error: Option<f64>,

    /// The most that u or v may change [default: 1/8192]
    #[arg(long, value_name = "E", requires = "quantize", value_parser = bound)]
    max_uv_error: Option<f64>,
}

impl Storing {
    pub fn options(&self) -> convert::Convert {
        convert::Convert::new()
            .dequantize(self.dequantize)
            .quantize(self.quantize)
            .compress(self.compress)
            .max_position_error(self.max_position_error)
            .max_normal_error(self.max_normal_error)
            .max_uv_error(self.max_uv_error)
    }
}

/// A number that is 0 or more, or a fraction such as 1/4096.
fn bound(text: &str) -> Result<f64, &'static str> {
    let (numerator, denominator) = text.split_once('/').unwrap_or((text, "1"));
    let parts = numerator
        .parse::<f64>()
        .ok()
        .zip(denominator.parse::<f64>().ok());
    let value = parts.map(|(numerator, denominator)| numerator / denominator);
    value
        .filter(|value| (0.0..f64::INFINITY).contains(value))
        .ok_or("expected a number that is 0 or more, such as 0.001 or 1/4096")
}

impl Convert {
    pub fn run(&self, reading: &Reading) -> Outcome {
        let (file, is_stdout) = (&self.file, output::is_stdout(&self.output));
        if is_stdout && io::stdout().is_terminal() {
            return Err(Failure::Usage(
                "refusing to write binary data to a terminal; redirect standard output".into(),
            ));
        }
        let asset = reading.open(file)?;
        let converted = asset.convert(&self.storing.options()).in_file(file)?;
        let mut size = 0;
        if is_stdout {
            let output = Output::create(&self.output, file, &asset)?;
            output.save(0, |out| {
                converted.write_glb(out).map(|written| size = written)
            })?;
        } else {
            size = converted.save(&self.output).in_file(file)?;
        }

        let report = converted.report();
        for warning in &report.warnings {
            say(format_args!(
                "warning: {warning}{}; the image keeps its URI",
                hint(warning)
            ));
        }
        match is_stdout {
            true => self.print(&mut io::stderr(), report, size),
            false => self.print(&mut table::stdout(), report, size),
        }
    }

    fn print(&self, out: &mut impl Write, report: &Report, size: u64) -> Outcome {
        let (before, errors, bounds): (_, Errors, Errors) =
            (report.input_bytes, report.errors, report.bounds);
        if self.json {
            let warnings = Vec::from_iter(report.warnings.iter().map(ToString::to_string));
            let json = serde_json::json!({
                "inputBytes": before, "outputBytes": size, "errors": errors, "bounds": bounds, "warnings": warnings,
            });
            writeln!(out, "{json}")?;
            return Ok(out.flush()?);
        }
        let share = 100.0 * size as f64 / before as f64;
        writeln!(
            out,
            "size      {} -> {} ({share:.0}%)",
            table::bytes(before),
            table::bytes(size)
        )?;
        if self.storing.quantize {
            writeln!(
                out,
                "position  error {:.2e}, bound {:.2e}",
                errors.position, bounds.position
            )?;
            writeln!(
                out,
                "normal    error {:.3} degrees, bound {}",
                errors.normal, bounds.normal
            )?;
            writeln!(
                out,
                "uv        error {:.2e}, bound {:.2e}",
                errors.uv, bounds.uv
            )?;
        } else {
            writeln!(out, "error     none: every value is the same")?;
        }
        Ok(out.flush()?)
    }
}
