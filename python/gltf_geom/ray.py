"""Models as a Ray Data dataset. Needs the extra `gltf-geom[ray]`."""

import contextlib
import functools
import os
import posixpath
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, Unpack

import numpy as np

try:
    import pyarrow
    import pyarrow.fs
    import ray.data
    from ray.data.datasource import FileBasedDatasource
    from ray.data.extensions import ArrowVariableShapedTensorArray
except ImportError as error:
    raise ImportError("this needs Ray Data: pip install 'gltf-geom[ray]'") from error

from . import _asset, _source
from ._arguments import finite, names, natural, optional
from ._errors import Error, FormatWarning, UriError, UsageError
from ._options import Flattening, FlattenOptions, require_known
from ._row import Columns
from ._source import Path

__all__ = ["read_gltf"]

_SCHEME = re.compile(r"[A-Za-z][\w+.-]*:")


def read_gltf(
    paths: Path | Iterable[Path],
    *,
    samples: int | None = None,
    seed: int = 0,
    face_normals: bool = False,
    clips: float | None = None,
    filesystem: "pyarrow.fs.FileSystem | None" = None,
    ignore_missing_paths: bool = False,
    read_args: Mapping[str, Any] | None = None,
    root: Path | None = None,
    allow_extensions: Iterable[str] = (),
    max_bytes: int | None = None,
    threads: int = 1,
    **options: Unpack[FlattenOptions],
) -> ray.data.Dataset:
    """Read each .glb, .gltf and .vrm under `paths` as a row, with `gltf_geom.load`.

    A row has `path`, `error`, `error_type`, `warnings`, `vertex_count`,
    `triangle_count`, `bounds`, `origin`, `unit`, and the arrays and attributes of a
    `Mesh`. An array that the model lacks has no rows. A bad file never stops the run:
    its `error` says why, and its arrays are empty.

    Args:
        paths: Files or folders, local or in any store that Ray reads, such as s3://.
        samples: Give this many points of each surface, in place of the mesh's arrays.
        seed: The seed of those points.
        face_normals: Give those points their triangles' normals.
        clips: Add the rig, and its matrices through every animation at this many frames
            a second.
        filesystem: The filesystem, if the paths' scheme does not say enough.
        ignore_missing_paths: Skip paths that do not exist, instead of raising.
        read_args: Arguments for `ray.data.read_datasource`, such as `memory`.
        root: A further folder of that filesystem that buffers and images may be in.
        allow_extensions: As for `load`.
        max_bytes: As for `load`.
        threads: As for `load`. The default suits Ray's one CPU for each task.
        options: The options of `load` that pose and flatten a scene.
    """
    require_known("read_gltf", options, FlattenOptions.__optional_keys__)
    for name in ("keep", "generate", "attributes"):
        if name in options:
            options[name] = names(options[name])
    # A mistake is raised here and now, not once for each model.
    Flattening(**options)
    if clips is not None:
        if finite("clips", clips) <= 0:
            raise UsageError(f"`clips` is {clips}; expected a positive number")
        options["rig"] = True
    count, seed = optional("samples", samples), natural("seed", seed)
    columns = Columns(options, count, seed, face_normals, clips)
    columns.blank()
    reading = _source.reading(None, None, root, allow_extensions, max_bytes, threads)
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    places = [os.fsdecode(path) for path in several]
    job = _Job(
        columns,
        {
            "threads": reading.threads,
            "max_bytes": reading.max_bytes,
            "allow_extensions": reading.allow_extensions,
        },
        reading.root,
        _is_local(places, filesystem),
        tuple(ray.data.DataContext.get_current().retried_io_errors),
    )
    datasource = _GltfDatasource(
        job,
        places,
        filesystem=filesystem,
        ignore_missing_paths=ignore_missing_paths,
        file_extensions=["glb", "gltf", "vrm"],
    )
    dataset: ray.data.Dataset = ray.data.read_datasource(
        datasource, **(read_args or {})
    )
    return dataset


