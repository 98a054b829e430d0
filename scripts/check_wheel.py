"""Uses an installed wheel. scripts/build-wheel runs this under glibc 2.28."""

import os
import tempfile
from pathlib import Path

import numpy as np

import gltf_geom

glibc = os.confstr("CS_GNU_LIBC_VERSION")
assert glibc == "glibc 2.28", glibc
assert Path(gltf_geom.__file__).is_relative_to(os.environ["PYTHONPATH"])

# The sample is a grid of 32 by 16 quads.
mesh = gltf_geom.load("samples/torus.glb")
assert mesh.triangles.shape == (2 * 32 * 16, 3)
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "torus.npz")
    mesh.export(path)
    with np.load(path) as exported:
        assert np.array_equal(exported["positions"], mesh.positions)
print(f"The wheel reads and writes under {glibc}.")
