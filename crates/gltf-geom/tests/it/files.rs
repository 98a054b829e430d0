//! Which files a model may name, and what happens when they change while it is open.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use gltf_geom::{Asset, ErrorKind, Options, Result, Selection};
use serde_json::json;
use tempfile::{TempDir, tempdir};

use crate::allocator;
use crate::fixture::{Model, TRIANGLE, refused};
use crate::policy::is_the_triangle;
use crate::stores::enlarged;

/// A folder with the triangle's bytes at `bin`, and an empty `models` for the model.
fn folder_with(bin: &str) -> TempDir {
    let folder = tempdir().unwrap();
    let path = folder.path().join(bin);
    fs::create_dir_all(folder.path().join("models")).unwrap();
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, Model::triangle().bin).unwrap();
    folder
}

fn open(folder: &TempDir, uri: &str, options: &Options) -> Result<Asset<'static>> {
    let path = folder.path().join("models/model.gltf");
    fs::write(&path, Model::triangle().gltf(uri)).unwrap();
    options.open(path)
}

#[track_caller]
fn is_refused(folder: &TempDir, uri: &str, words: &str) {
    refused(
        open(folder, uri, &Options::new()).unwrap().decode(),
        "/buffers/0",
        words,
    );
}

#[test]
fn a_uri_is_percent_decoded_once_and_may_have_spaces_and_backslashes() {
    for (file, uri) in [
        ("a b.bin", "a b.bin"),
        ("a b.bin", "a%20b.bin"),
        ("a%20b.bin", "a%2520b.bin"),
        ("a+b 100%.bin", "a+b 100%.bin"),
        ("é.bin", "%C3%A9.bin"),
        ("sub/é.bin", "sub\\é.bin"),
        ("sub/a.bin", "./sub/../../models/sub/a.bin"),
    ] {
        is_the_triangle(open(
            &folder_with(&format!("models/{file}")),
            uri,
            &Options::new(),
        ));
    }
}

#[test]
fn a_buffer_outside_the_models_folder_needs_a_root() {
    let folder = folder_with("models-2/a.bin");
    let absolute = folder.path().join("models-2/a.bin");
    for uri in [
        "../models-2/a.bin",
        "%2E%2E%2Fmodels-2/a.bin",
        "..\\models-2\\a.bin",
        absolute.to_str().unwrap(),
    ] {
        is_refused(&folder, uri, "`root`");
        is_the_triangle(open(&folder, uri, &Options::new().root(folder.path())));
    }
    // The message does not tell whether a file outside exists.
    is_refused(&folder, "../missing.bin", "`root`");
}

#[test]
fn addresses_folders_pointers_and_missing_or_short_files_are_refused() {
    let folder = folder_with("models/sub/a.bin");
    fs::write(
        folder.path().join("models/lfs.bin"),
        "version https://git-lfs.github.com/spec/v1\n",
    )
    .unwrap();
    fs::write(folder.path().join("models/short.bin"), [0; 41]).unwrap();
    for (uri, words) in [
        ("https://models.invalid/a.bin", "never the network"),
        ("//models.invalid/a.bin", "never the network"),
        ("sub", "not a regular file"),
        ("", "not a regular file"),
        ("missing.bin", "missing.bin"),
        ("a%00.bin", r"a\u{0}.bin"),
        ("lfs.bin", "Git LFS pointer"),
        ("short.bin", "short.bin needs 42 bytes, and there are 41"),
    ] {
        is_refused(&folder, uri, words);
    }
}

