"""The files that a job runs on: those given, or generated ones, made once and kept."""

import hashlib
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import models
import tools


@dataclass(frozen=True)
class Input:
    name: str
    path: Path
    origin: Literal["generated", "file", "folder"]


def _gltfpack(*flags: str) -> Callable[[Path, Path], list[str]]:
    script = "node_modules/gltfpack/cli.js"
    keep = ["-kn", "-kv"]  # Or it would merge the meshes and drop unused UVs.
    return lambda a, b: [*tools.node(script), "-i", str(a), "-o", str(b), *keep, *flags]


def _transform(codec: str) -> Callable[[Path, Path], list[str]]:
    return lambda a, b: [*tools.node("workers/compress.mjs"), codec, str(a), str(b)]


# "whole+draco.glb" is "whole.glb" put through the command that "draco" names.
COMPRESSORS = {
    "gltfpack-c": _gltfpack("-c", "-ce", "ext"),
    "gltfpack-cc": _gltfpack("-cc", "-ce", "ext"),
    "gltfpack-c-khr": _gltfpack("-c", "-ce", "khr"),
    "gltfpack-cc-khr": _gltfpack("-cc", "-ce", "khr"),
    "meshopt": _transform("meshopt"),
    "draco": _transform("draco"),
}
NAMES = [
    *models.MODELS,
    models.TREE,
    *(f"{model}+{how}.glb" for model in ("parts", "whole") for how in COMPRESSORS),
]
BY_STEM = {Path(name).stem: name for name in NAMES}


def generated(stem: str, seed: int, scale: float) -> Input:
    sources = b"".join(
        (tools.BENCH / f).read_bytes() for f in ("models.py", "document.py")
    )
    version = hashlib.sha256(sources).hexdigest()[:8]
    cache = tools.CACHE / "models" / f"{version}-seed{seed}-scale{scale:g}"
    name, folder = BY_STEM[stem], cache / stem
    if not folder.exists():
        print(f"generating {name}", file=sys.stderr)
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            draft = Path(scratch) / stem
            draft.mkdir()
            model, _, compressor = stem.partition("+")
            if compressor:
                plain = generated(model, seed, scale).path
                tools.call(*COMPRESSORS[compressor](plain, draft / name))
            else:
                models.save(name, seed, scale, draft / name)
            draft.rename(folder)
    return Input(stem, folder / name, "generated")


def given(path: Path, whole_folder: bool) -> list[Input]:
    """A file, a folder taken whole, or each model under a folder."""
    if whole_folder or not path.is_dir():
        return [Input(path.name, path.absolute(), "file")]
    return [
        Input(str(file.relative_to(path)), file.absolute(), "folder")
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in (".glb", ".gltf") and file.is_file()
    ]
