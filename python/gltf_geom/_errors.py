"""The exceptions, which the compiled module raises by name."""

from typing import Any


class Error(Exception):
    """Any failure to read or write a model. Each subclass is also a built-in kind."""

    # Tracebacks and pickles use the public name.
    __module__ = "gltf_geom"

    pointer: str = ""
    """The JSON pointer of what is at fault; empty for the file as a whole."""

    path: str | None = None
    """The model's file, if it was being read from one."""

    def __init_subclass__(cls) -> None:
        if cls.__module__ == __name__:
            cls.__module__ = Error.__module__

    @property
    def message(self) -> str:
        """The pointer and the cause, without the model's path."""
        return Exception.__str__(self)

    def __str__(self) -> str:
        if self.path is None or self.path == getattr(self, "filename", None):
            return self.message
        path = self.path if self.path.isprintable() else repr(self.path)
        return f"{path}: {self.message}"


class FormatError(Error, ValueError):
    """The file is damaged, or is not glTF."""


class UnsupportedError(Error, ValueError):
    """The file needs another version of glTF, or an extension that changes geometry."""


class UriError(Error, ValueError):
    """A buffer is on the network, outside the model's folder, or was not supplied."""


class BudgetError(Error, MemoryError):
    """The call would go over `max_bytes` or a fixed limit, or memory ran out."""


class NotFoundError(Error, LookupError):
    """The model lacks the scene, animation, attribute or the like that was asked for."""


class UsageError(Error, ValueError):
    """The arguments are wrong, or do not go together."""


class FileError(Error, OSError):
    """The file `filename` could not be read or written, or changed while it was open."""

    def __reduce__(self) -> tuple[Any, ...]:
        # OSError would pickle these two only if they had been its arguments.
        state = vars(self) | {"errno": self.errno, "filename": self.filename}
        return type(self), self.args, state


class MissingFileError(FileError, FileNotFoundError):
    """The model, one of its buffers or the output's folder does not exist."""


class ForbiddenFileError(FileError, PermissionError):
    """The system does not allow the file to be read or written."""


class LossWarning(UserWarning):
    """An export left out something that the mesh or its model has."""

    __module__ = "gltf_geom"


class FormatWarning(UserWarning):
    """An optional attribute or a material could not be used, and was treated as absent."""

    __module__ = "gltf_geom"
