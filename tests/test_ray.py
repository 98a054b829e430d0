"""`read_gltf`, on a real Ray instance."""

import io
from pathlib import Path

import fsspec
import numpy as np
import pyarrow.fs
import pyarrow.parquet
import pytest
import ray
from builder import (
    ARM,
    CORNERS,
    TORUS,
    labelled,
    overlong,
    picture,
    short_normals,
    textured,
    triangle,
)
from numpy.testing import assert_array_equal

import gltf_geom
from gltf_geom.ray import read_gltf

pytestmark = pytest.mark.usefixtures("local_ray")

ERRORS = {
    "broken.glb": "FormatError",
    "escapes.gltf": "UriError",
    "absolute.gltf": "UriError",
    "bare.gltf": "MissingFileError",
}


@pytest.fixture
def folder(tmp_path):
    models = tmp_path / "models"
    triangle(translation=[0, 0, 1]).save(models / "plain.GLB")
    triangle(translation=[0, 0, 2]).save(models / "deep/split.gltf", uri="a b.bin")
    (models / "torus.glb").write_bytes(TORUS.read_bytes())
    overlong().save(models / "broken.glb")
    triangle().save(models / "escapes.gltf", uri="../models.bin")
    triangle().save(models / "absolute.gltf", uri=str(tmp_path / "models.bin"))
    (models / "bare.gltf").write_bytes(triangle().text(uri="absent.bin"))
    return models


@pytest.fixture(params=["local", "store"])
def read(request, folder):
    """Reads the folder by its path, or through a filesystem that is not the local one."""
    if request.param == "local":
        return lambda **options: read_gltf(folder, **options)
    store = pyarrow.fs.SubTreeFileSystem(
        str(folder.parent.parent), pyarrow.fs.LocalFileSystem()
    )

    def read(root=None, **options):
        path = folder.relative_to(store.base_path)
        return read_gltf(path, filesystem=store, root=root and root.name, **options)

    return read


def by_name(dataset):
    return {Path(row["path"]).name: row for row in dataset.take_all()}


def assert_is_the_folder(rows):
    assert len(rows) == 7
    assert {
        name: row["error_type"] for name, row in rows.items() if row["error"]
    } == ERRORS
    assert rows["broken.glb"]["error"].startswith("/accessors/0: needs bytes 0..72")
    assert rows["broken.glb"]["positions"].shape == (0, 3)
    for name, z in [("plain.GLB", 1), ("split.gltf", 2)]:
        row = rows[name]
        assert (row["error"], row["vertex_count"], row["triangle_count"]) == (
            None,
            3,
            1,
        )
        assert_array_equal(
            row["positions"], CORNERS + np.float32([0, 0, z]), strict=True
        )
        assert_array_equal(row["triangles"], np.uint32([[0, 1, 2]]), strict=True)
        assert_array_equal(row["bounds"], [[0, 0, z], [1, 2, z]])
        assert row["normals"].shape == (0, 3)
    assert rows["torus.glb"]["normals"].shape == (33 * 17, 3)


def test_a_row_for_each_model_with_bad_ones_marked(read):
    assert_is_the_folder(by_name(read()))


def test_root_admits_buffers_from_a_wider_folder(read, folder):
    rows = by_name(read(root=folder.parent))
    assert_array_equal(rows["escapes.gltf"]["positions"], CORNERS)


def test_a_file_that_vanishes_after_the_listing_is_a_row(read, folder):
    dataset = read()
    (folder / "torus.glb").unlink()
    assert "torus.glb" in by_name(dataset)["torus.glb"]["error"]


def test_a_passing_fault_of_the_store_is_retried_and_is_no_row(folder, tmp_path):
    marker = tmp_path / "failed once"

    class Failing(io.BytesIO):
        def read(self, *size):
            marker.touch()
            raise OSError("AWS Error SLOW_DOWN")

    class Flaky(pyarrow.fs.FSSpecHandler):
        def open_input_stream(self, path):
            if path.endswith(".bin") and not marker.exists():
                return pyarrow.PythonFile(Failing(), mode="r")
            return super().open_input_stream(path)

    store = pyarrow.fs.PyFileSystem(Flaky(fsspec.filesystem("file")))
    [row] = gltf_geom.ray.read_gltf(folder / "deep", filesystem=store).take_all()
    assert marker.exists() and row["error"] is None


