"""The code in the README, the docs and the examples runs as it is written."""

import re
import runpy
import sys
from pathlib import Path
from types import ModuleType

import pytest

import qoverfit as qo
from qoverfit.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(?:uv run )?qoverfit (.*?)(?:\s+#.*)?$", re.MULTILINE)
# The audits of other backtesters need those libraries, and run with the `peers` tests.
EXAMPLES = [path for path in sorted(ROOT.glob("examples/*.py")) if "audit_" not in path.name]


def name_of(path):
    return path.name


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=name_of
)
def test_the_code_on_a_page_runs(page, cli, monkeypatch):
    script = ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", script)
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), vars(script))
        else:
            for line in COMMAND.findall(code.replace("\\\n", " ")):
                cli(line)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)# ]+)[)#]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("example", EXAMPLES, ids=name_of)
def test_an_example_runs(example, folder, capsys):
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out


def test_the_reference_has_every_public_name_and_command():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    names = [f"qo.{name}" for name in qo.__all__] + [
        f"qoverfit {name}" for name in main.list_commands(None)
    ]
    assert [name for name in names if f"`{name}" not in reference] == []
