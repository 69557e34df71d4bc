"""How often the bundled models are called an edge: `python -m benchmarks.model_calibration`.

The seeds are used nowhere else, and no setting of a model was chosen on them.
"""

import numpy as np
from scipy.stats import binomtest

import qoverfit as qo
from qoverfit.market.simulated import MARKETS

FIRST_SEED = 7_000_000
NULLS = [name for name in MARKETS if name.startswith("null")]
#: The model, its kinds of market, the bars in one, and how many there are of each kind.
TRIALS = [
    ("ridge", ["trend_strong"], 5_000, 100),
    ("ridge", NULLS, 2_500, 100),
    ("forest", NULLS, 2_500, 50),
]


def markets(row, kind, bars, count):
    first = FIRST_SEED + 100_000 * row + 1_000 * list(MARKETS).index(kind)
    return (MARKETS[kind](seed, bars) for seed in range(first, first + count))


def show(model, kind, verdicts):
    edges, count = sum(each.label == "edge" for each in verdicts), len(verdicts)
    low, high = binomtest(edges, count).proportion_ci()
    rejected = np.mean([each.p_value <= 0.05 for each in verdicts])
    print(
        f"{model:<7} {kind:<13} edge in {edges:>3} of {count}: {edges / count:5.1%} "
        f"(95% interval {low:.1%} to {high:.1%}); p <= 0.05 in {rejected:.1%}",
        flush=True,
    )


def main():
    for row, (model, kinds, bars, count) in enumerate(TRIALS):
        pooled = []
        for kind in kinds:
            verdicts = [qo.analyze(each, model).verdict for each in markets(row, kind, bars, count)]
            show(model, kind, verdicts)
            pooled += verdicts
        if len(kinds) > 1:
            show(model, "all", pooled)


if __name__ == "__main__":
    main()
