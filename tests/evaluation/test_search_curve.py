from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from qoverfit.errors import InputError
from qoverfit.validation.search_curve import search_curve

SHARPES = ["in_sample_sharpe", "out_of_sample_sharpe"]


def search(count, seed=0, skill=0.0):
    inside, noise = np.random.default_rng(seed).normal(size=(2, count))
    columns = {"merit": inside, SHARPES[0]: inside, SHARPES[1]: skill * inside + 0.1 * noise}
    return pd.DataFrame(columns), pd.DataFrame({"a": range(count)})


def test_each_point_averages_the_winner_of_every_subset():
    trials, parameters = search(9)
    trials.loc[[2, 5], "merit"] = np.nan
    trials.loc[3, SHARPES[1]] = np.nan
    for row in search_curve(trials, parameters).by_trials.itertuples():
        subsets = (set(subset) - {2, 5} for subset in combinations(range(9), row.trials))
        winners = [max(subset, key=trials["merit"].get) for subset in subsets if subset]
        chosen = trials.fillna(0).loc[winners, SHARPES]
        assert [row.in_sample_sharpe, row.out_of_sample_sharpe] == pytest.approx(
            list(chosen.mean())
        )
        assert [row.out_of_sample_low, row.out_of_sample_high] == list(
            np.quantile(chosen[SHARPES[1]], [0.1, 0.9], method="inverted_cdf")
        )


def test_freed_parameters_are_searched_and_the_rest_averaged():
    trials, _ = search(24)
    grid = product([1, 2, 3], ["same"], ["1h", "2h"], [None, 0.1, 0.2, 0.3])
    parameters = pd.DataFrame(grid, columns=["a", "fixed", "b", "c"])
    curve = search_curve(trials, parameters).by_parameters
    assert curve["parameter"].tolist()[1:] == ["a", "b", "c"]
    assert curve["trials"].tolist() == [1, 3, 6, 24]
    both = trials.join(parameters)
    for freed, fixed in enumerate((["a", "b", "c"], ["b", "c"], ["c"], ["fixed"])):
        winners = both.groupby(fixed, dropna=False)["merit"].idxmax()
        assert list(curve.loc[freed, SHARPES]) == pytest.approx(
            list(both.loc[winners, SHARPES].mean())
        )


def test_searching_pays_only_where_trials_differ_in_skill():
    assert search_curve(*search(500, skill=1.0)).enough > 100
    trials, parameters = search(500)
    assert search_curve(trials.assign(out_of_sample_sharpe=0.2), parameters).enough == 1


def test_a_curve_needs_a_search():
    with pytest.raises(InputError, match="fewer than two"):
        search_curve(*search(1))
    trials, parameters = search(5)
    with pytest.raises(InputError, match="traded enough"):
        search_curve(trials.assign(merit=np.nan), parameters)
