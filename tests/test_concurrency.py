"""Threads, and processes that fork. Each scenario runs apart, so that a hang is a failure."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from builder import CORNERS, large, overlong, triangle
from numpy.testing import assert_array_equal

import gltf_geom

INHERITED = {}


def flatten_inherited(_):
    mesh = INHERITED["asset"].flatten()
    return mesh, mesh.sample(4).positions.tobytes()


def forks_after_a_load(folder):
    model, positions = large()
    path = model.save(folder / "a.glb")
    INHERITED["asset"] = gltf_geom.open(path, threads=4)
    flatten_inherited(None)
    with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
        meshes, samples = zip(*pool.map(flatten_inherited, range(4), chunksize=1))
        for mesh in (*meshes, *pool.map(gltf_geom.load, [path] * 2)):
            assert_array_equal(mesh.positions, positions)
        assert len(set(samples)) == 4
        with pytest.raises(gltf_geom.FormatError) as raised:
            pool.apply(gltf_geom.load, [overlong().glb()])
        assert raised.value.pointer == "/accessors/0"


def lets_go_of_the_gil(folder):
    """The load waits on a pipe that only Python code in another thread can fill."""
    pipe = folder / "pipe"
    os.mkfifo(pipe)
    content = large()[0].glb()
    threading.Thread(target=pipe.write_bytes, args=[content]).start()
    assert len(gltf_geom.load(pipe).positions) == 600_000


def shares_an_asset_whose_buffers_come_from_python(_):
    model, fetched = triangle(), []

    def fetch(name):
        fetched.append(name)
        threading.Event().wait(0.05)
        return model.data

    asset = gltf_geom.open(model.text(uri="a.bin"), buffers=fetch)
    with ThreadPoolExecutor(8) as pool:
        for positions in pool.map(lambda _: asset.primitive(0).positions(), range(32)):
            assert_array_equal(positions, CORNERS)
    assert fetched == ["a.bin"]


SCENARIOS = [
    forks_after_a_load,
    lets_go_of_the_gil,
    shares_an_asset_whose_buffers_come_from_python,
]


@pytest.mark.parametrize("name", [scenario.__name__ for scenario in SCENARIOS])
def test_it(name):
    subprocess.run([sys.executable, __file__, name], check=True, timeout=120)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        globals()[sys.argv[1]](Path(folder))
