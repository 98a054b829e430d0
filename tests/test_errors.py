"""Exceptions, and `check`."""

import errno
import pickle

import numpy as np
import pytest
from builder import TORUS, Model, overlong, triangle

import gltf_geom


def needing(extension):
    model = triangle()
    model.json["extensionsRequired"] = model.json["extensionsUsed"] = [extension]
    return model


@pytest.mark.parametrize(
    ("content", "options", "kind", "builtin", "pointer"),
    [
        (overlong().glb(), {}, "FormatError", ValueError, "/accessors/0"),
        (b"solid cube", {}, "FormatError", ValueError, ""),
        (
            needing("EXT_new").glb(),
            {},
            "UnsupportedError",
            ValueError,
            "/extensionsRequired",
        ),
        (triangle().text(uri="../a.bin"), {}, "UriError", ValueError, "/buffers/0"),
        (
            triangle().text(uri="a.bin"),
            {},
            "MissingFileError",
            FileNotFoundError,
            "/buffers/0",
        ),
        (triangle().glb(), {"max_bytes": 8}, "BudgetError", MemoryError, ""),
        (triangle().glb(), {"animation": "Run"}, "NotFoundError", LookupError, ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_are_typed_placed_and_pickle(
    content, options, kind, builtin, pointer, tmp_path
):
    path = tmp_path / "a.glb"
    path.write_bytes(content)
    with pytest.raises(gltf_geom.Error) as raised:
        gltf_geom.load(path, **options)
    for error in (raised.value, pickle.loads(pickle.dumps(raised.value))):
        assert type(error) is getattr(gltf_geom, kind) and isinstance(error, builtin)
        assert error.pointer.startswith(pointer) and error.path == str(path)
        assert str(error) == f"{path}: {raised.value.message}"
        assert error.message.startswith(error.pointer)
    # A PyTorch DataLoader raises a worker's error again from its type and a message.
    assert str(type(raised.value)("again")) == "again"


def test_a_missing_file_is_as_python_would_have_it(tmp_path):
    path = tmp_path / "absent.glb"
    with pytest.raises(FileNotFoundError) as raised:
        gltf_geom.load(path)
    for error in (raised.value, pickle.loads(pickle.dumps(raised.value))):
        assert (error.errno, error.filename) == (errno.ENOENT, str(path))
        assert str(error).count("absent.glb") == 1


def test_a_folder_is_a_file_error(tmp_path):
    with pytest.raises(gltf_geom.FileError) as raised:
        gltf_geom.open(tmp_path)
    assert raised.value.errno == errno.EISDIR


def test_a_files_name_cannot_steer_the_terminal(tmp_path):
    with pytest.raises(gltf_geom.Error) as raised:
        gltf_geom.load(overlong().save(tmp_path / "\x1b[2J.glb"))
    assert str(raised.value).isprintable()


def test_every_truncation_is_an_error():
    content = triangle().glb()
    for length in range(len(content)):
        with pytest.raises(gltf_geom.FormatError):
            gltf_geom.load(content[:length])


def test_check_passes_a_valid_file():
    report = gltf_geom.check(TORUS)
    assert report and report.is_valid and report.errors == []
    assert report.json["issues"]["numErrors"] == 0


def test_check_reports_what_load_forgives(tmp_path):
    model = Model()
    model.place(
        model.primitive(attributes={"NORMAL": model.accessor(np.ones((3, 3), "f4"))})
    )
    assert len(gltf_geom.load(model.glb()).triangles) == 1
    for source in (model.glb(), model.save(tmp_path / "a.glb")):
        report = pickle.loads(pickle.dumps(gltf_geom.check(source)))
        [error] = report.errors
        assert not report
        assert (error.code, error.severity) == ("ACCESSOR_VECTOR3_NON_UNIT", "error")
        assert error.pointer == "/meshes/0/primitives/0/attributes/NORMAL"
        assert error.message in str(report)
        as_json = {
            "code": error.code,
            "severity": 0,
            "pointer": error.pointer,
            "message": error.message,
        }
        assert as_json in report.json["issues"]["messages"]


def test_check_reports_a_file_that_cannot_be_read(tmp_path):
    assert [one.code for one in gltf_geom.check(tmp_path / "a.glb").errors] == [
        "IO_ERROR"
    ]
    path = triangle().save(tmp_path / "models/a.gltf", uri="../a.bin")
    assert not gltf_geom.check(path)
    assert gltf_geom.check(path, root=tmp_path)


def test_check_takes_buffers():
    model = triangle()
    text = model.text(uri="a.bin")
    assert gltf_geom.check(text, buffers={"a.bin": model.data})
    assert not gltf_geom.check(text, buffers={})
    moved = gltf_geom.check(text, buffers=lambda _: bytes(len(model.data)))
    assert {error.code for error in moved.errors} == {"ACCESSOR_MAX_MISMATCH"}


def test_the_caller_can_vouch_for_an_extension():
    content = needing("EXT_new").glb()
    with pytest.raises(gltf_geom.UnsupportedError, match="`allow_extensions`"):
        gltf_geom.load(content, allow_extensions=["EXT_other"])
    assert len(gltf_geom.load(content, allow_extensions="EXT_new").triangles) == 1
