import json
import shlex
import subprocess
import sys

import pandas as pd
import pytest

import qoverfit as qo
from qoverfit.cli.values import parse_grid
from qoverfit.engine.catalogue import bundled_names

TWO_RULES = """
import qoverfit as qo
from helper import LIMIT

@qo.strategy(n=[5, 10])
def up(bars, n):
    return bars.change(n) > LIMIT

@qo.strategy(n=[5, 10])
def down(bars, n):
    return bars.change(n) < LIMIT
"""


def strict(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def test_json_is_the_study(cli):
    printed = strict(
        cli("analyze nasdaq --grid drop=0.02:0.04:0.01 --grid hold=2,5d --no-ledger --json")
    )
    study = qo.analyze("nasdaq", "dip", {"drop": [0.02, 0.03, 0.04], "hold": [2, "5d"]})
    assert printed == study.to_dict()
    assert printed["best"] == study.best
    assert printed["verdict"]["expected_range"] == list(study.verdict.expected_range)
    assert printed["folds"]["folds"][-1]["end"] == printed["end"]
    assert printed["split"]["parameters"].keys() == study.best.keys()


def test_the_main_job_writes_everything_asked_for(cli, folder):
    printed = cli(
        "analyze --report reports/dip.html --trials-csv trials.csv --trades-csv trades.csv"
    )
    study = qo.analyze("btc")
    assert study.verdict.label.upper() in printed
    assert len(printed.splitlines()) <= 40
    assert (folder / "reports/dip.html").stat().st_size > 50_000
    assert pd.read_csv("trials.csv")["sharpe"].max() == pytest.approx(study.table["sharpe"].max())
    assert len(pd.read_csv("trades.csv")) == len(study.trades)


def test_the_stated_command_reproduces_a_study(cli):
    grid = {"fast": range(2, 20, 3), "slow": ["60d", "90d"], "stop": [None, 0.05]}
    options = {"cost_bps": 2, "objective": "sortino", "split": "2012-01-01", "seed": 4}
    study = qo.analyze("nasdaq", "sma_cross", grid, where="fast > 2", sample=15, **options)
    again = strict(cli(shlex.join([*shlex.split(study.command)[1:], "--json"])))
    assert again["verdict"] == study.to_dict()["verdict"]


def test_ten_shares_from_one_command(cli):
    line = "backtest btc --set drop=0.05 --set lookback=24h --set hold=48h --shares 10"
    trades = pd.DataFrame(strict(cli(line, "--json"))["trades"])
    held = pd.to_datetime(trades["exit_time"]) - pd.to_datetime(trades["entry_time"])
    assert set(held) == {pd.Timedelta(hours=48)}
    assert trades["quantity"].to_numpy() == pytest.approx(10)
    assert "Buy and hold" in cli(line)


def test_the_starter_works_and_is_never_overwritten(cli):
    cli("new my-rule.py")
    assert strict(cli("analyze nasdaq --strategy my-rule.py --json"))["name"] == "my_rule"
    assert "exists" in cli("new my-rule.py", status=2)


def test_a_rule_file_may_hold_several_rules_and_import_its_neighbours(cli, folder):
    (folder / "mine").mkdir()
    (folder / "mine/rules.py").write_text(TWO_RULES)
    (folder / "mine/helper.py").write_text("LIMIT = 0.01")
    assert "holds 2 rules: up, down" in cli("analyze nasdaq --strategy mine/rules.py", status=2)
    assert strict(cli("analyze nasdaq --strategy mine/rules.py:down --json"))["name"] == "down"


def test_several_files_are_a_basket(cli):
    prices = qo.load_prices("nasdaq")
    prices[:3000].to_csv("one.csv")
    prices[::-1].set_axis(prices.index)[500:].to_csv("two.csv")
    printed = strict(cli("analyze one.csv two.csv --strategy momentum --json"))
    assert [row["symbol"] for row in printed["by_symbol"]] == ["one", "two"]


def test_strategies_lists_every_rule(cli):
    printed = cli("strategies")
    assert all(f"{name}: " in printed for name in bundled_names())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("analyze absent.csv", "absent.csv"),
        ("analyze --grid dorp=1", "Did you mean 'drop'"),
        ("analyze --grid drop=", "grid is empty"),
        ("analyze --grid drop", "not NAME=VALUE"),
        ("analyze --grid drop=0.1:0.02:0.01", "must rise"),
        ("analyze --grid drop=lots", "dip(drop='lots'"),
        ("analyze nasdaq --grid lookback=1h", "shorter than one bar"),
        ("analyze --report out.docx", "out.docx"),
        ("backtest btc --set drop=0.1,0.2", "needs one value"),
        ("backtest btc --set drop=0.1", "needs a value for its parameter 'lookback'"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(cli, line, message):
    assert message in cli(line, status=2)


def test_values_as_they_are_typed():
    assert parse_grid(["a=0.1:0.3:0.1", "b=12h:36h:12h", "c=5%, none", "d=1:3", "d=9"]) == {
        "a": [0.1, 0.2, 0.3],
        "b": ["12h", "24h", "36h"],
        "c": [0.05, None],
        "d": [1, 2, 3, 9],
    }


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "pandas", "numba"}),
        (["analyze", "--help"], {"numpy", "pandas", "numba"}),
        (["analyze", "nasdaq"], {"sklearn", "matplotlib", "scipy.stats"}),
    ],
)
def test_only_what_is_needed_is_imported(folder, arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "qoverfit", *arguments]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in printed.splitlines()}
    assert "click" in imported
    assert not imported & unwanted


def test_a_first_run_says_that_it_compiles_and_a_second_does_not(folder, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(folder))
    command = [sys.executable, "-c", "import qoverfit; qoverfit.between([1, 0], [0, 1])"]
    first, second = (
        subprocess.run(command, capture_output=True, text=True, check=True) for _ in "12"
    )
    assert "Compiling" in first.stderr
    assert not second.stderr


@pytest.mark.parametrize(
    "line", ["analyze p.csv --trials-csv ./p.csv", "backtest p.csv --trades-csv p.csv"]
)
def test_an_input_is_never_overwritten(cli, folder, line):
    (folder / "p.csv").write_text("mine")
    assert "would overwrite p.csv" in cli(line, status=2)
    assert (folder / "p.csv").read_text() == "mine"
