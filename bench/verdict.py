"""Decides whether the contenders did the same job."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from jobs import Job
from measure import Row

NOT_COMPARED = {"output_bytes"}  # It depends on what a contender shares.


@dataclass(frozen=True)
class Remark:
    text: str
    failure: bool


def remarks(job: Job, row: Row) -> Iterator[Remark]:
    """Each error, and each difference from the first contender that read the file."""
    origin, first = row.input.origin, None
    for contender in job.contenders:
        if (cell := row.cells.get(contender.name)) is None:
            continue
        subject = f"{row.input.name}: {contender.name}"
        if cell.error and origin == "folder" and cell.role == "peer":
            continue  # The summary counts these, and the JSON has each message.
        if cell.error:
            expected = origin == "folder" or (origin == "file" and cell.role != "ours")
            yield Remark(f"{subject} cannot read it: {cell.error}", not expected)
        elif cell.role == "limit":
            continue
        elif first is None:
            first = contender.name
        else:
            reference = row.cells[first].result
            common = sorted(reference.keys() & cell.result.keys() - NOT_COMPARED)
            differing = [
                key
                for key in common
                if not _same(reference[key], cell.result[key], job.tolerance)
            ]
            if not common:
                yield Remark(f"{subject} reports nothing to compare with {first}", True)
            elif differing:
                pairs = (f"{k} {cell.result[k]}, not {reference[k]}" for k in differing)
                text = f"{subject} differs from {first}: {'; '.join(pairs)}"
                if cell.role == "peer" and set(differing) <= set(job.lossy):
                    yield Remark(f"{text} (but the values are close)", False)
                elif contender.fault and origin != "generated":
                    yield Remark(
                        f"{text} (perhaps its known fault: {contender.fault})", False
                    )
                else:
                    yield Remark(text, True)


def _same(a: Any, b: Any, tolerance: float) -> bool:
    left, right = (x if isinstance(x, list) else [x] for x in (a, b))
    kinds = {type(x) for x in left + right}
    if float not in kinds or not kinds <= {int, float} or len(left) != len(right):
        return bool(a == b)
    allowed = tolerance * max(map(abs, left + right))
    return all(abs(x - y) <= allowed for x, y in zip(left, right, strict=True))
