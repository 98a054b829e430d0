"""Runs every terminal session in the README and the manual, and compares what it prints."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL
    )


def pattern(shown):
    """A line of three dots stands for any lines, and an ellipsis for any text within a line."""
    lines = [
        r"(.*\n)*"
        if line == "..."
        else ".*".join(map(re.escape, line.split("…"))) + r"\n"
        for line in shown.splitlines()
    ]
    return "".join(lines)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "console")],
    ids=lambda page: page.name,
)
def test_a_session_prints_what_the_page_shows(page, tmp_path):
    shutil.copytree(ROOT / "samples", tmp_path / "samples")
    path = f"{ROOT / 'target/debug'}{os.pathsep}{os.environ['PATH']}"
    for step in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[
        1:
    ]:
        command, _, shown = step.partition("\n")
        printed = subprocess.run(
            command.replace("cargo run -q --release --", "gltf-geom"),
            shell=True,
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        ).stdout
        assert re.fullmatch(pattern(shown), printed), f"$ {command}\n{printed}"


def test_no_example_of_the_program_escapes_being_run():
    for page in PAGES:
        assert not re.search(
            r"^gltf-geom ", "".join(blocks(page, "sh")), re.MULTILINE
        ), page


def test_the_reference_names_every_option():
    reference = (ROOT / "docs/commands.md").read_text()

    def help_of(*command):
        return subprocess.check_output(
            [ROOT / "target/debug/gltf-geom", *command, "-h"], text=True
        )

    commands = re.findall(r"^  (\w+)  +[A-Z]", help_of(), re.MULTILINE)
    assert len(commands) > 5
    for command in set(commands) - {"help"}:
        assert f"## {command}" in reference
        for option in set(
            re.findall(r"^ +(?:-\w, )?(--[\w-]+)", help_of(command), re.MULTILINE)
        ) - {"--help"}:
            assert f"`{option}" in reference, f"{command} {option}"
