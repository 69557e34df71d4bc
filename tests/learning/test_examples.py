"""Each classic result against its closed form."""

import json

import numpy as np
import pytest

from qoverfit import ml
from qoverfit.report.sections.complexity import document
from tests.reference import reference


def test_polynomial(cli, folder):
    found = json.loads(cli("complexity --example polynomial --json --report out.html"))
    _, expected, close = reference("polynomial_experiment")
    assert found["complexity"] == list(range(1, 40))
    assert found["train_mse"] == close(expected["train_mse"])
    assert found["validation_mse"] == close(expected["validation_mse"])
    assert found["best"] == 5
    assert [each.name for each in folder.iterdir()] == ["out.html"]
    assert (np.diff(found["train_mse"]) <= 0).all()

    parts = {str(row["degree"]): row for row in found["decomposition"]}
    _, expected, close = reference("bias_variance_fixed_design")
    for degree, terms in expected.items():
        assert parts[degree]["exact_variance"] == close(terms["variance"])
        assert parts[degree]["variance"] == pytest.approx(terms["variance"], rel=0.15)
        assert parts[degree]["bias2"] == pytest.approx(terms["bias2"], abs=0.003)


def test_knn():
    inputs, expected, close = reference("knn_variance")
    found = ml.complexity_example("knn")
    assert found.decomposition["variance"][inputs["m"]].tolist() == close(expected["variance"])
    assert found.curve.fits.keys() == {"too little", "best", "too much"}


def test_shrinkage():
    parts = ml.complexity_example("shrinkage").decomposition
    assert parts["total"].idxmin() == 0.4
    above_noise = (1 - parts.index) ** 2 * 0.05**2 + parts.index**2 * 0.2**2 / 10
    assert (parts["total"] - 0.2**2).tolist() == pytest.approx(above_noise.tolist(), rel=0.06)


def test_ensembles():
    found = ml.complexity_example("ensembles")
    parts, members = found.decomposition, found.members
    assert parts["variance"].idxmax() == parts["total"].idxmax() == "deep tree"
    assert parts["variance"]["forest"] < parts["variance"]["bagging"] < parts["variance"]["pruning"]
    assert parts["bias2"].idxmax() == "pruning"
    assert members["variance"].tolist() == pytest.approx(members["exact_variance"], rel=0.1)
    assert_charts(found, 3)


def test_double_descent():
    inputs, expected, close = reference("random_fourier_double_descent")
    found = ml.complexity_example("double-descent")
    table = found.descent.table
    errors = table["validation_mse"]
    assert errors.idxmax() == expected["peak_at"]
    assert errors[40] > 5 * errors[2000]
    for features, error in zip(inputs["features"], expected["median_test_mse"], strict=True):
        assert features == 40 or errors[features] == close(error)
    assert table["ridge_mse"][40] < table["ridge_mse"][10]
    assert {"complexity", "train_mse", "validation_mse"} <= found.to_dict().keys()
    assert_charts(found, 1)


def assert_charts(found, count):
    blocks = [block for section in document(found).sections for block in section.blocks]
    assert sum(len(block.draw().axes) for block in blocks if hasattr(block, "draw")) == count
