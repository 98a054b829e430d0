"""`convert` in Python. The library's own tests cover what it does to a model."""

import io
import shutil

import numpy as np
import pytest
import trimesh
from builder import TORUS

import gltf_geom


def test_a_path_a_file_and_memory_get_the_same_bytes(tmp_path):
    options = {"quantize": True, "compress": "meshopt"}
    in_memory, file = gltf_geom.convert(TORUS.read_bytes(), **options), io.BytesIO()
    written = gltf_geom.convert(TORUS, tmp_path / "a.glb", **options)
    gltf_geom.convert(TORUS, file, **options)

    assert in_memory.glb == file.getvalue() == (tmp_path / "a.glb").read_bytes()
    assert written.glb is None
    assert written.output_bytes == len(in_memory.glb) < written.input_bytes
    assert written.input_bytes == TORUS.stat().st_size


def test_another_loader_reads_what_was_decompressed():
    small = gltf_geom.convert(TORUS, compress="meshopt").glb
    plain = gltf_geom.convert(small, dequantize=True).glb
    mesh = trimesh.load(io.BytesIO(plain), "glb", force="mesh", process=False)
    expected = gltf_geom.load(TORUS).positions
    assert np.allclose(np.sort(mesh.vertices, 0), np.sort(expected, 0), 0, 1e-6)


def test_the_reported_error_is_the_one_that_was_made():
    source = gltf_geom.convert(TORUS, dequantize=True).glb
    result = gltf_geom.convert(source, quantize=True, max_position_error=0.01)
    before, after = (gltf_geom.load(model).positions for model in (source, result.glb))
    moved = np.linalg.norm(after - before, axis=1).max()
    assert moved == pytest.approx(result.errors.position, rel=1e-3)
    assert 0.001 < moved <= result.bounds.position == 0.01


@pytest.mark.parametrize(
    "options",
    [
        {"quantize": True, "dequantize": True},
        {"compress": "zip"},
        {"max_uv_error": 0.1},
        {"quantize": True, "max_normal_error": -1},
    ],
)
def test_options_that_do_not_go_together_are_refused(options):
    with pytest.raises(gltf_geom.UsageError):
        gltf_geom.convert(TORUS, **options)


def test_the_input_is_never_replaced(tmp_path):
    path = shutil.copy(TORUS, tmp_path / "model.glb")
    with path.open("rb") as file:
        for source in (path, file):
            with pytest.raises(gltf_geom.UsageError, match="is an input"):
                gltf_geom.convert(source, path, quantize=True)
    assert path.read_bytes() == TORUS.read_bytes()


def test_a_missing_image_is_a_warning():
    model = b'{"asset": {"version": "2.0"}, "images": [{"uri": "gone.png"}]}'
    with pytest.warns(gltf_geom.LossWarning, match="/images/0"):
        assert b'"gone.png"' in gltf_geom.convert(model).glb
