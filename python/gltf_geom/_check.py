"""Everything that is wrong with a file's geometry, in the Khronos validator's terms."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from . import _native, _source
from ._source import Buffers, Path, Source

Severity = Literal["error", "warning", "info", "hint"]


@dataclass(frozen=True)
class Message:
    """One fault. However many values of an accessor share it, it is one message."""

    code: str
    """The kind of fault, such as "ACCESSOR_INDEX_OOB"."""
    severity: Severity
    """How grave that kind is. Only an error makes a file invalid."""
    pointer: str
    """The JSON pointer of what is at fault; empty for the file as a whole."""
    message: str
    """The numbers, and the usual cause. It may quote the file."""
    offset: int | None
    """The position in the file, for a fault in the GLB container."""


@dataclass(frozen=True, repr=False)
class Report:
    """What `check` found. It prints grouped by code, and is true if the file is valid."""

    messages: list[Message]
    """The faults in the order found, up to a limit for each code."""
    json: dict[str, Any]
    """The report in the shape of the Khronos validator's, with totals of every fault."""
    _text: str

    def __repr__(self) -> str:
        return self._text

    def __bool__(self) -> bool:
        return self.is_valid

    @property
    def errors(self) -> list[Message]:
        """The messages that are errors."""
        return [message for message in self.messages if message.severity == "error"]

    @property
    def is_valid(self) -> bool:
        """Whether there are no errors."""
        return not self.errors


def check(
    source: Source,
    *,
    buffers: Buffers | None = None,
    root: Path | None = None,
    allow_extensions: Iterable[str] = (),
    max_bytes: int | None = None,
    threads: int = 0,
) -> Report:
    """Say everything that a stricter reader would hold against a file's geometry.

    A file that cannot be read at all gives a report too, not an exception. The contents
    of materials, images and cameras are not checked. The arguments are those of `load`;
    without `buffers`, the external buffers of a model in memory count as missing.
    """
    reading = _source.reading(
        source, buffers, root, allow_extensions, max_bytes, threads
    )
    messages, json, text = _native.check(_source.model(source), reading)
    return Report([Message(*message) for message in messages], json, text)
