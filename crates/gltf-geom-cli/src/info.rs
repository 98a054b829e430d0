//! `gltf-geom info`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use gltf_geom::gpu::{Api, Attribute, Constant, PlannedPrimitive, Repack, UploadPlan};
use gltf_geom::scene::{Bounds, Flatten, Pose};
use gltf_geom::sizes::Sizes;
use gltf_geom::summary::{AccessorSummary, PrimitiveSummary, Summary};
use gltf_geom::{Asset, Printable};
use serde::Serialize;

use crate::failure::{Failure, InFile, Outcome};
use crate::input::Reading;
use crate::planning::{self, Planning};
use crate::table::{self, bytes, counted, grouped, titled};

/// List the meshes, formats, sizes, scenes and animations of models, from their JSON alone
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gltf-geom info model.glb
  gltf-geom info model.glb --bounds
  gltf-geom info model.glb --sizes
  gltf-geom info model.glb --api webgpu
  gltf-geom info *.glb --json")]
pub struct Info {
    /// The .gltf or .glb files
    #[arg(required = true)]
    files: Vec<PathBuf>,

    /// List only this mesh
    #[arg(short, long, value_name = "N", conflicts_with = "json")]
    mesh: Option<usize>,

    /// Also read the default scene, and give its exact bounds in the world
    #[arg(long)]
    bounds: bool,

    /// In place of the meshes, show where the bytes of the model's files go, and its largest items
    #[arg(long, conflicts_with_all = ["mesh", "api"])]
    sizes: bool,

    /// Print one JSON object for each file, a line each
    #[arg(long)]
    json: bool,

    /// Also read the indices, and give each attribute's format in this API and whether it needs a copy
    #[arg(long, value_parser = planning::api())]
    api: Option<Api>,

    #[command(flatten)]
    planning: Planning,
}

#[derive(Serialize)]
struct Report<'a> {
    file: String,
    #[serde(flatten)]
    summary: Summary,
    #[serde(flatten)]
    world: Option<World>,
    #[serde(flatten)]
    sizes: Option<Sizes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    upload: Option<UploadPlan<'a>>,
}

#[derive(Serialize)]
struct World {
    bounds: Option<Bounds>,
    origin: [f64; 3],
}

impl Info {
    pub fn run(&self, reading: &Reading) -> Outcome {
        let (mut out, mut outcome, mut is_first) = (table::stdout(), Ok(()), true);
        for file in &self.files {
            let opened = reading.open(file);
            let report = match opened {
                Ok(ref asset) => self.report(asset, file),
                Err(failure) => Err(failure),
            };
            match report {
                Ok(report) if self.json => {
                    serde_json::to_writer(&mut out, &report)?;
                    writeln!(out)?;
                }
                Ok(report) => {
                    out.write_all(if std::mem::take(&mut is_first) {
                        b""
                    } else {
                        b"\n"
                    })?;
                    self.print(&mut out, &report)?;
                }
                Err(failure) if self.files.len() == 1 => return Err(failure),
                // One bad file does not keep the others from being listed.
                Err(failure) => {
                    failure.report();
                    outcome = Err(Failure::Reported);
                }
            }
            out.flush()?;
        }
        outcome
    }

    fn report<'a>(&self, asset: &'a Asset<'a>, file: &Path) -> Outcome<Report<'a>> {
        if let Some(mesh) = self.mesh {
            asset.primitive(mesh, 0).in_file(file)?;
        }
        let world = || {
            let mesh = asset.flatten(&Pose::new(), &Flatten::new())?;
            mesh.bounds().map(|bounds| World {
                bounds,
                origin: mesh.origin,
            })
        };
        let listed = asset
            .primitives()
            .filter(|primitive| self.mesh.is_none_or(|only| only == primitive.mesh()));
        let upload = self
            .api
            .map(|api| asset.upload_plan_of(self.planning.options(api), listed));
        Ok(Report {
            upload: upload.transpose().in_file(file)?,
            world: self.bounds.then(world).transpose().in_file(file)?,
            sizes: self
                .sizes
                .then(|| asset.sizes())
                .transpose()
                .in_file(file)?,
            file: file.display().to_string(),
            summary: asset.summary().in_file(file)?,
        })
    }

