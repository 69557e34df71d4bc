"""`qoverfit complexity` on prices."""

import json

import numpy as np
import pytest
from pypdf import PdfReader
from sklearn.linear_model import LogisticRegression, Ridge

import qoverfit as qo
from qoverfit.market.simulated import MARKETS

PRICES = MARKETS["null_garch"](6, 1100)


@pytest.fixture
def prices(folder):
    PRICES.to_csv(folder / "prices.csv", index_label="time")


def test_a_model_gets_every_part_and_its_tries_are_counted(cli, prices):
    found = json.loads(cli("complexity prices.csv --grid alpha=1,1000 --json --report out.pdf"))
    assert found["complexity"] == [1, 1000]
    assert found["train_mse"][0] < found["train_mse"][1]
    assert found["decomposition"][0]["variance"] > found["decomposition"][1]["variance"]
    assert {"learning_curve", "drift", "double_descent"} <= found.keys()
    text = " ".join(page.extract_text() for page in PdfReader("out.pdf").pages)
    assert "Validation error is least at alpha=1000" in text
    assert "ridge" in cli("ledger")


@pytest.mark.parametrize("strategy", ["ridge --repeats 2", "dip"])
def test_a_sealed_holdout_stays_unseen(cli, prices, strategy):
    start = PRICES.index[800]
    cli(f"holdout seal prices.csv --from {start:%Y-%m-%d}")
    sealed = json.loads(cli(f"complexity prices.csv --strategy {strategy} --json"))
    PRICES[:800].to_csv("prices.csv", index_label="time")
    cut = json.loads(cli(f"complexity prices.csv --strategy {strategy} --json --no-ledger"))
    assert "sealed" in sealed["notes"][0]
    assert sealed | {"notes": []} == cut | {"notes": []}


def test_a_rule_gets_its_search_curve():
    found = qo.complexity(PRICES, "sma_cross")
    assert found.search_curve.by_trials.equals(
        qo.analyze(PRICES, "sma_cross").search_curve.by_trials
    )
    assert "by parameters freed" in str(found)


@pytest.mark.parametrize(("cv", "splits"), [("k-fold", 4), ("combinatorial", 6)])
def test_a_classifier_on_short_prices_says_what_it_skipped(cv, splits):
    model = qo.model(LogisticRegression(), lambda bars: bars.change(5), grid={"C": [1e-6, 1e3]})
    found = qo.complexity(PRICES[:400], model, cv=cv, folds=4, repeats=2)
    assert found.curve.validation_folds.shape == (2, splits)
    assert found.baseline_mse == 0.25
    np.testing.assert_allclose(found.curve.train_mse, 0.25, atol=0.02)
    assert "needs 846 rows" in " ".join(str(found).split())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("prices.csv --example knn", "Give --example alone"),
        ("prices.csv nasdaq", "one at a time"),
        ("prices.csv --grid alpha=1,2 --grid tol=0.1,0.2", "traces one parameter"),
        ("prices.csv --grid alpha=1", "several values to trace"),
        ("prices.csv --grid horizon=1,5", "one horizon"),
        ("prices.csv --grid alpha=-1,1", "'alpha' parameter of Ridge"),
        ("prices.csv --folds 1", "folds=1"),
        ("prices.csv --repeats 1000000000", "at most 10,000"),
        ("prices.csv --end 2001-01-01", "waits for 250 bars"),
        ("prices.csv --strategy dip --cv k-fold", "are for models"),
    ],
)
def test_bad_input_is_named(cli, prices, line, message):
    assert message in cli(f"complexity {line}", status=2)


def test_a_model_without_a_grid_is_asked_for_one():
    with pytest.raises(qo.InputError, match="several values to trace"):
        qo.complexity(PRICES, qo.model(Ridge()))
