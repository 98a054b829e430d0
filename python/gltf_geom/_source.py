"""Where a model and its buffers come from."""

import functools
import io
import mmap
import os
import posixpath
import zipfile
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

from ._arguments import names, natural, optional

if TYPE_CHECKING:
    from typing_extensions import Buffer
else:
    Buffer = bytes | bytearray | memoryview


class BinaryFile(Protocol):
    """A file that is open for reading bytes."""

    def read(self) -> bytes: ...


Path: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = Path | zipfile.Path | Buffer | BinaryFile
Buffers: TypeAlias = Mapping[str, Buffer] | Callable[[str], Buffer | None]
FileIdentity: TypeAlias = tuple[int, int, int, int]


class Reading(NamedTuple):
    """How to read a model, ready for the compiled module."""

    threads: int
    max_bytes: int | None
    root: str | None
    allow_extensions: list[str]
    fetch: Callable[[str], bytes | None] | None


def model(source: Source) -> str | bytes:
    """A path, or the model itself. Memory that could change is copied."""
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    if isinstance(source, zipfile.Path):
        return source.read_bytes()
    if isinstance(source, io.TextIOBase):
        raise TypeError("a binary file is needed; open it with mode 'rb'")
    # A map has `read` too, but is taken whole, wherever its position is.
    content: Any = source
    if hasattr(content, "read") and not isinstance(content, mmap.mmap):
        content = content.read()
    try:
        return _frozen(content)
    except TypeError:
        # Other libraries have classes named Path too, so the module is part of the name.
        kind = f"{type(content).__module__}.{type(content).__qualname__}"
        raise TypeError(
            "expected a path, bytes or a binary file, not "
            + kind.removeprefix("builtins.")
        ) from None


def identity(source: Source) -> FileIdentity | None:
    """What tells the file behind a file object from any other, whatever its name."""
    file: Any = source.root.fp if isinstance(source, zipfile.Path) else source
    try:
        return identify(os.fstat(file.fileno()))
    except (AttributeError, OSError, ValueError):
        return None


def identify(status: os.stat_result) -> FileIdentity:
    """The size and time are included because a deleted file's number is used again."""
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def reading(
    source: Source | None,
    buffers: Buffers | None,
    root: Path | None,
    allow_extensions: Iterable[str],
    max_bytes: int | None,
    threads: int,
) -> Reading:
    """The options that every way of reading takes, checked."""
    if buffers is None and isinstance(source, zipfile.Path):
        buffers = _beside(source)
    return Reading(
        natural("threads", threads),
        optional("max_bytes", max_bytes),
        None if root is None else os.fsdecode(root),
        names(allow_extensions),
        None if buffers is None else _fetcher(buffers),
    )


def _fetcher(buffers: Buffers) -> Callable[[str], bytes | None]:
    """A function that gives a buffer's bytes, or None if there is no such buffer."""
    find = buffers.get if isinstance(buffers, Mapping) else buffers
    if not callable(find):
        raise TypeError("`buffers` must be a mapping or a function")

    def fetch(name: str) -> bytes | None:
        try:
            content = find(name)
        except (KeyError, FileNotFoundError):
            return None
        return None if content is None else _frozen(content)

    return fetch


def _beside(model: zipfile.Path) -> Callable[[str], bytes]:
    """Reads the members of an archive by their paths from a model's folder."""
    # A model may name one member any number of times, and spell it in many ways.
    read, folder = functools.cache(model.root.read), posixpath.dirname(model.at)
    return lambda name: read(posixpath.normpath(posixpath.join(folder, name)))


def _frozen(content: Buffer) -> bytes:
    return content if isinstance(content, bytes) else memoryview(content).tobytes()
