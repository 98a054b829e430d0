"""Draws the ratios in a results file as an SVG bar chart: chart.py RESULTS.json OUT.svg"""

import json
import math
import sys
from html import escape
from pathlib import Path
from typing import Any

# Mid tones, which have contrast on both white and near-black pages.
INK, COLOURS = "#777e88", ["#2f81f7", "#d9822b", "#2da44e", "#a371f7"]
LABELS = {"ours": "gltf-geom", "ours-1": "gltf-geom, one thread"}
WIDTH, LEFT, RIGHT, BAR, GAP = 760, 180, 60, 13, 7


def chart(results: dict[str, Any]) -> str:
    jobs = {
        name: rows
        for name, job in results["jobs"].items()
        if (rows := [r for r in job["rows"] if r["ratios"] and r["origin"] != "folder"])
    }
    if not jobs:
        raise ValueError("no file has both a time of ours and a peer's")
    series = dict.fromkeys(
        n for rows in jobs.values() for r in rows for n in r["ratios"]
    )
    colours = {name: COLOURS[i % len(COLOURS)] for i, name in enumerate(series)}
    parts = [_text(0, 16, "Times as fast as the fastest peer (dashed line)", bold=True)]
    for i, (name, colour) in enumerate(colours.items()):
        parts += [
            _bar(180 * i, 28, BAR, colour),
            _text(180 * i + 19, 39, LABELS.get(name, name)),
        ]
    y = 48
    for job, rows in jobs.items():
        # Each job has its own scale, since leads differ tenfold between jobs.
        unit = (WIDTH - LEFT - RIGHT) / math.ceil(
            max(max(r["ratios"].values()) for r in rows)
        )
        parts.append(_text(0, y + 20, job, bold=True))
        top = y = y + 28
        for row in rows:
            middle = y + len(row["ratios"]) * BAR / 2 + 4
            parts.append(_text(LEFT - 8, middle, row["file"], anchor="end"))
            for name, ratio in row["ratios"].items():
                parts.append(_bar(LEFT, y, ratio * unit, colours[name]))
                parts.append(
                    _text(LEFT + max(ratio, 1) * unit + 5, y + 10, f"{ratio:.1f}×")
                )
                y += BAR
            y += GAP
        line = f"M{LEFT + unit:.1f} {top - 4}V{y}"
        parts.append(
            f'<path d="{line}" stroke="{INK}" stroke-width="1.5" stroke-dasharray="4 3"/>'
        )
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {y + 4}" '
        f'role="img" font-family="sans-serif" font-size="12" fill="{INK}">'
    )
    return "\n".join([head, *parts, "</svg>\n"])


def _bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{BAR - 1}" fill="{colour}"/>'


def _text(
    x: float, y: float, text: str, anchor: str = "start", bold: bool = False
) -> str:
    style = f'text-anchor="{anchor}"' + ' font-weight="bold" font-size="14"' * bold
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(text)}</text>'


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        svg = chart(json.loads(Path(sys.argv[1]).read_text()))
    except (OSError, ValueError) as error:
        sys.exit(f"{sys.argv[1]}: {error}")
    Path(sys.argv[2]).write_text(svg, encoding="utf-8")
