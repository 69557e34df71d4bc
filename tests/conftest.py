import shlex

import pytest
from click.testing import CliRunner

from qoverfit.cli import main


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(folder):
    """Run a command line there, check its exit status, and return what it printed."""

    def run(line, *more, status=0):
        result = CliRunner().invoke(main, [*shlex.split(line), *more], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stderr if status else result.stdout

    return run
