//! Makes every kind of call on bytes that may be anything. The fuzzers use it too.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, fs, io, process};

use gltf_geom::check::{Code, Report, Severity};
use gltf_geom::gpu::{Api, Field, VertexLayout, Vertices};
use gltf_geom::scene::{Flatten, Pose, Want, WorldMesh};
use gltf_geom::{
    Accessor, Asset, Error, ErrorKind, Geometry, Options, Primitive, Result, Selection, Subject,
};

use crate::allocator;

/// The budget for the specimens and for what becomes of them.
pub const BUDGET: usize = 64 << 10;
/// Working memory, and the decoders' tables, which each take up to one budget.
const fn working_memory(budget: usize) -> usize {
    (768 << 10) + 4 * budget
}
/// What a byte of JSON may become once it is parsed.
const MEMORY_PER_BYTE: usize = 128;
/// Each call has a budget of its own, so the number of calls needs a limit too.
const MOST_OF_EACH: usize = 24;

/// Panics if a call does, if two ways to read disagree, if a call takes memory beyond the budget,
/// or if one is refused for a fault that `check` misses. Returns whether the model could be decoded.
pub fn exercise(bytes: &[u8]) -> bool {
    Calls::in_memory(bytes, BUDGET).has_succeeded("decode")
}

/// Only decodes, which is many times quicker where just a compressed stream is in question.
pub fn exercise_codecs(bytes: &[u8]) -> bool {
    let (asset, mut calls) = (
        options(BUDGET).open_bytes(bytes).unwrap(),
        Calls::new(bytes, BUDGET),
    );
    calls.attempt("decode", || asset.decode()).is_some()
}

/// Like [`exercise`], and again from a file, on one thread and on several. All must agree.
///
/// Threads start only for megabytes of work, except in a build for fuzzing.
pub fn exercise_file(bytes: &[u8], budget: usize) -> bool {
    static FILES: AtomicUsize = AtomicUsize::new(0);
    let name = format!(
        "gltf-geom-{}-{}",
        process::id(),
        FILES.fetch_add(1, Relaxed)
    );
    let path = env::temp_dir().join(name);
    io::Write::write_all(&mut fs::File::create_new(&path).unwrap(), bytes).unwrap();
    let [one, several] = [1, 3].map(|threads| {
        let (options, mut calls) = (options(budget).threads(threads), Calls::new(bytes, budget));
        calls.all(|| options.open(&path), || options.check(&path));
        calls
    });
    fs::remove_file(&path).unwrap();
    assert_eq!(one.outcome(), several.outcome(), "threads disagree");

    // Copying out of a file counts against the budget, and borrowing from memory does not.
    let memory = Calls::in_memory(bytes, budget);
    let mut errors = one.refusals.iter().chain(&memory.refusals);
    if !errors.any(|(_, error)| matches!(error.kind(), ErrorKind::Budget { .. })) {
        assert_eq!(
            one.outcome(),
            memory.outcome(),
            "a file and memory disagree"
        );
    }
    one.has_succeeded("decode")
}

/// No URI leads anywhere, so that the bytes alone decide what happens.
fn options(budget: usize) -> Options {
    let options = Options::new().threads(1).max_bytes(budget as u64);
    options.resolver(|_| Err::<Vec<u8>, _>(io::ErrorKind::NotFound.into()))
}

/// What came of the calls on one model.
pub struct Calls {
    successes: Vec<&'static str>,
    pub refusals: Vec<(&'static str, Error)>,
    /// Of every value that was read.
    digest: DefaultHasher,
    budget: usize,
    most_memory: usize,
}

impl Calls {
    pub fn in_memory(bytes: &[u8], budget: usize) -> Self {
        let (options, mut calls) = (options(budget), Self::new(bytes, budget));
        calls.all(|| options.open_bytes(bytes), || options.check_bytes(bytes));
        calls
    }

    pub fn has_succeeded(&self, call: &str) -> bool {
        self.successes.contains(&call)
    }

    fn new(bytes: &[u8], budget: usize) -> Self {
        Self {
            successes: Vec::new(),
            refusals: Vec::new(),
            digest: DefaultHasher::new(),
            budget,
            most_memory: working_memory(budget) + MEMORY_PER_BYTE * bytes.len(),
        }
    }

