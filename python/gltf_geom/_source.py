"""Where a model and its buffers come from."""

import io
import mmap
import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from ._arguments import natural, optional

if TYPE_CHECKING:
    from typing_extensions import Buffer
else:
    Buffer = bytes | bytearray | memoryview


class BinaryFile(Protocol):
    """A file that is open for reading bytes."""

    def read(self) -> bytes: ...


Path: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = Path | Buffer | BinaryFile
Buffers: TypeAlias = Mapping[str, Buffer] | Callable[[str], Buffer | None]
Limits: TypeAlias = tuple[int, int | None, str | None]


def model(source: Source) -> str | bytes:
    """A path, or the model itself. Memory that could change is copied."""
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    if isinstance(source, io.TextIOBase):
        raise TypeError("a binary file is needed; open it with mode 'rb'")
    # A map has `read` too, but is taken whole, wherever its position is.
    content: Any = source
    if hasattr(content, "read") and not isinstance(content, mmap.mmap):
        content = content.read()
    try:
        return _frozen(content)
    except TypeError:
        kind = type(content).__name__
        raise TypeError(
            f"expected a path, bytes or a binary file, not {kind}"
        ) from None


def limits(threads: int, max_bytes: int | None, root: Path | None) -> Limits:
    """The three options that every way of reading takes."""
    folder = None if root is None else os.fsdecode(root)
    return natural("threads", threads), optional("max_bytes", max_bytes), folder


def fetcher(buffers: Buffers | None) -> Callable[[str], bytes | None] | None:
    """A function that gives a buffer's bytes, or None if there is no such buffer."""
    if buffers is None:
        return None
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


def _frozen(content: Buffer) -> bytes:
    return content if isinstance(content, bytes) else memoryview(content).tobytes()
