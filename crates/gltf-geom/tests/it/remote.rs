//! Sources where each read is a request: few are made, and only within what `needs` lists.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::thread;

use gltf_geom::gpu::{Api, Field, VertexLayout};
use gltf_geom::{Asset, ByteSource, ErrorKind, Geometry, Options, Selection};
use proptest::prelude::*;
use serde_json::json;

use crate::fixture::{Model, glb_of};
use crate::layouts::seeded;
use crate::specimens::specimens;
use crate::stores::enlarged;

/// A GLB file whose BIN chunk is a gigabyte of zeros, but for a small mesh in its middle.
struct HugeFile {
    /// The stretches that are not zeros, each with its position.
    parts: [(u64, Vec<u8>); 2],
    length: u64,
}

impl HugeFile {
    const BIN: u64 = 1 << 30;

    /// Mesh 0 is that of `model`, and mesh 1 takes the first half of the buffer.
    fn around(model: &Model) -> Self {
        let (mut model, middle) = (model.clone(), Self::BIN / 2);
        for view in model.json["bufferViews"].as_array_mut().unwrap() {
            view["byteOffset"] = (view["byteOffset"].as_u64().unwrap() + middle).into();
        }
        let view = model.add("bufferViews", json!({"buffer": 0, "byteLength": middle}));
        let large = json!({"bufferView": view, "componentType": 5126, "type": "VEC3", "count": middle / 12});
        let large = model.add("accessors", large);
        model.mesh(json!({"attributes": {"POSITION": large}, "mode": 0}));
        model.json["buffers"][0]["byteLength"] = Self::BIN.into();

        let mut text = model.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let mut head = glb_of(&[(b"JSON", &text), (b"BIN\0", &[])]);
        let bin = head.len();
        let length = bin as u64 + Self::BIN;
        head[8..12].copy_from_slice(&(length as u32).to_le_bytes());
        head[bin - 8..bin - 4].copy_from_slice(&(Self::BIN as u32).to_le_bytes());
        let parts = [(0, head), (bin as u64 + middle, model.bin)];
        Self { parts, length }
    }

    fn bytes(&self, range: Range<u64>) -> Vec<u8> {
        let byte = |position: u64| {
            let mut parts = self.parts.iter();
            parts.find_map(|(start, bytes)| bytes.get(position.checked_sub(*start)? as usize))
        };
        range
            .map(|position| *byte(position).unwrap_or(&0))
            .collect()
    }

    /// Answers HTTP range requests until one has no range, and returns the ranges.
    fn serve(&self, listener: &TcpListener) -> Vec<Range<u64>> {
        let mut served = Vec::new();
        loop {
            let (stream, _) = listener.accept().unwrap();
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let headers = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            let range = |line: &String| {
                let (first, last) = line.strip_prefix("Range: bytes=")?.split_once('-')?;
                Some((first.parse::<u64>().ok()?, last.parse::<u64>().ok()?))
            };
            let Some((first, last)) = headers.iter().find_map(range) else {
                return served;
            };
            let head = format!(
                "HTTP/1.0 206 Partial Content\r\nContent-Range: bytes {first}-{last}/{}\r\n\r\n",
                self.length
            );
            let response = [head.into_bytes(), self.bytes(first..last + 1)].concat();
            (&stream).write_all(&response).unwrap();
            served.push(first..last + 1);
        }
    }
}

/// A file on a server. Dropping it stops the server.
struct Http {
    address: SocketAddr,
    length: u64,
}

impl ByteSource for Http {
    fn length(&self) -> u64 {
        self.length
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        let (mut stream, last) = (
            TcpStream::connect(self.address)?,
            offset + out.len() as u64 - 1,
        );
        let request = format!("GET /huge.glb HTTP/1.0\r\nRange: bytes={offset}-{last}\r\n\r\n");
        stream.write_all(request.as_bytes())?;
        let mut response = BufReader::new(stream);
        while response.read_line(&mut String::new())? > "\r\n".len() {}
        response.read_exact(out)
    }
}

impl Drop for Http {
    fn drop(&mut self) {
        _ = TcpStream::connect(self.address);
    }
}