    fn print(&self, out: &mut impl Write, report: &Report) -> io::Result<()> {
        let summary = &report.summary;
        writeln!(out, "{}", Printable(&report.file))?;
        table::columns(out, "  ", "<<", &overview(report))?;
        if let Some(sizes) = &report.sizes {
            return print_sizes(out, sizes);
        }
        let mut planned = report.upload.iter().flat_map(|plan| {
            plan.primitives()
                .iter()
                .map(|primitive| (plan.api(), primitive))
        });

        for (index, mesh) in summary
            .meshes
            .iter()
            .enumerate()
            .filter(|(n, _)| self.mesh.is_none_or(|only| only == *n))
        {
            writeln!(out, "\n{}", titled("mesh", index, mesh.name.as_deref()))?;
            for (index, primitive) in mesh.primitives.iter().enumerate() {
                print_primitive(out, index, primitive, planned.next())?;
            }
        }
        Ok(())
    }
}

fn overview(
    Report {
        summary,
        world,
        upload,
        ..
    }: &Report,
) -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    let mut row = |label: &str, text: String| rows.push(vec![label.to_owned(), text]);
    row(
        "format",
        format!(
            "{} {}, {}",
            summary.container,
            summary.version,
            bytes(summary.size)
        ),
    );
    if let Some(generator) = &summary.generator {
        row("generator", generator.clone());
    }
    let required: std::collections::BTreeSet<_> = summary.extensions_required.iter().collect();
    for name in &required {
        row("extension", format!("{name} (required)"));
    }
    for name in summary
        .extensions_used
        .iter()
        .filter(|name| !required.contains(name))
    {
        row("extension", name.clone());
    }
    if let Some(refusal) = &summary.refusal {
        row("unreadable", refusal.clone());
    }
    for (index, buffer) in summary.buffers.iter().enumerate() {
        row(
            &format!("buffer {index}"),
            format!("{}, {}", buffer.source, bytes(buffer.size.unwrap_or(0))),
        );
    }
    for (index, scene) in summary.scenes.iter().enumerate() {
        let roots = counted(scene.roots as u64, "root node", "root nodes");
        let default = if scene.default { ", the default" } else { "" };
        row(
            &format!("scene {index}"),
            format!("{}{roots}{default}", named(&scene.name)),
        );
    }
    for (index, animation) in summary.animations.iter().enumerate() {
        let channels = counted(animation.channels as u64, "channel", "channels");
        let duration = animation
            .duration
            .map_or(String::new(), |seconds| format!(", {} s", seconds as f32));
        row(
            &format!("animation {index}"),
            format!("{}{channels}{duration}", named(&animation.name)),
        );
    }
    row("geometry", totals(summary));
    if let Some(World { bounds, origin }) = world {
        let corners = |Bounds { min, max }| format!("{min:?} to {max:?}");
        row(
            "bounds",
            bounds.map_or("none; the scene draws nothing".to_owned(), corners),
        );
        if *origin != [0.0; 3] {
            row("origin", format!("{origin:?}"));
        }
    }
    if let Some(plan) = upload {
        let [all, vertices, indices] = [
            plan.size(),
            plan.repacked_vertex_bytes(),
            plan.repacked_index_bytes(),
        ]
        .map(|size| bytes(size as u64));
        row(
            plan.api().name(),
            format!("{all} to upload; {vertices} of vertices and {indices} of indices need a copy"),
        );
    }
    rows
}

fn print_sizes(out: &mut impl Write, sizes: &Sizes) -> io::Result<()> {
    let total: u64 = sizes.stored.values().sum();
    let row = |label: String, stored: u64, decoded: u64| {
        let share = format!("{:.1}%", 100.0 * stored as f64 / total as f64);
        vec![label, bytes(stored), share, bytes(decoded)]
    };
    let heading = |label| {
        [label, "stored", "share", "decoded"]
            .map(String::from)
            .to_vec()
    };

    let mut rows = vec![heading("content")];
    for (content, &stored) in sizes
        .stored
        .iter()
        .filter(|(content, stored)| **stored > 0 || sizes.decoded[content] > 0)
    {
        rows.push(row(content.to_string(), stored, sizes.decoded[content]));
    }
    let decoded = sizes.decoded.values().copied().fold(0, u64::saturating_add);
    rows.push(row("total".to_owned(), total, decoded));
    if !sizes.largest.is_empty() {
        rows.extend([vec![String::new(); 4], heading("largest items")]);
    }
    for item in &sizes.largest {
        let title = titled(item.kind, item.index, item.name.as_deref());
        rows.push(row(title, item.stored, item.decoded));
    }
    writeln!(out)?;
    table::columns(out, "", "<>>>", &rows)?;
    for error in &sizes.unreadable {
        writeln!(out, "not counted: {}", Printable(error))?;
    }
    Ok(())
}

fn named(name: &Option<String>) -> String {
    name.as_ref()
        .map_or(String::new(), |name| format!("\"{name}\", "))
}

const ITEMS: [(&str, &str); 3] = [
    ("point", "points"),
    ("line", "lines"),
    ("triangle", "triangles"),
];

