"""Runs every Python example in the documentation, each page in one namespace."""

import contextlib
import io
import re
import shutil
from pathlib import Path

import pytest
from builder import TORUS, overlong, picture, sliding, textured

ROOT = Path(__file__).parent.parent
# An example, and what it prints if the page shows that.
EXAMPLE = re.compile(
    r"^```(?:python|py)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL
)
PAGES = [
    page
    for page in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]
    if EXAMPLE.search(page.read_text())
]


def test_the_guide_is_among_the_pages():
    assert ROOT / "docs/python.md" in PAGES


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch, request):
    shutil.copytree(TORUS.parent, tmp_path / "samples")
    shutil.copy(TORUS, tmp_path / "model.glb")
    sliding().save(tmp_path / "animated.glb")
    sliding().save(tmp_path / "models/scene.gltf", uri="scene.bin")
    textured(picture("PNG", "RGB")).save(tmp_path / "textured.glb")
    overlong().save(tmp_path / "models/broken.glb")
    monkeypatch.chdir(tmp_path)

    text, namespace = page.read_text(), {}
    for example in EXAMPLE.finditer(text):
        code, shown = example.groups()
        if re.search(r"\bray\b", code):
            request.getfixturevalue("local_ray")
        placed = "\n" * text.count("\n", 0, example.start(1)) + code
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(placed, page, "exec"), namespace)  # noqa: S102
        assert shown is None or printed.getvalue() == shown