    fn outcome(&self) -> (Vec<String>, u64) {
        let refusals = self
            .refusals
            .iter()
            .map(|(call, error)| format!("{call}: {error}"));
        (refusals.collect(), self.digest.finish())
    }

    /// Makes a call within the memory that it may take, and records how it went.
    fn attempt<T>(&mut self, name: &'static str, call: impl FnOnce() -> Result<T>) -> Option<T> {
        let (result, peak) = allocator::peak(call);
        assert!(peak <= self.most_memory, "{name} took {peak} bytes");
        match result {
            Ok(value) => {
                self.successes.push(name);
                Some(value)
            }
            Err(error) => {
                assert!(!error.to_string().contains(char::is_control), "{error:?}");
                self.refusals.push((name, error));
                None
            }
        }
    }

    fn record(&mut self, values: impl Hash) {
        values.hash(&mut self.digest);
    }

    fn all<'a>(
        &mut self,
        open: impl FnOnce() -> Result<Asset<'a>>,
        check: impl FnOnce() -> Report,
    ) {
        if let Some(asset) = self.attempt("open", open) {
            self.asset(&asset);
        }
        let report = self.attempt("check", || Ok(check())).unwrap();
        let text = report.to_string();
        assert!(!text.lines().any(|line| line.contains(char::is_control)));
        self.record(report.issues.messages.len());
        assert!(
            self.has_succeeded("decode") || !report.is_valid(),
            "refused, yet valid"
        );
        for (call, error) in self.refusals.iter().filter(|_| !explains_refusals(&report)) {
            assert!(
                may_refuse_valid(call, error),
                "`check` does not say why {call} was refused: {error}"
            );
        }
    }

    fn asset(&mut self, asset: &Asset<'_>) {
        self.attempt("summary", || asset.summary());
        self.attempt("needs", || asset.needs(&Selection::new()));
        self.attempt("decode_only", || {
            asset.decode_only(&Selection::new().mesh(0).elements(1..3))
        });
        for index in 0..asset.accessors().len().min(MOST_OF_EACH) {
            self.attempt("view_bytes", || asset.view_bytes(index));
            if let Some(accessor) = self.attempt("accessor", || asset.accessor(index)) {
                self.accessor(&accessor);
            }
            self.explain(asset, Subject::Accessor(index), 1);
        }
        for primitive in asset.primitives().take(MOST_OF_EACH) {
            self.primitive(asset, primitive);
        }
        self.attempt("sizes", || asset.sizes());
        self.items(asset);
        self.scene(asset);
        self.gpu(asset);
        if let Some(geometry) = self.attempt("decode", || asset.decode()) {
            self.geometry(asset, &geometry);
        }
    }

    fn explain(&mut self, asset: &Asset<'_>, subject: Subject<'_>, element: usize) {
        self.attempt("explain", || {
            Ok(asset.explain(subject, element)?.to_string())
        });
    }

    fn accessor(&mut self, accessor: &Accessor<'_>) {
        self.attempt("integers", || accessor.integers::<u16>().read::<u16>());
        let Some(all) = self.attempt("floats", || accessor.floats().read::<f32>()) else {
            return;
        };
        self.record(bits(&all));
        let (count, width) = (accessor.count(), accessor.format().components());
        assert_eq!(all.len(), count * width);
        let half = accessor.slice(count / 2..count).unwrap().floats();
        assert!(bits(&half.read().unwrap()) == bits(&all[count / 2 * width..]));
    }