def test_a_link_cannot_lead_a_local_buffer_out(folder):
    (folder / "absent.bin").symlink_to(folder.parent / "models.bin")
    [row] = read_gltf([folder / "bare.gltf"]).take_all()
    assert row["error_type"] == "UriError"


@pytest.mark.parametrize("blocks", [1, 7])
def test_parquet_keeps_everything(folder, tmp_path, blocks):
    out = str(tmp_path / "out")
    read_gltf(folder, read_args={"override_num_blocks": blocks}).write_parquet(out)
    assert_is_the_folder(by_name(ray.data.read_parquet(out)))
    errors = pyarrow.parquet.read_table(out, columns=["error"])["error"]
    assert (len(errors), errors.null_count) == (7, 3)


def test_samples_with_the_options_of_load(folder):
    rows = by_name(read_gltf(folder, samples=64, seed=5, fit=True, keep=iter(["uvs"])))
    expected = gltf_geom.load(TORUS, fit=True, keep="uvs").sample(64, seed=5)
    assert_array_equal(rows["torus.glb"]["positions"], expected.positions)
    assert_array_equal(rows["torus.glb"]["uvs"], expected.uvs)
    assert rows["torus.glb"]["colors"].shape == (0, 4)
    assert (rows["plain.GLB"]["unit"], rows["broken.glb"]["error_type"]) == (
        2,
        "FormatError",
    )


def test_warnings_are_a_column(tmp_path):
    short_normals().save(tmp_path / "short.glb")
    triangle().save(tmp_path / "good.glb")
    rows = by_name(read_gltf(tmp_path))
    assert "attributes/NORMAL" in rows["short.glb"]["warnings"]
    assert rows["good.glb"]["warnings"] is None and rows["short.glb"]["error"] is None


def test_vrm_files_are_models(tmp_path):
    triangle().save(tmp_path / "avatar.vrm")
    [row] = read_gltf(f"file://{tmp_path}").take_all()
    assert_array_equal(row["positions"], CORNERS)


def test_a_bad_option_is_raised_at_once(folder):
    with pytest.raises(TypeError, match=r"^read_gltf\(\) .* mean 'fit'"):
        read_gltf(folder, fitt=True)
    with pytest.raises(gltf_geom.UsageError, match="`keep`"):
        read_gltf(folder, keep="colours")


def test_colored_samples_with_their_sources(read, folder):
    model = textured(b"")
    model.json["images"] = [{"uri": "paint.png"}]
    (folder / "paint.png").write_bytes(picture("PNG", "RGB"))
    path = model.save(folder / "painted.glb")
    options = {"material_colors": True, "srgb": True, "weld": True, "fit": "sphere"}
    row = by_name(read(samples=50, face_normals=True, **options))["painted.glb"]
    samples = gltf_geom.load(path, **options).sample(50, 0, face_normals=True)
    for name in ("positions", "normals", "colors", "barycentric", "nodes", "materials"):
        assert_array_equal(row[name], getattr(samples, name))
    assert_array_equal(row["sample_triangles"], samples.triangles)


def test_rigs_and_named_attributes_have_one_schema(folder, tmp_path):
    (folder / "arm.glb").write_bytes(ARM.read_bytes())
    labelled().save(folder / "labelled.glb")
    dataset = read_gltf(
        folder, attributes=["POSITION"], rows=True, clips=2
    ).materialize()
    dataset.write_parquet(str(tmp_path / "out"))
    assert pyarrow.parquet.read_table(tmp_path / "out").num_rows == 9

    row = by_name(dataset)["arm.glb"]
    with gltf_geom.open(ARM) as asset:
        mesh = asset.flatten(rig=True, rows=True)
        clip = asset.clip(mesh.skeleton, "Wave", row["clip_times"])
    for name in ("rows", "joints", "weights"):
        assert_array_equal(row[name], getattr(mesh, name))
    assert tuple(row["joint_names"]) == mesh.skeleton.names
    assert_array_equal(row["joint_inverse_binds"], mesh.skeleton.inverse_binds)
    assert len(clip) > 1
    assert_array_equal(row["clip_matrices"], clip)

    rows = by_name(read_gltf(folder, attributes="_ID"))
    assert rows["labelled.glb"]["_ID"].ravel().tolist() == [7, 8, 9, -1, -1, -1]
    assert rows["arm.glb"]["error_type"] == "NotFoundError"
    with pytest.raises(gltf_geom.UsageError, match="names a column"):
        read_gltf(folder, attributes="path")
