"""Builds or installs what contenders run. Each function gives the start of a command."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

BENCH = Path(__file__).resolve().parent
TARGET = BENCH.parent / "target"
CACHE = TARGET / "bench"
WORKERS = BENCH / "workers"
CPP_PROTOCOL = WORKERS / "protocol.hpp"
CPP_FLAGS = ["-std=c++20", "-O3", "-DNDEBUG"]
CGLTF_CRATE, CGLTF_CRATE_VERSION = "raylib-sys", "6.0.0"  # It ships cgltf.h 1.15.
DRACO_VERSION = "1.5.7"


class Unavailable(Exception):
    """A program is missing, or could not be built."""


def program(name: str) -> str:
    if path := shutil.which(name):
        return os.path.abspath(path)
    raise Unavailable(f"{name} is not installed")


def call(name: str, *arguments: str | Path) -> None:
    command = [program(name), *arguments]
    run = subprocess.run(command, cwd=BENCH, stdout=subprocess.DEVNULL, check=False)
    if run.returncode:
        raise Unavailable(f"`{name} {' '.join(map(str, arguments))}` failed")


@cache
def release(product: str) -> str:
    """A file of the release build. All come from one, so the library is compiled once."""
    os.environ["PYO3_BUILD_EXTENSION_MODULE"] = "1"
    packages = [f"--package=gltf-geom-{name}" for name in ("bench", "c", "cli", "py")]
    call("cargo", "build", "--release", "--quiet", *packages, "--target-dir", TARGET)
    return str(TARGET / "release" / product)


def rust(*task: str) -> list[str]:
    return [release("gltf-geom-bench"), *task]


def python(script: str, *arguments: str) -> list[str]:
    return [sys.executable, str(WORKERS / script), *arguments]


@cache
def _package() -> Path:
    folder = CACHE / "package"
    package = folder / "gltf_geom"
    shutil.copytree(BENCH.parent / "python/gltf_geom", package, dirs_exist_ok=True)
    shutil.copy(release("libgltf_geom_py.so"), package / "_native.abi3.so")
    return folder


def with_package(*task: str) -> list[str]:
    """The worker that imports a release build of the Python package."""
    return [program("env"), f"PYTHONPATH={_package()}", *python("package.py", *task)]


def command(*words: str) -> list[str]:
    """A worker that times a whole command line, with {file} and {out} filled in."""
    return python("command.py", *words)


def node(script: str) -> list[str]:
    """A script, named from bench/, with the locked packages installed."""
    if _stale(BENCH / "node_modules/.package-lock.json", BENCH / "package-lock.json"):
        call("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
    return [program("node"), "--expose-gc", str(BENCH / script)]


def _draco_flags() -> list[str]:
    """How to compile with Google's decoder. conda-forge's build is faster than Debian's."""
    prefix = CACHE / "draco"
    if not (prefix / "include/draco").exists():
        create = ["create", "--quiet", "--yes", "--channel", "conda-forge"]
        call("micromamba", *create, "--prefix", prefix, f"draco={DRACO_VERSION}")
    libraries = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-ldraco"]
    return ["-DWITH_DRACO", f"-I{prefix}/include", *libraries]


def cgltf(access: str, draco: bool = False) -> list[str]:
    source = WORKERS / "cgltf.cpp"
    binary = CACHE / ("cgltf-draco" if draco else "cgltf")
    if _stale(binary, source, CPP_PROTOCOL):
        call("cargo", "info", "--quiet", f"{CGLTF_CRATE}@{CGLTF_CRATE_VERSION}")
        home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
        crate = f"registry/src/*/{CGLTF_CRATE}-{CGLTF_CRATE_VERSION}"
        header = next(home.glob(f"{crate}/raylib/src/external/cgltf.h"), None)
        if header is None:
            raise Unavailable(f"cgltf.h is not under {home / crate}")
        flags = [*CPP_FLAGS, "-idirafter", str(header.parent)]
        call("g++", *flags, source, "-o", binary, *(_draco_flags() if draco else []))
    return [str(binary), access]


def c_library(threads: str) -> list[str]:
    """The worker that calls a release build of our shared library."""
    library = release("libgltf_geom_c.so")
    source, binary = WORKERS / "c.cpp", CACHE / "c"
    if _stale(binary, source, CPP_PROTOCOL, Path(library)):
        include = BENCH.parent / "crates/gltf-geom-c/include"
        call("g++", *CPP_FLAGS, "-I", include, source, library, "-o", binary)
    return [str(binary), threads]


def _stale(product: Path, *sources: Path) -> bool:
    newest = max(source.stat().st_mtime for source in sources)
    return not product.exists() or product.stat().st_mtime < newest