    fn primitive(&mut self, asset: &Asset<'_>, primitive: Primitive<'_>) {
        self.attempt("normals", || primitive.normals());
        self.attempt("tangents", || primitive.tangents());
        self.attempt("uvs", || primitive.uvs(0));
        self.attempt("colors", || primitive.colors(0));
        self.attempt("joints", || primitive.joints(0));
        self.attempt("weights", || primitive.weights(0));
        self.attempt("base_color", || primitive.base_color());
        self.attempt("bounds", || primitive.bounds());
        self.attempt("materials", || primitive.variant_materials());

        let positions = self
            .attempt("positions", || primitive.positions())
            .flatten();
        let vertices = positions.map_or(usize::MAX, |all| all.len());
        let triangles = self
            .attempt("triangles", || primitive.triangles())
            .unwrap_or_default();
        let lines = self
            .attempt("lines", || primitive.lines())
            .unwrap_or_default();
        let points = self
            .attempt("points", || primitive.points())
            .unwrap_or_default();
        self.corners(
            [triangles.as_flattened(), lines.as_flattened(), &points],
            vertices,
        );

        for (target, name) in [(None, "POSITION"), (Some(0), "POSITION"), (None, "indices")] {
            let subject = Subject::Attribute {
                mesh: primitive.mesh(),
                primitive: primitive.index(),
                target,
                name,
            };
            self.explain(asset, subject, 0);
        }
    }

    fn corners(&mut self, lists: [&[u32]; 3], vertices: usize) {
        assert!(
            lists
                .into_iter()
                .flatten()
                .all(|&corner| (corner as usize) < vertices)
        );
        self.record(lists);
    }

    fn geometry(&mut self, asset: &Asset<'_>, geometry: &Geometry) {
        assert!(geometry.size() <= self.budget);
        self.attempt("write_json", || geometry.write_json(io::sink()));
        let pairs = geometry.primitives().zip(asset.primitives());
        for (decoded, primitive) in pairs.take(MOST_OF_EACH) {
            assert!(decoded.indices() == primitive.indices().unwrap().as_deref());
            let triangles = self.attempt("decoded triangles", || decoded.triangles());
            assert!(triangles == primitive.triangles().ok());
            for (name, stream) in decoded.attributes().take(MOST_OF_EACH) {
                let alone = primitive.attribute(name).unwrap().unwrap().floats();
                assert!(bits(stream.values()) == bits(&alone.read().unwrap()));
            }
        }
    }

    /// Calls the methods of each list's first items.
    fn items(&mut self, asset: &Asset<'_>) {
        macro_rules! each {
            ($($list:ident: $($method:ident),*;)*) => {$(
                let list = self.attempt(stringify!($list), || asset.$list());
                for item in list.into_iter().flatten().take(MOST_OF_EACH) {
                    self.record((item.name(), item.extras(), item.extensions()));
                    $(self.attempt(stringify!($list), || item.$method());)*
                }
            )*};
        }
        each! {
            scenes: nodes;
            nodes: children, parent, transform, mesh, skin, camera, light, weights, instances;
            meshes: weights;
            skins: joints, skeleton, inverse_bind_matrices;
            animations: channels;
            cameras: projection;
            lights: kind, color, intensity, range;
            materials: base_color, base_color_texture, normal_texture, alpha_mode, ior;
            textures: image, sampler_state;
            images: bytes, media_type;
        }
        let channels = asset
            .animations()
            .into_iter()
            .flatten()
            .flat_map(|it| it.channels());
        for channel in channels.flatten().take(MOST_OF_EACH) {
            self.attempt("channels", || channel.pointer());
            self.attempt("channels", || channel.input().and(channel.output()));
        }
        for mesh in asset.meshes().into_iter().flatten().take(MOST_OF_EACH) {
            self.record(mesh.target_names());
        }
    }

    fn scene(&mut self, asset: &Asset<'_>) {
        self.attempt("posed", || asset.posed(&Pose::new()));
        let everything = Flatten::new()
            .tangents(Want::Always)
            .normals(Want::Always)
            .uvs(Want::Always)
            .colors(Want::Always)
            .material_factors(true)
            .fit_unit_box(true);
        for (name, options) in [
            ("flatten", Flatten::new()),
            ("flatten everything", everything),
        ] {
            if let Some(world) = self.attempt(name, || asset.flatten(&Pose::new(), &options)) {
                self.world(&world);
            }
        }
        if self.attempt("animations", || asset.animations().map(|all| all.len())) > Some(0) {
            self.attempt("animation", || asset.animation(0));
            let (mut poser, pose) = (asset.poser(&Flatten::new()), Pose::new().animation(0, 0.5));
            if let Some(world) = self.attempt("poser", || poser.pose(&pose)) {
                self.world(world);
            }
        }
    }