/// One indexed mesh, whose attributes need copying and converting.
fn mesh(vertices: u32) -> Model {
    let mut model = Model::new();
    let attributes = json!({
        "POSITION": model.vectors(&Vec::from_iter((0..vertices).map(|n| [n as f32; 3]))),
        "TEXCOORD_0": model.normalized(&Vec::from_iter((0..vertices).map(|n| [n as u16; 2]))),
    });
    let indices = model.scalars(&Vec::from_iter((0..vertices).rev()));
    model.mesh(json!({"attributes": attributes, "indices": indices}));
    model
}

fn printed(geometry: gltf_geom::Result<Geometry>) -> String {
    let mut text = Vec::new();
    geometry.unwrap().write_json(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn a_small_mesh_of_a_huge_file_takes_a_few_requests_and_its_own_bytes() {
    let model = mesh(15_000);
    let (file, listener) = (
        HugeFile::around(&model),
        TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    let (needs, served) = thread::scope(|scope| {
        let server = scope.spawn(|| file.serve(&listener));
        let source = Http {
            address: listener.local_addr().unwrap(),
            length: file.length,
        };
        let (asset, selection) = (
            Options::new().open_bytes(source).unwrap(),
            Selection::new().mesh(0),
        );
        assert!(printed(asset.decode_only(&selection)) == printed(model.asset().decode()));
        let needs = asset.needs(&selection).unwrap();
        drop(asset);
        (needs, server.join().unwrap())
    });

    let own = file.parts[1].0..file.parts[1].0 + 15_000 * (12 + 4 + 4);
    assert!(
        matches!(&needs[..], [need] if need.uri.is_none() && need.bytes == own),
        "{needs:?}"
    );
    let (last, opening) = served.split_last().unwrap();
    assert_eq!(*last, own);
    assert!(
        opening.len() <= 3 && opening.iter().all(|range| range.end <= 8 << 10),
        "{served:?}"
    );
}

/// A file that logs its reads and, once `allowed` is set, has only those ranges.
#[derive(Clone, Default)]
struct Logged {
    bytes: Arc<Vec<u8>>,
    allowed: Arc<Mutex<Option<Vec<Range<u64>>>>>,
    reads: Arc<Mutex<Vec<Range<u64>>>>,
}

impl Logged {
    fn new(bytes: Vec<u8>) -> Self {
        Self {
            bytes: bytes.into(),
            ..Self::default()
        }
    }

    fn allow(&self, ranges: impl IntoIterator<Item = Range<u64>>) {
        *self.allowed.lock().unwrap() = Some(Vec::from_iter(ranges));
    }

    /// The number of reads and of bytes since the last call.
    fn traffic(&self) -> (usize, u64) {
        let reads = std::mem::take(&mut *self.reads.lock().unwrap());
        (
            reads.len(),
            reads.iter().map(|read| read.end - read.start).sum(),
        )
    }
}

impl ByteSource for Logged {
    fn length(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        let read = offset..offset + out.len() as u64;
        let holds = |range: &Range<u64>| range.start <= read.start && read.end <= range.end;
        if let Some(allowed) = &*self.allowed.lock().unwrap()
            && !allowed.iter().any(holds)
        {
            return Err(io::Error::other(format!("{read:?} was not fetched")));
        }
        self.reads.lock().unwrap().push(read);
        Vec::read_at(&self.bytes, offset, out)
    }
}

/// Decodes from a GLB file and from an external buffer, with only the listed ranges at hand.
fn fetches_first(model: &Model, selection: &Selection, threads: usize) {
    let expected = printed(model.asset().decode_only(selection));
    let options = Options::new().threads(threads);
    let decode = |asset: Asset<'_>, file: &Logged, uri: Option<&str>| {
        file.allow([]);
        let needs = asset.needs(selection).unwrap();
        assert!(
            needs.iter().all(|need| need.uri.as_deref() == uri),
            "{needs:?}"
        );
        assert!(
            needs.is_sorted_by(|a, b| a.bytes.end < b.bytes.start),
            "{needs:?}"
        );
        file.allow(needs.into_iter().map(|need| need.bytes));
        assert!(printed(asset.decode_only(selection)) == expected);
    };
    let glb = Logged::new(enlarged(model).glb());
    decode(options.open_bytes(glb.clone()).unwrap(), &glb, None);

    let (bin, text) = (Logged::new(model.bin.clone()), model.gltf("my%20data.bin"));
    let supplied = bin.clone();
    let resolved = options.clone().resolver(move |_| Ok(supplied.clone()));
    // Without a resolver no buffer can be opened, and listing needs none.
    options.open_bytes(&text).unwrap().needs(selection).unwrap();
    decode(
        resolved.open_bytes(&text).unwrap(),
        &bin,
        Some("my data.bin"),
    );
}

#[test]
fn every_specimen_decodes_from_only_what_it_needs() {
    for model in specimens().iter().filter(|model| !model.bin.is_empty()) {
        let all = Selection::new();
        for selection in [
            all.clone(),
            all.clone().elements(1..2),
            all.clone().elements(0..0),
            all.attribute("indices"),
        ] {
            fetches_first(model, &selection, 1);
        }
    }
}

#[test]
fn only_the_selected_bytes_are_needed() {
    let asset = Asset::from_owner(mesh(3000).gltf("a.bin")).unwrap();
    let needs = |selection| {
        Vec::from_iter(
            asset
                .needs(&selection)
                .unwrap()
                .into_iter()
                .map(|need| need.bytes),
        )
    };
    let selection = Selection::new().attribute("POSITION");
    assert_eq!(needs(selection.clone()), [0..36_000, 48_000..60_000]);
    assert_eq!(
        needs(selection.elements(10..20)),
        [120..240, 48_040..48_080]
    );
    let embedded = crate::specimens::embedded(&mesh(3)).asset();
    assert_eq!(embedded.needs(&Selection::new()).unwrap(), []);
}

#[test]
fn every_kind_of_read_fetches_a_range_in_one_request() {
    let (model, fields) = (
        mesh(90_000),
        [Field::new("POSITION", "float32x3".parse().unwrap(), 0)],
    );
    let (bin, size) = (Logged::new(model.bin.clone()), model.bin.len() as u64);
    let supplied = bin.clone();
    let options = Options::new()
        .threads(3)
        .resolver(move |_| Ok(supplied.clone()));
    let asset = options.open_bytes(model.gltf("a.bin")).unwrap();
    let primitive = asset.primitive(0, 0).unwrap();

    asset.decode().unwrap();
    assert_eq!(bin.traffic(), (1, size));
    primitive.uvs(0).unwrap();
    assert_eq!(bin.traffic(), (1, 4 * 90_000));
    let layout = VertexLayout::new().buffer(12, fields).unwrap();
    assert!(layout.vertices(primitive).unwrap().to_vec(0).unwrap() == model.bin[..12 * 90_000]);
    assert_eq!(bin.traffic(), (1, 12 * 90_000));
    let plan = asset.upload_plan(Api::Gl).unwrap();
    assert_eq!(bin.traffic(), (1, 4 * 90_000));
    assert!(
        plan.to_vec().unwrap()
            == model
                .asset()
                .upload_plan(Api::Gl)
                .unwrap()
                .to_vec()
                .unwrap()
    );
    assert_eq!(bin.traffic(), (1, size));

    bin.allow([]);
    let error = asset.decode().unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Read { .. }), "{error}");
    assert_eq!(error.pointer(), "/buffers/0");
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn any_selection_of_any_layout_decodes_from_only_what_it_needs(
        count in 1..3000_usize,
        accessors in prop::collection::vec((0..20_000_usize, 1..16_usize), 1..5),
        (first, length) in (0..1500_usize, 0..3000_usize),
        threads in 1..4_usize,
    ) {
        let mut model = Model::new();
        model.view(&Vec::from_iter((0..280_000_u32).map(|n| (n % 251) as u8)), json!({}));
        for (start, stride) in accessors {
            let view = json!({"buffer": 0, "byteOffset": 4 * start, "byteLength": 200_000, "byteStride": 4 * stride});
            let view = model.add("bufferViews", view);
            let accessor = json!({"bufferView": view, "componentType": 5121, "type": "VEC3", "count": count});
            let accessor = model.add("accessors", accessor);
            model.mesh(json!({"attributes": {"_V": accessor}}));
        }
        fetches_first(&model, &Selection::new().elements(first..first + length), threads);
    }
}
