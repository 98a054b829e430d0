"""Ctrl-C. Each scenario runs in a process of its own, which sends itself the signal."""

import io
import itertools
import operator
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from builder import CORNERS, Model, triangle
from numpy.testing import assert_array_equal

import gltf_geom


def press_ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)


def arrives_during_the_first_load():
    """The signal is still pending when the first array is handed to numpy."""
    asset = gltf_geom.open(triangle().glb())
    # Only C code runs between these steps, so Python cannot handle the signal there.
    steps = [
        (signal.setitimer, signal.ITIMER_REAL, 1e-6),
        (sum, range(1_000_000)),
        (asset._native.view_bytes, 0),
    ]
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        list(itertools.starmap(operator.call, steps))


def slow_model():
    """A small file whose 4,000 morph targets on 4,000 nodes are minutes of work."""
    model = Model()
    positions = np.zeros((3_000, 3), "f4")
    primitive = model.primitive(positions)
    primitive["targets"] = [primitive["attributes"]] * 4_000
    model.add("meshes", primitives=[primitive], weights=[1] * 4_000)
    model.json["nodes"] = [{"mesh": 0}] * 4_000
    return model


def stops_a_long_call_and_all_its_threads():
    for threads in (1, 4):
        asset = gltf_geom.open(slow_model().glb(), threads=threads, max_bytes=1 << 60)
        before = os.listdir("/proc/self/task")
        timer = threading.Timer(0.3, press_ctrl_c)
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            asset.flatten()
        timer.join()
        while os.listdir("/proc/self/task") != before:
            os.sched_yield()
        assert len(asset.primitive(0).positions()) == 3_000


def passes_through_the_callers_own_functions():
    model, calls = triangle(), []

    def fetch(name):
        calls.append(name)
        if len(calls) == 1:
            press_ctrl_c()
        return model.data

    class Stuck(io.RawIOBase):
        def write(self, _):
            press_ctrl_c()

    asset = gltf_geom.open(model.text(uri="a.bin"), buffers=fetch)
    with pytest.raises(KeyboardInterrupt):
        asset.flatten()
    mesh = asset.flatten()
    assert_array_equal(mesh.positions, CORNERS)
    with pytest.raises(KeyboardInterrupt):
        mesh.export(Stuck(), "ply")
    calls.clear()
    with pytest.raises(KeyboardInterrupt):
        gltf_geom.check(model.text(uri="a.bin"), buffers=fetch)


SCENARIOS = [
    arrives_during_the_first_load,
    stops_a_long_call_and_all_its_threads,
    passes_through_the_callers_own_functions,
]


@pytest.mark.parametrize("name", [scenario.__name__ for scenario in SCENARIOS])
def test_it(name):
    run = subprocess.run(
        [sys.executable, __file__, name], capture_output=True, timeout=30, check=False
    )
    assert (run.returncode, run.stderr) == (0, b"")


if __name__ == "__main__":
    # A process that was started in the background has the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    globals()[sys.argv[1]]()
