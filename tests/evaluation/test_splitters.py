import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qoverfit.errors import InputError
from qoverfit.validation.splitters import CombinatorialPurgedCV, PurgedKFold, WalkForward
from tests.reference import reference


def runs(rows):
    parts = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
    return [[part[0], part[-1] + 1] for part in parts]


def ranges(splitter, rows):
    splits = list(splitter.split(np.zeros(rows)))
    assert len(splits) == splitter.get_n_splits(np.zeros(rows))
    return [runs(train) for train, _ in splits], [runs(test)[0] for _, test in splits]


def test_purged_k_fold_matches_the_reference():
    _, expected, _ = reference("purged_kfold")
    assert ranges(PurgedKFold(5, purge=3, embargo=2), 100) == (expected["train"], expected["test"])


def test_combinatorial_splits_and_paths_match_the_reference():
    _, expected, _ = reference("cpcv")
    splitter = CombinatorialPurgedCV(6, 2, purge=2, embargo=1)
    assert ranges(splitter, 60)[0] == expected["train"]
    assert splitter.paths.tolist() == expected["split_for_path_and_group"]
    assert np.diff(splitter.group_edges(64)).tolist() == expected["group_sizes_if_n_64"]


@pytest.mark.parametrize("kind", ["anchored", "rolling"])
@pytest.mark.parametrize("windows", [{"test": 20}, {"n_splits": 3}])
def test_walk_forward_matches_the_reference(kind, windows):
    _, expected, _ = reference("walk_forward")
    train, test = ranges(WalkForward(train=40, anchored=kind == "anchored", **windows), 100)
    assert test == expected["test"]
    assert [run for (run,) in train] == expected[f"{kind}_train"]


def test_the_last_window_takes_what_is_left():
    assert ranges(WalkForward(train=40, test=25), 100)[1] == [[40, 65], [65, 90], [90, 100]]


def test_a_label_that_ends_inside_a_fold_or_spans_it_is_left_out():
    reach = np.zeros(30, dtype=int)
    reach[[2, 5, 7]] = 25, 6, 2
    train, _ = list(PurgedKFold(3, purge=reach).split(np.zeros(30)))[1]
    assert set(range(10)) - set(train) == {2, 5}


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 9), min_size=6, max_size=50), st.integers(0, 3), st.integers(1, 3))
def test_no_training_span_touches_a_test_span(reach, embargo, tested):
    splitter = CombinatorialPurgedCV(5, tested, purge=np.array(reach), embargo=embargo)
    spans = [set(range(row, row + length + 1)) for row, length in enumerate(reach)]
    for train, test in splitter.masks(len(reach)):
        used = set().union(*(spans[row] for row in np.flatnonzero(test)))
        barred = {row + gap for row in used for gap in range(embargo + 1)}
        clear = [not (span & used) and row not in barred for row, span in enumerate(spans)]
        assert train.tolist() == clear


def test_walk_forward_is_scikit_learns_time_series_split_by_default():
    from sklearn.model_selection import TimeSeriesSplit

    assert ranges(WalkForward(4, purge=3), 103) == ranges(TimeSeriesSplit(4, gap=3), 103)


@pytest.mark.parametrize(
    "cv", [PurgedKFold(purge=2), CombinatorialPurgedCV(4, embargo=1), WalkForward(test=30)]
)
def test_scikit_learn_takes_them_as_cv(cv):
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import GridSearchCV, cross_val_score

    X = np.random.default_rng(0).normal(size=(120, 2))
    y = X @ [1.0, -1.0]
    by_hand = [Ridge().fit(X[a], y[a]).score(X[b], y[b]) for a, b in cv.split(X)]
    assert cross_val_score(Ridge(), X, y, cv=cv).tolist() == by_hand
    assert GridSearchCV(Ridge(), {"alpha": [1e3, 0.1]}, cv=cv).fit(X, y).best_index_ == 1


def test_they_do_not_import_scikit_learn():
    code = "import sys, qoverfit.validation.splitters; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: PurgedKFold(1), "n_splits=1"),
        (lambda: PurgedKFold(embargo=0.01), "embargo=0.01"),
        (lambda: PurgedKFold(purge=-1), "purge=-1"),
        (lambda: PurgedKFold(30), "20 rows cannot make 30 folds"),
        (lambda: PurgedKFold(purge=50), "none of the 20 rows"),
        (lambda: PurgedKFold(purge=np.ones(3, dtype=int)), "3 values for 20 rows"),
        (lambda: CombinatorialPurgedCV(3, 3), "n_groups=3"),
        (lambda: CombinatorialPurgedCV(40, 20), "more than 100,000 splits"),
        (lambda: WalkForward(train=20), "none to test"),
        (lambda: WalkForward(test=0), "test=0"),
    ],
)
def test_impossible_splits_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        list(make().split(np.zeros(20)))
