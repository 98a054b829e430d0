"""Every job, with its contenders and the generated files that it runs on by default."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import outputs
from inputs import BY_STEM
from tools import (
    c_library,
    cgltf,
    command,
    node,
    program,
    python,
    release,
    rust,
    with_package,
)

Role = Literal["ours", "peer", "limit"]


@dataclass(frozen=True)
class Contender:
    name: str
    role: Role
    # Sets the contender up and gives its workers' commands. The fastest counts.
    ways: Callable[[], list[list[str]]]
    # Why its result may differ on given files. Generated files avoid these faults.
    fault: str = ""
    # False where the worker cannot be made to do just one run.
    cold: bool = True


@dataclass(frozen=True)
class Job:
    summary: str
    files: list[str]
    contenders: list[Contender]
    runs: int = 7
    # The name of what the job writes, and how to count its contents.
    output: tuple[str, Callable[[Path], dict[str, int]]] | None = None
    # Fields of the result whose difference is reported but is no failure.
    lossy: tuple[str, ...] = ()
    takes_folder: bool = False
    # For the result's real numbers, as a share of the largest in their field.
    tolerance: float = 1e-5


def library(task: str) -> list[Contender]:
    """Our Rust call, with the default threads and with one."""
    return [
        Contender("ours", "ours", lambda: [rust(task, "0")]),
        Contender("ours-1", "ours", lambda: [rust(task, "1")]),
    ]


def package(task: str) -> Contender:
    return Contender("python", "ours", lambda: [with_package(task)])


def command_line(*arguments: str) -> Contender:
    """Our program, start-up included."""
    return Contender(
        "ours-cli",
        "ours",
        lambda: [command(release("gltf-geom"), *arguments)],
    )


def gltf_crate(task: str, fault: str = "") -> Contender:
    return Contender(
        "gltf", "peer", lambda: [rust(task, "map"), rust(task, "read")], fault
    )


def trimesh(way: list[str]) -> Contender:
    fault = "it ignores normalized, sparse, instancing, morphs and skins"
    return Contender("trimesh", "peer", lambda: [way], fault)


def assimp(format_id: str) -> Contender:
    arguments = ["export", "{file}", "{out}", f"-f{format_id}"]  # No post-processing.
    return Contender("assimp", "peer", lambda: [command(program("assimp"), *arguments)])


def copy(name: str, threads: list[str], memory: list[str]) -> Contender:
    tasks = [("copy", count, kind) for count in threads for kind in memory]
    return Contender(name, "limit", lambda: [rust(*task) for task in tasks], cold=False)


def self_timed(path: str) -> Contender:
    """A further peer for `decode`: a program that prints median_ms and checksum."""
    return Contender(
        Path(path).name,
        "peer",
        lambda: [python("self_timed.py", program(path))],
        fault="an outside program",
        cold=False,
    )


def export(
    extension: str, count: Callable[[Path], dict[str, int]], *peers: Contender
) -> Job:
    ours = [command_line("export", "{file}", "-o", "{out}"), package("export")]
    summary = f"load, and write {extension.upper()}"
    return Job(summary, EXPORTED, [*ours, *peers], 3, (f"model.{extension}", count))


def loader(task: str, summary: str, fault: str, tolerance: float) -> Job:
    """A step of a data set's loader, in Python, with the default threads and with one."""
    contenders = [
        package(task),
        Contender("python-1", "ours", lambda: [with_package(task, "1")]),
        Contender(
            "trimesh", "peer", lambda: [python("trimesh_datasets.py", task)], fault
        ),
    ]
    return Job(summary, ["medium", "parts"], contenders, runs=3, tolerance=tolerance)


def transform_command(job: str) -> Contender:
    """glTF-Transform in a process of its own."""
    return Contender(
        "gltf-transform",
        "peer",
        lambda: [command(*node("workers/convert.mjs"), job, "{file}", "{out}")],
    )


CONVERT = ["convert", "{file}", "-o", "{out}"]
GLTFPACK = ["-i", "{file}", "-o", "{out}", "-cc", "-kn", "-km", "-ke"]
CGLTF = Contender(
    "cgltf",
    "peer",
    lambda: [cgltf("map"), cgltf("read")],
    fault="it does not clamp the lowest normalized integer to -1",
)
EXPORTED = ["medium", "parts", "whole"]
TRIMESH_EXPORT = trimesh(python("trimesh_peer.py", "export"))
MAIN_FILES = [
    "float",
    "quantized",
    "interleaved",
    "many",
    "base64",
    "tiny",
    "morphs",
    "medium",
]
SHAPES = [
    "strides",
    "huge",
    "shards",
    "shared",
    "instances",
    "external",
    "pretty",
    "extras",
]

