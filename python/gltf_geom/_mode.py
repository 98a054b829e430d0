"""The ways to join vertices."""

from enum import IntEnum


class Mode(IntEnum):
    """How a primitive's vertices are joined. The numbers are glTF's and OpenGL's."""

    POINTS = 0
    LINES = 1
    LINE_LOOP = 2
    LINE_STRIP = 3
    TRIANGLES = 4
    TRIANGLE_STRIP = 5
    TRIANGLE_FAN = 6