    fn world(&mut self, world: &WorldMesh) {
        let corners = [
            world.triangles.as_flattened(),
            world.lines.as_flattened(),
            &world.points,
        ];
        self.corners(corners, world.positions.len());
        self.record(bits(world.positions.as_flattened()));
        self.attempt("bounds", || world.bounds());
        self.attempt("sample", || world.sample(2, 0));
        #[cfg(feature = "export")]
        for name in ["obj", "ply", "stl", "npz", "glb"] {
            let format: gltf_geom::export::FileFormat = name.parse().unwrap();
            self.attempt(name, || format.write(world.view(), io::sink()));
        }
    }

    fn gpu(&mut self, asset: &Asset<'_>) {
        for api in [Api::Gl, Api::WebGpu] {
            let bytes = self.attempt("upload_plan", || asset.upload_plan(api)?.to_vec());
            self.record(bytes);
        }
        let field = |name, format: &str, offset| Field::new(name, format.parse().unwrap(), offset);
        let fields = [
            field("POSITION", "float32x3", 0),
            field("NORMAL", "snorm16x4", 12),
            field("JOINTS_0", "uint16x2", 20).or([0.0; 4]),
            field("WEIGHTS_0", "unorm8x2", 24).or([0.0; 4]),
        ];
        let layout = VertexLayout::new().buffer(28, fields).unwrap();
        self.attempt("describe", || {
            let plan = asset.upload_plan(Api::Vulkan)?;
            serde_json::to_writer(io::sink(), &plan.describe(&Pose::new())?).unwrap();
            plan.write_to(io::sink())
        });
        let bytes = self.attempt("vertices", || {
            asset.upload_plan_in(Api::Gl, &layout)?.to_vec()
        });
        self.record(bytes);
        let primitives = asset.primitives().take(2);
        let all = primitives.filter_map(|each| self.attempt("vertices", || layout.vertices(each)));
        let all = Vec::from_iter(all);
        for vertices in &all {
            self.attempt("vertex indices", || vertices.indices());
        }
        let bytes = self.attempt("concat", || Vertices::concat(&all, 0));
        self.record(bytes);
    }
}

/// Whether a report has a message of a kind that can make a file unreadable.
pub fn explains_refusals(report: &Report) -> bool {
    const HARMLESS: [Code; 6] = [
        Code::ACCESSOR_USAGE_OVERRIDE,
        Code::ACCESSOR_VECTOR3_NON_UNIT,
        Code::BUFFER_VIEW_TARGET_OVERRIDE,
        Code::MESH_PRIMITIVE_ACCESSOR_UNALIGNED,
        Code::MESH_PRIMITIVE_POSITION_ACCESSOR_WITHOUT_BOUNDS,
        Code::UNDECLARED_EXTENSION,
    ];
    let mut messages = report.issues.messages.iter();
    messages.any(|message| match message.code {
        // As for the Khronos validator it is a warning, since an extension may define the value.
        Code::VALUE_NOT_IN_LIST => true,
        code => message.severity == Severity::Error && !HARMLESS.contains(&code),
    })
}

/// Whether a file in which `check` finds no such error may be refused like this: for what the caller asked
/// of it or for its size, and so for no fault of its own.
fn may_refuse_valid(call: &str, error: &Error) -> bool {
    match error.kind() {
        // `check` reads all that these do, within the same budget.
        _ if matches!(call, "open" | "decode") => false,
        ErrorKind::NotFound { .. } | ErrorKind::Usage { .. } => true,
        ErrorKind::Budget { .. } | ErrorKind::Limit { .. } => true,
        // Finite transforms can take a position past what an `f32` holds.
        ErrorKind::NotFinite => true,
        ErrorKind::DoesNotFit { .. } => matches!(call, "integers" | "vertices" | "concat"),
        _ => false,
    }
}

/// For comparisons in which NaN equals itself.
pub fn bits(floats: &[f32]) -> &[u32] {
    bytemuck::cast_slice(floats)
}