@dataclass(frozen=True)
class _Job:
    columns: Columns
    reading: dict[str, Any]
    root: str | None
    is_local: bool
    retried_errors: tuple[str, ...]

    def row(self, filesystem: Any, path: str) -> Any:
        """One model as a table of one row."""
        failure = None
        try:
            with (
                warnings.catch_warnings(action="ignore", category=FormatWarning),
                self._open(filesystem, path) as asset,
            ):
                row = self.columns.of(asset)
        except (Error, OSError, pyarrow.ArrowException) as error:
            if self._is_retried(error):
                raise
            row, failure = self.columns.blank(), error
        row = {"path": path, **_error(failure), **row}
        return pyarrow.table({name: _cell(value) for name, value in row.items()})

    def _is_retried(self, error: Exception) -> bool:
        """Whether this is a passing fault of the store, after which Ray tries again."""
        signs = self.retried_errors
        return not isinstance(error, Error) and any(s in str(error) for s in signs)

    def _open(self, filesystem: Any, path: str) -> _asset.Asset:
        if self.is_local:
            # By path, unused images stay unread, and symbolic links cannot lead a buffer out.
            return _asset.open(path, root=self.root, **self.reading)

        # A model may name one file any number of times.
        @functools.cache
        def read(path: str) -> bytes:
            with filesystem.open_input_stream(path, compression=None) as stream:
                content: bytes = stream.readall()
            return content

        return _asset.open(
            read(path),
            buffers=lambda name: read(_confine(name, path, self.root)),
            **self.reading,
        )


class _GltfDatasource(FileBasedDatasource):
    """Overrides the methods that Ray offers to subclasses, and reads none of its fields."""

    def __init__(self, job: _Job, paths: list[str], **arguments: Any) -> None:
        super().__init__(paths, **arguments)
        self._job = job

    def _rows_per_file(self) -> int:
        return 1

    def _open_input_source(self, filesystem: Any, path: str, **_: Any) -> Any:
        # The job opens the file itself, so that a failure to do so is a row too.
        return contextlib.nullcontext(filesystem)

    def _read_stream(self, f: Any, path: str) -> Iterator[Any]:
        yield self._job.row(f, path)


def _is_local(paths: list[str], filesystem: Any) -> bool:
    if filesystem is not None:
        return isinstance(filesystem, pyarrow.fs.LocalFileSystem)
    return all(
        "://" not in path or path.startswith(("file://", "local://")) for path in paths
    )


def _cell(value: Any) -> Any:
    """A column of one value, whose type is the same when that is empty or None."""
    if isinstance(value, np.ndarray):
        return ArrowVariableShapedTensorArray.from_numpy([value])
    if isinstance(value, list):
        return pyarrow.array([value], pyarrow.list_(pyarrow.string()))
    return pyarrow.array([value], pyarrow.string() if value is None else None)


def _error(error: Exception | None) -> dict[str, str | None]:
    if error is None:
        return {"error": None, "error_type": None}
    message = error.message if isinstance(error, Error) else str(error)
    return {"error": message, "error_type": type(error).__name__}


def _confine(name: str, model: str, root: str | None) -> str:
    """The path of a model's buffer or image, if that is in its folder or in `root`."""
    if _SCHEME.match(name) or name.startswith("/"):
        raise UriError(f"cannot load {name!r}: only relative paths are followed")
    folder = posixpath.dirname(model)
    path = PurePosixPath(posixpath.normpath(posixpath.join(folder, name)))
    allowed = [folder] if root is None else [folder, root.split("://")[-1]]
    for place in map(posixpath.normpath, allowed):
        if path.is_relative_to(place) and ".." not in path.relative_to(place).parts:
            return str(path)
    raise UriError(
        f"{name!r} is outside the model's folder; if you trust the file, allow a wider "
        "folder with the `root` option"
    )
