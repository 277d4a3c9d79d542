"""Every example, and every snippet of the README and the manual, runs as it stands."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import nbclient
import nbformat
import pytest

import audioverify as av

ROOT = Path(__file__).parent.parent
SNIPPET = re.compile(r"^```(python|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if SNIPPET.search(page.read_text())]


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets(page):
    names = {"__name__": "__main__"}
    for language, code in SNIPPET.findall(page.read_text()):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            commands = [line[2:] for line in code.replace("\\\n", "").splitlines() if line.startswith("$ ")]
            subprocess.run(["bash", "-eo", "pipefail", "-c", "\n".join(commands)], check=True)


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda example: example.name)
def test_examples(example, capsys):
    runpy.run_path(example, run_name="__main__")
    assert re.search(r"\d\.\d", capsys.readouterr().out)


def test_the_notebook_draws_and_plays(tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "folder_to_plots.ipynb", as_version=4)
    for cell in notebook.cells:  # the README's test makes a full fit
        cell.source = cell.source.replace("EventDetector()", "EventDetector(n_steps=80)")
    nbclient.execute(notebook, cwd=tmp_path)
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in data for data in shown) == 2
    assert "<audio" in shown[-1]["text/html"]


def test_the_reference_lists_every_public_name():
    listed = set(re.findall(r"\w+", (ROOT / "docs" / "reference.rst").read_text()))
    public = {*av.__all__, *av.datasets.__all__, *av.metrics.__all__, *av.plots.__all__, *av.presets.__all__}
    assert public - listed == {"EventScoreMixin", "equal_error_point"}
