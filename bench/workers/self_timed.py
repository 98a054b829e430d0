"""Adapts a program that times itself: `PROGRAM FILE` prints median_ms and checksum."""

import json
import subprocess
import sys

from protocol import Json, serve


def task(path: str) -> Json:
    line = json.loads(subprocess.check_output([sys.argv[1], path]))
    return {"ms": [line["median_ms"]], "result": {"checksum": line["checksum"]}}


if __name__ == "__main__":
    serve(task)
