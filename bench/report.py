"""A job's measurements as Markdown."""

import math
import statistics
from collections.abc import Iterator

from measure import Cell, Row

SIZE_CLASSES = {
    "under 64 KB": (0, 2**16),
    "64 KB to 1 MB": (2**16, 2**20),
    "over 1 MB": (2**20, math.inf),
}
Line = dict[str, str]


def tables(rows: list[Row]) -> Iterator[str]:
    single = [row for row in rows if row.input.origin != "folder"]
    in_folders = [row for row in rows if row.input.origin == "folder"]
    alone = single + [r for r in in_folders if any(c.cold_ms for c in r.cells.values())]
    sections = {
        "Median ms, and speed over the fastest peer": [_times(r) for r in single],
        "One run in a new process after a pause, ms": [_cold(r) for r in alone],
        "The limit: ms to copy as many bytes as the output": [
            _limits(r) for r in single
        ],
        "Peak resident MB of the process, mapped files included": [
            _memory(r) for r in alone
        ],
        "Speed over the fastest peer, by file size": list(_classes(in_folders)),
        "Total ms, on the files that a peer reads too": list(_totals(in_folders)),
    }
    for title, lines in sections.items():
        columns = list(dict.fromkeys(column for line in lines for column in line))
        if len(columns) > 1:
            body = [[line.get(column, "") for column in columns] for line in lines]
            yield f"{title}:\n\n{_markdown([columns, *body])}\n"


def printable(text: str) -> str:
    """Text from a file or a worker, kept to one line with no control characters."""
    return "".join(c if c.isprintable() else " " for c in text).replace("|", "\\|")


def _times(row: Row) -> Line:
    line = {"file": row.input.name, "MB": _number(row.size / 1e6)}
    line |= {name: _time(c) for name, c in row.cells.items() if c.role != "limit"}
    return line | _ratios(row.ratios())


def _cold(row: Row) -> Line:
    times = {name: _number(c.cold_ms) for name, c in row.cells.items() if c.cold_ms}
    return {"file": row.input.name} | times | _ratios(row.ratios(cold=True))


def _limits(row: Row) -> Line:
    times = {name: _time(c) for name, c in row.cells.items() if c.role == "limit"}
    return {"file": row.input.name} | times


def _memory(row: Row) -> Line:
    line = {"file": row.input.name}
    sizes = (cell.result.get("output_bytes") for cell in row.cells.values())
    if output := next(filter(None, sizes), 0):
        line["output"] = _number(output / 1e6)
    for name, cell in row.cells.items():
        if cell.peak_bytes and cell.role != "limit":
            share = f" ({cell.peak_bytes / output:.2f}x)" if output > 1e6 else ""
            line[name] = _number(cell.peak_bytes / 1e6) + share
    return line


def _classes(rows: list[Row]) -> Iterator[Line]:
    for label, (low, high) in SIZE_CLASSES.items():
        members = [row for row in rows if low <= row.size < high]
        if not members:
            continue
        line = {"size": label, "files": str(len(members))}
        for name, cell in members[0].cells.items():
            line[f"{name} read"] = str(sum(not r.cells[name].error for r in members))
            ratios = [(x, r.input.name) for r in members if (x := r.ratios().get(name))]
            if ratios and cell.role == "ours":
                median = statistics.median(ratio for ratio, _ in ratios)
                line[f"{name} median"] = f"{median:.2f}x of {len(ratios)}"
                line[f"{name} worst"] = "{:.2f}x {}".format(*min(ratios))
        yield line


def _totals(rows: list[Row]) -> Iterator[Line]:
    cells = rows[0].cells if rows else {}
    ours = [name for name, cell in cells.items() if cell.role == "ours"]
    for peer in (name for name, cell in cells.items() if cell.role == "peer"):
        names = [peer, *ours]
        read = [row for row in rows if all(row.cells[name].ms for name in names)]
        total = {name: sum(row.cells[name].ms or 0 for row in read) for name in names}
        line = {"peer": peer, "files": str(len(read)), "its ms": _number(total[peer])}
        line |= {name: _number(total[name]) for name in ours}
        yield line | _ratios({name: total[peer] / total[name] for name in ours if read})


def _ratios(ratios: dict[str, float]) -> Line:
    return {f"{name} lead": f"{ratio:.2f}x" for name, ratio in ratios.items()}


def _time(cell: Cell) -> str:
    return "cannot read" if cell.ms is None else _number(cell.ms)


def _number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def _markdown(table: list[list[str]]) -> str:
    table = [[printable(text) for text in line] for line in table]
    widths = [max(3, *map(len, column)) for column in zip(*table, strict=True)]
    table.insert(1, ["-" * widths[0], *("-" * (w - 1) + ":" for w in widths[1:])])
    padded = (
        [line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]
        for line in table
    )
    return "\n".join(f"| {' | '.join(line)} |" for line in padded)
