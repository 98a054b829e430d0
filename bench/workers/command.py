"""Times a whole command line, in which {file} and {out} stand for the two paths."""

import resource
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from protocol import Json, measure, memory, output_path, serve

SAMPLE_SECONDS = 0.2


def tree_memory(root: int) -> int:
    """The memory of a process and its children, with shared pages counted once."""
    total = 0
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, ValueError):  # It may end while we look.
            _, parent, *_ = (process / "stat").read_text().rpartition(")")[2].split()
            if root in (int(process.name), int(parent)):
                total += memory(process / "smaps_rollup", "Pss:")
    return total


def task(path: str) -> Json:
    command = [word.format(file=path, out=output_path()) for word in sys.argv[1:]]
    samples = [0]
    finished = threading.Event()

    def sample(pid: int) -> None:
        while not finished.wait(SAMPLE_SECONDS):
            samples.append(tree_memory(pid))

    def run() -> None:
        finished.clear()
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as process:
            threading.Thread(target=sample, args=[process.pid]).start()
            _, messages = process.communicate()
        finished.set()
        if process.returncode:
            raise RuntimeError(f"exit status {process.returncode}: {messages[-200:]}")

    reply = measure(run, lambda _: {})
    # Samples see a pool whole; the kernel's figure catches one process's brief peak.
    largest = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
    return reply | {"peak_bytes": max(largest, *samples)}


if __name__ == "__main__":
    serve(task)