JOBS = {
    "decode": Job(
        "open, every attribute and morph target to f32, indices to u32, close",
        MAIN_FILES + SHAPES,
        [
            *library("decode"),
            package("decode"),
            gltf_crate("gltf-decode"),
            CGLTF,
            copy("copy-warm", ["0", "1"], ["warm"]),
            copy("copy-fresh", ["0", "1"], ["fresh", "huge"]),
            copy("copy-warm-1", ["1"], ["warm"]),
            copy("copy-fresh-1", ["1"], ["fresh", "huge"]),
        ],
    ),
    # The peers parse every item on opening, so their side is that of `decode`.
    "document": Job(
        "decode, and visit every node, material and other item; images are not read",
        ["many"],
        [*library("document"), gltf_crate("gltf-decode"), CGLTF],
    ),
    "c": Job(
        "decode, through the C library, beside Rust",
        [*MAIN_FILES, "shared"],
        [
            *library("decode"),
            Contender("c", "ours", lambda: [c_library("0")]),
            Contender("c-1", "ours", lambda: [c_library("1")]),
        ],
    ),
    "read": Job(
        "open, and read the positions and the indices of one primitive after another",
        MAIN_FILES,
        [*library("read"), package("read"), gltf_crate("gltf-read")],
    ),
    "codecs": Job(
        "decode, on Draco and meshopt files",
        [stem for stem in BY_STEM if "+" in stem],
        [
            *library("decode"),
            package("decode"),
            Contender(
                "gltf-transform", "peer", lambda: [node("workers/gltf-transform.mjs")]
            ),
        ],
        lossy=("checksum",),
    ),
    "draco": Job(
        "decode, on Draco files, beside Google's decoder",
        ["parts+draco", "whole+draco"],
        [
            *library("decode"),
            Contender("google", "peer", lambda: [cgltf("map", draco=True)]),
            Contender("draco-oxide", "peer", lambda: [rust("oxide-decode", "map")]),
        ],
        runs=3,
    ),
    "flatten": Job(
        "load a scene as one mesh in world space",
        ["tiny", "medium", "parts", "float", "quantized"],
        [
            *library("flatten"),
            package("flatten"),
            trimesh(python("trimesh_peer.py", "flatten")),
        ],
        runs=3,
    ),
    "obj": export("obj", outputs.obj, TRIMESH_EXPORT, assimp("objnomtl")),
    "ply": export("ply", outputs.ply, TRIMESH_EXPORT, assimp("plyb")),
    "stl": export("stl", outputs.stl, TRIMESH_EXPORT, assimp("stlb")),
    "glb": export("glb", outputs.glb, TRIMESH_EXPORT),
    "npz": export("npz", outputs.npz),
    "sample": Job(
        "a million points on a loaded mesh",
        EXPORTED,
        [
            *library("sample"),
            package("sample"),
            trimesh(python("trimesh_peer.py", "sample")),
        ],
        runs=3,
    ),
    "colors": loader(
        "colors",
        "load, and take 10,000 points with their base colour, textures included",
        "it ignores samplers, texture transforms, instancing and skins, and misreads Draco colours",
        # The mean of random points: five standard deviations of a difference, at most.
        tolerance=0.035,
    ),
    "weld": loader(
        "weld",
        "load the positions and triangles, and merge equal vertices",
        "it ignores instancing and skins, and rounds positions its own way",
        tolerance=0,
    ),
    "pose": Job(
        "one frame of a loaded, skinned animation: world positions, into reused memory",
        ["skinned"],
        [
            *library("pose"),
            package("pose"),
            Contender("three", "peer", lambda: [node("workers/three.mjs")]),
        ],
        runs=60,
    ),
    "check": Job(
        "validate a file and its data",
        ["float", "quantized", "many"],
        [
            *library("check"),
            package("check"),
            Contender(
                "validator",
                "peer",
                lambda: [node("workers/validator.mjs")],
                fault="it also checks images, and counts each bad value as an error",
            ),
        ],
        runs=3,
    ),
    "interleave": Job(
        "open, and fill one new f32 vertex buffer: position, normal, UV, colour",
        ["quantized"],
        [
            *library("interleave"),
            gltf_crate("gltf-interleave"),
        ],
    ),
    "dump": Job(
        "print every value as JSON",
        EXPORTED,
        [command_line("dump", "{file}", "--json")],
        3,
    ),
    "pack": Job(
        "plan an upload for Vulkan, and write it",
        EXPORTED,
        [command_line("pack", "{file}", "--api", "vulkan", "-o", "{out}")],
        runs=3,
        output=("packed", outputs.size),
    ),
    "view": Job(
        "write the page that draws the scene",
        EXPORTED,
        [command_line("view", "{file}", "-o", "{out}")],
        runs=3,
        output=("model.html", outputs.size),
    ),
    "shrink": Job(
        "quantize, reorder and compress with meshopt, from process start to exit",
        EXPORTED,
        [
            command_line(*CONVERT, "--quantize", "--compress", "meshopt"),
            Contender(
                "gltfpack",
                "peer",
                lambda: [command(program("gltfpack"), *GLTFPACK)],
                fault="it drops triangles that have no area",
            ),
            transform_command("shrink"),
        ],
        runs=3,
        output=("small.glb", outputs.converted),
        lossy=("triangles",),
    ),
    "decompress": Job(
        "turn a Draco file into a plain GLB, from process start to exit",
        ["parts+draco", "whole+draco"],
        [command_line(*CONVERT), transform_command("decompress")],
        runs=3,
        output=("plain.glb", outputs.converted),
    ),
    "batch": Job(
        "convert a tree of models to binary PLY, on all cores",
        ["tree"],
        [
            command_line("batch", "{file}", "-o", "{out}", "--format", "ply"),
            trimesh(command(*python("trimesh_peer.py", "pool", "{file}", "{out}"))),
        ],
        runs=3,
        output=("converted", outputs.ply_tree),
        takes_folder=True,
    ),
}
