import json
import os
import runpy
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal

import qoverfit as qo
from qoverfit.engine import search

GRID = {"fast": range(2, 42), "slow": range(50, 150)}
SCRIPT = """
import os
from pathlib import Path

import qoverfit as qo

HOME, MARK = {home}, Path({mark!r})


@qo.strategy(fast=range(2, 42), slow=range(50, 150))
def mine(bars, fast, slow):
    if (fast, slow) == (20, 99) and os.getpid() != HOME and not MARK.exists():
        MARK.touch()
        os._exit(1)
    return bars.sma(fast) > bars.sma(slow)
"""


@pytest.fixture(scope="module")
def client():
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    quiet = {"scheduler_kwargs": {"dashboard": False}, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback, **quiet) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def local():
    return qo.analyze("nasdaq", "sma_cross", GRID)


@pytest.fixture
def script(folder):
    path = folder / "research.py"
    path.write_text(SCRIPT.format(home=os.getpid(), mark=str(folder / "died")))
    return path


def test_a_scripts_rule_survives_the_death_of_a_worker(client, local, script, folder, monkeypatch):
    monkeypatch.setattr(search, "_MEGABYTE", 0)  # so that the statistics run on the workers too
    rule = runpy.run_path(str(script), run_name="__main__")["mine"]
    study = qo.analyze("nasdaq", rule, executor=client)
    assert (folder / "died").exists()
    assert_frame_equal(study.table, local.table, check_exact=True)
    assert study.verdict.p_value == local.verdict.p_value
    assert study.verdict.expected_sharpe == pytest.approx(local.verdict.expected_sharpe)
    assert study.pbo.probability == local.pbo.probability
    assert study.split.trial == local.split.trial


def test_the_command_line_reaches_a_scheduler(client, local, script, folder, cli):
    line = f"analyze nasdaq --strategy research.py --json --scheduler {client.scheduler.address}"
    printed = json.loads(cli(line))
    assert (folder / "died").exists()
    assert printed["best"] == local.best
    assert printed["verdict"]["p_value"] == local.verdict.p_value


def test_a_rules_error_comes_back_as_bad_input(client):
    @qo.strategy(n=range(1, 10))
    def fussy(bars, n):
        return bars.change(n) > 1 / (n - 4)

    with pytest.raises(qo.InputError, match=r"fussy\(n=4\) raised ZeroDivisionError"):
        qo.sweep("nasdaq", fussy, executor=client)


def test_a_study_outlives_its_executor(local, monkeypatch):
    monkeypatch.setattr(search, "_MEGABYTE", 0)
    with ThreadPoolExecutor(2) as executor:
        study = qo.analyze("nasdaq", "sma_cross", GRID, executor=executor)
    assert study.split.trial == local.split.trial


def test_an_absent_scheduler_is_named(cli, monkeypatch):
    monkeypatch.setattr("qoverfit.engine.cluster._PATIENCE_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert address in cli(f"analyze --scheduler {address}", status=2)
