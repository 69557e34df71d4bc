import json
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

import qoverfit as qo
from qoverfit.cli.audit import command
from qoverfit.market.results.records import KINDS
from qoverfit.market.simulated import MARKETS
from tests.audit.made import crossovers, earned, noise

PRICES = MARKETS["null_drift"](0, 900)
RETURNS = earned(crossovers(PRICES), PRICES)
EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("audit_*.py"))


@pytest.fixture
def files(folder):
    PRICES.to_csv("prices.csv")
    RETURNS.to_csv("sweep.csv")


@pytest.mark.usefixtures("files")
def test_the_command_gives_the_verdict_of_the_function_and_can_be_repeated(cli):
    found = json.loads(cli("audit sweep.csv --prices prices.csv --trials 50 --json --no-ledger"))
    study = qo.audit(RETURNS, prices=PRICES, trials=50)
    assert found["verdict"]["p_value"] == pytest.approx(study.verdict.p_value)
    assert found["best"] == study.best
    again = shlex.join(shlex.split(found["command"])[1:])
    assert json.loads(cli(f"{again} --json")) == found


def test_a_trials_name_stays_text(cli, folder):
    noise().rename(columns=lambda name: f"=<script>[b]{name}").to_csv("odd.csv")
    assert "=<script>[b]rule" in cli("audit odd.csv --report a.html --trials-csv t.csv")
    assert "<script>[b]" not in (folder / "a.html").read_text(encoding="utf-8")
    assert "\n=<" not in (folder / "t.csv").read_text(encoding="utf-8")


def test_an_ambiguity_exits_2_and_its_way_out_works(cli):
    (20 * noise()).to_csv("wild.csv")
    assert "--kind percent" in cli("audit wild.csv", status=2)
    assert "returns in percent" in cli("audit wild.csv --kind percent")


def test_the_command_offers_every_kind():
    (kinds,) = (each.type for each in command.params if each.name == "kind")
    assert isinstance(kinds, click.Choice)
    assert list(kinds.choices) == list(KINDS)


def test_audits_count_as_tries(folder):
    ledger = qo.Ledger("tries.sqlite")
    lucky = noise(1500, 1, seed=1) + 0.0005
    for seed in (2, 3, 4):
        qo.audit(noise(1500, 1, seed), ledger=ledger)
    verdict = qo.audit(lucky, ledger=ledger).verdict
    assert verdict.p_value_alone == qo.audit(lucky).verdict.p_value
    assert verdict.p_value > 2 * verdict.p_value_alone


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("market", ["--prices prices.csv", ""])
def test_a_sealed_holdout_is_left_out(cli, market):
    cli("holdout seal prices.csv --from 2003-01-01")
    assert json.loads(cli(f"audit sweep.csv {market} --json"))["end"].startswith("2002-12-31")


@pytest.mark.peers
@pytest.mark.parametrize("script", EXAMPLES, ids=lambda path: path.stem)
def test_the_examples_run(script, folder):
    done = subprocess.run([sys.executable, script], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert "Audit of" in done.stdout
    assert "could not be separated" not in done.stdout