fn totals(summary: &Summary) -> String {
    let primitives = || summary.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let mut parts = vec![
        counted(summary.meshes.len() as u64, "mesh", "meshes"),
        counted(primitives().count() as u64, "primitive", "primitives"),
        counted(
            primitives()
                .map(|primitive| primitive.vertices)
                .fold(0, u64::saturating_add),
            "vertex",
            "vertices",
        ),
    ];
    for (corners, (one, many)) in (1..4).zip(ITEMS).rev() {
        let of_kind = primitives()
            .filter(|primitive| primitive.mode.is_some_and(|mode| mode.corners() == corners));
        let total = of_kind
            .map(|primitive| primitive.items)
            .fold(0, u64::saturating_add);
        parts.extend((total > 0).then(|| counted(total, one, many)));
    }
    parts.join(", ")
}

fn print_primitive(
    out: &mut impl Write,
    index: usize,
    primitive: &PrimitiveSummary,
    planned: Option<(Api, &PlannedPrimitive<'_>)>,
) -> io::Result<()> {
    let mut parts = vec![counted(primitive.vertices, "vertex", "vertices")];
    parts.push(primitive.mode.map_or("unknown mode".to_owned(), |mode| {
        let (one, many) = ITEMS[mode.corners() - 1];
        match mode.to_string() {
            list if list == many => counted(primitive.items, one, many),
            joined => format!("{} in a {joined}", counted(primitive.items, one, many)),
        }
    }));
    parts.extend(
        primitive
            .material
            .map(|material| format!("material {material}")),
    );
    writeln!(out, "  primitive {index}: {}", parts.join(", "))?;
    if let Some((api, planned)) = planned {
        return table::columns(out, "    ", "<<<<", &upload_rows(api, primitive, planned));
    }

    let mut rows: Vec<_> = primitive
        .attributes
        .iter()
        .chain(&primitive.indices)
        .map(|entry| row("", entry))
        .collect();
    for (index, target) in primitive.targets.iter().enumerate() {
        rows.extend(
            target
                .iter()
                .map(|entry| row(&format!("target {index} "), entry)),
        );
    }
    table::columns(out, "    ", "<<>><<", &rows)
}

fn row(prefix: &str, entry: &AccessorSummary) -> Vec<String> {
    let notes = [
        entry.stride.map(|stride| format!("stride {stride}")),
        entry
            .sparse
            .map(|count| format!("sparse ({} replaced)", grouped(count))),
        entry.compression.clone(),
        entry.error.as_ref().map(|error| format!("error: {error}")),
    ];
    vec![
        format!("{prefix}{}", entry.name),
        entry
            .format
            .map_or("?".to_owned(), |format| format.to_string()),
        grouped(entry.count),
        bytes(entry.size),
        entry
            .accessor
            .map_or(String::new(), |index| format!("accessor {index}")),
        notes.into_iter().flatten().collect::<Vec<_>>().join(", "),
    ]
}

/// Each list's name, its format in the file and in the API, and whether it needs a copy.
fn upload_rows(
    api: Api,
    primitive: &PrimitiveSummary,
    planned: &PlannedPrimitive<'_>,
) -> Vec<Vec<String>> {
    let verdict = |repack: Option<Repack>| {
        repack.map_or("no copy".to_owned(), |reason| format!("copy: {reason}"))
    };
    let name =
        |constant: Option<Constant>| constant.map_or(String::new(), |constant| constant.name);
    let row = |prefix: &str, attribute: &Attribute<'_>| {
        let format = api.describe(attribute.format).unwrap_or_default();
        vec![
            format!("{prefix}{}", attribute.name),
            attribute.stored.to_string(),
            format,
            verdict(attribute.repack),
        ]
    };

    let mut rows: Vec<_> = planned
        .attributes
        .iter()
        .map(|attribute| row("", attribute))
        .collect();
    for (index, target) in planned.targets.iter().enumerate() {
        rows.extend(
            target
                .iter()
                .map(|attribute| row(&format!("target {index} "), attribute)),
        );
    }
    if let Some(indices) = planned.draw.indices {
        let stored = primitive.indices.as_ref().and_then(|entry| entry.format);
        let stored = stored.map_or("none".to_owned(), |format| format.to_string());
        rows.push(vec![
            "indices".to_owned(),
            stored,
            name(api.index_type(indices.component)),
            verdict(indices.repack),
        ]);
    }
    let mode = primitive
        .mode
        .map_or(String::new(), |mode| mode.to_string());
    rows.push(vec![
        "topology".to_owned(),
        mode,
        name(api.topology(planned.draw.mode)),
        String::new(),
    ]);
    rows
}