#[cfg(unix)]
#[test]
fn links_count_as_where_they_lead() {
    let folder = folder_with("store/a.bin");
    let link = |to, from| std::os::unix::fs::symlink(to, folder.path().join(from)).unwrap();
    link("../store/a.bin", "models/link.bin");
    link("../store", "models/linked");
    is_refused(&folder, "link.bin", "`root`");
    is_refused(&folder, "linked/a.bin", "`root`");

    // A download cache links a model and its buffer alike into one folder of blobs.
    for uri in ["link.bin", "a.bin"] {
        fs::write(
            folder.path().join("store/blob"),
            Model::triangle().gltf(uri),
        )
        .unwrap();
        link("../store/blob", "models/cached.gltf");
        is_the_triangle(Asset::open(folder.path().join("models/cached.gltf")));
        fs::remove_file(folder.path().join("models/cached.gltf")).unwrap();
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_in_place_of_a_buffer_is_refused_without_waiting() {
    let folder = folder_with("models/a.bin");
    let (asset, bin) = (
        open(&folder, "a.bin", &Options::new()).unwrap(),
        folder.path().join("models/a.bin"),
    );
    fs::remove_file(&bin).unwrap();
    assert!(
        std::process::Command::new("mkfifo")
            .arg(&bin)
            .status()
            .unwrap()
            .success()
    );
    refused(asset.decode(), "/buffers/0", "changed after it was opened");
    is_refused(&folder, "a.bin", "not a regular file");
}

fn blank(path: &Path) -> Vec<u8> {
    vec![0; fs::metadata(path).unwrap().len() as usize]
}

fn set_modified(path: &Path, time: SystemTime) {
    File::options()
        .write(true)
        .open(path)
        .unwrap()
        .set_modified(time)
        .unwrap();
}

#[test]
fn a_file_that_changes_after_open_gives_an_error_or_the_original_values() {
    let changes: &[fn(&Path)] = &[
        |path| fs::write(path, "cut").unwrap(),
        |path| fs::write(path, blank(path)).unwrap(),
        |path| fs::remove_file(path).unwrap(),
        // Wine cannot replace a file that is open.
        #[cfg(unix)]
        |path| {
            fs::write(path.with_extension("new"), blank(path)).unwrap();
            fs::rename(path.with_extension("new"), path).unwrap();
        },
        // Only the time of a Unix file's status gives this away.
        #[cfg(unix)]
        |path| {
            let time = fs::metadata(path).unwrap().modified().unwrap();
            // Past a tick of the coarsest clock that a kernel stamps files with.
            std::thread::sleep(Duration::from_millis(11));
            fs::write(path, blank(path)).unwrap();
            set_modified(path, time);
        },
    ];
    let mut model = enlarged(&Model::triangle());
    model.view(&[1; 100_000], json!({}));
    let far = model.vectors(&TRIANGLE);
    let files = [
        ("a.glb", "a.glb"),
        ("a.gltf", "a.bin"),
        ("a.gltf", "a.gltf"),
    ];
    for ((name, changed), change) in files
        .into_iter()
        .flat_map(|file| changes.iter().map(move |change| (file, change)))
    {
        for was_read in [false, true] {
            let folder = tempdir().unwrap();
            let (path, changed) = (
                model.write(folder.path(), name),
                folder.path().join(changed),
            );
            set_modified(&changed, SystemTime::now() - Duration::from_secs(60));
            let asset = Asset::open(path).unwrap();
            let read = |index| asset.accessor(index)?.floats().read::<[f32; 3]>();
            let earlier = was_read.then(|| read(0).unwrap());

            change(&changed);
            for result in [read(0), read(far)].into_iter().chain(earlier.map(Ok)) {
                match result {
                    Ok(values) => assert_eq!(*values, TRIANGLE),
                    Err(error) => {
                        assert!(matches!(error.kind(), ErrorKind::Changed { .. }), "{error}")
                    }
                }
            }
        }
    }
}

#[cfg(unix)]
#[test]
fn a_change_of_mode_is_no_change_of_contents() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempdir().unwrap();
    let asset = Asset::open(Model::triangle().write(folder.path(), "model.gltf")).unwrap();
    // Long enough for the file system's clock to tick.
    std::thread::sleep(std::time::Duration::from_millis(20));
    let mode = fs::Permissions::from_mode(0o400);
    fs::set_permissions(folder.path().join("model.bin"), mode).unwrap();
    is_the_triangle(Ok(asset));
}

#[test]
fn a_resolver_is_asked_once_for_a_file_however_it_is_spelt() {
    let mut model = Model::new();
    for uri in ["a.bin", "./a.bin", "b/../a.bin", "%61.bin", "../a.bin"] {
        let buffer = model.add("buffers", json!({"uri": uri, "byteLength": 1}));
        model.add("bufferViews", json!({"buffer": buffer, "byteLength": 1}));
    }
    let asked = std::sync::Mutex::new(Vec::new());
    let asset = model.asset().with_buffers(|path| {
        asked.lock().unwrap().push(path.to_owned());
        Ok(vec![7])
    });
    (0..5).for_each(|view| assert_eq!(*asset.view_bytes(view).unwrap(), [7]));
    assert_eq!(*asked.lock().unwrap(), ["a.bin", "../a.bin"]);
}

#[cfg(target_os = "linux")]
#[test]
fn hundreds_of_buffers_keep_few_files_open() {
    let (folder, mut model) = (tempdir().unwrap(), Model::new());
    for n in 0..300_u16 {
        fs::write(folder.path().join(format!("{n}.bin")), n.to_le_bytes()).unwrap();
        model.add(
            "buffers",
            json!({"uri": format!("{n}.bin"), "byteLength": 2}),
        );
        model.add("bufferViews", json!({"buffer": n, "byteLength": 2}));
        model.add(
            "accessors",
            json!({"bufferView": n, "componentType": 5123, "type": "SCALAR", "count": 1}),
        );
        model.mesh(json!({"attributes": {"_N": n}}));
    }
    let asset = Asset::open(model.write(folder.path(), "model.glb")).unwrap();
    let geometry = asset.decode().unwrap();
    let values = geometry
        .primitives()
        .map(|primitive| primitive.attribute("_N").unwrap().values()[0]);
    assert!(values.eq((0..300_u16).map(f32::from)));

    let open = fs::read_dir("/proc/self/fd")
        .unwrap()
        .filter_map(|fd| fs::read_link(fd.ok()?.path()).ok());
    let inside = folder.path().canonicalize().unwrap();
    assert!((1..=8).contains(&open.filter(|file| file.starts_with(&inside)).count()));
    assert_eq!(asset.buffer_files().count(), 300);
}

#[test]
fn a_summary_or_one_small_mesh_of_a_huge_file_takes_little_memory() {
    const SIZE: u32 = 2 << 30;
    let mut model = Model::triangle().with("/buffers/0/byteLength", SIZE.into());
    let view = model.add("bufferViews", json!({"buffer": 0, "byteLength": SIZE}));
    let all = model.add(
        "accessors",
        json!({"bufferView": view, "componentType": 5126, "type": "VEC3", "count": SIZE / 12}),
    );
    model.mesh(json!({"attributes": {"POSITION": all}}));

    // The rest of the BIN chunk is a hole, which takes no room on disk.
    let (mut glb, folder) = (model.glb(), tempdir().unwrap());
    let bin = glb.len() - model.bin.len().next_multiple_of(4);
    let length = bin as u32 + SIZE;
    glb[8..12].copy_from_slice(&length.to_le_bytes());
    glb[bin - 8..bin - 4].copy_from_slice(&SIZE.to_le_bytes());
    let path = folder.path().join("huge.glb");
    fs::write(&path, glb).unwrap();
    File::options()
        .write(true)
        .open(&path)
        .unwrap()
        .set_len(length.into())
        .unwrap();

    let ((), peak) = allocator::peak(|| {
        let asset = Options::new().threads(1).open(&path).unwrap();
        assert_eq!(asset.summary().unwrap().size, u64::from(length));
        assert_eq!(
            asset.decode_only(&Selection::new().mesh(0)).unwrap().size(),
            48
        );
        let last = Selection::new()
            .mesh(1)
            .elements(SIZE as usize / 12 - 1..usize::MAX);
        assert_eq!(asset.decode_only(&last).unwrap().size(), 12);
    });
    assert!(peak < 100_000, "{peak}");
}
