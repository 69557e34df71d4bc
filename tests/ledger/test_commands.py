"""A short research project, at the command line."""

import json
from pathlib import Path

import pandas as pd
import pytest

CROSS = "--strategy sma_cross --grid fast=2,5 --grid slow=40,70"
NOTE = "=1 <script>[b]\x1b[2J"


@pytest.fixture
def run(cli):
    return lambda *line, **expected: " ".join(cli(*line, **expected).split())


@pytest.fixture
def project(trending, run):
    trending.to_csv("prices.csv", index_label="date")
    assert "is sealed" in run("holdout prices.csv --last 0.4")
    run(f"analyze prices.csv {CROSS}", "--note", NOTE)
    run("backtest prices.csv --strategy dip --set drop=0.02 --set lookback=3 --set hold=5")


def test_runs_are_listed_shown_and_exported(project, run):
    assert "2 tries and 5 trials" in run("ledger --report ledger.html")
    page = Path("ledger.html").read_text()
    assert "Best so far" in page
    assert "&lt;script&gt;[b]" in page
    shown = run("ledger show 1")
    assert "def sma_cross" in shown
    assert "\x1b" not in shown
    assert json.loads(run("ledger show 2 --json"))["kind"] == "backtest"
    run("ledger export runs.csv")
    assert pd.read_csv("runs.csv")["note"][0].startswith("'=1")
    run("ledger export runs.json")
    assert json.loads(Path("runs.json").read_text())["runs"][0]["note"] == NOTE
    assert "Name a .csv" in run("ledger export runs.txt", status=2)
    assert "no run 9" in run("ledger show 9", status=2)


def test_the_holdout_is_opened_and_released(project, run):
    assert "has not been opened" in run("holdout status")
    assert "Forecast" in run("holdout open prices.csv --run 1")
    assert json.loads(run("holdout open prices.csv --run 2 --json"))["looks"] == 2
    assert json.loads(run("holdout status --json"))["holdouts"][0]["looks"] == 2
    assert "has 0 bars" in run("holdout fresh prices.csv --run 1", status=2)
    run("holdout release prices.csv")
    assert run("holdout status").startswith("Nothing is sealed. Looks")


def test_runs_and_strategies_are_compared(project, run):
    assert "sma_cross (run 1) beats" in run("compare --run 1 --run 2 --report versions.html")
    assert "Out-of-sample returns" in Path("versions.html").read_text()
    mixed = json.loads(run("compare prices.csv --run 1 --strategy momentum --json"))
    assert sorted(row["run"] for row in mixed["table"]) == [1, 3]
    assert "two or more" in run("compare --run 1", status=2)
    assert "cost_bps applies to strategies" in run("compare --run 1 --run 2 --cost-bps 9", status=2)


def test_a_reports_own_command_gives_it_again_after_later_tries(project, run):
    first = json.loads(run("analyze prices.csv --strategy momentum --json"))
    run("analyze prices.csv --strategy rsi")
    command = first["command"].removeprefix("qoverfit ")
    assert json.loads(run(command, "--json")) == first
    assert "leave out --as-of" in run(command, "--cost-bps", "1", status=2)
    assert len(json.loads(run("ledger --json"))["runs"]) == 4


def test_a_missing_ledger_is_not_taken_for_a_clean_one(ledger, run):
    assert "There is no ledger" in run("ledger", status=2)
    assert not ledger.path.exists()
