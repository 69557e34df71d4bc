"""How often an audit is fooled, and how often it finds an edge.

`python -m benchmarks.audit_calibration [MARKETS_A_CASE] [FIRST_SEED] [CASE...]`

Each search is run on a simulated market, and only its returns or its winner's trades go to
`qo.audit`, with default settings. Null markets are traded free of cost, which is the harder test.
Markets with an edge pay 5 bp a fill, and half as many are run.
"""

import sys
from collections import defaultdict

import numpy as np
import pandas as pd

import qoverfit as qo
from qoverfit.market.simulated import DIP, MARKETS, SMA

BARS = 2760
STOPS = {"drop": [0.01, 0.02], "lookback": [1, 3], "hold": [5, 13]}
STOPS |= {"stop": [0.01, 0.02, 0.04], "target": [0.02, 0.04]}
RULES = {
    "dip": ("dip", DIP | {"hold": [1, 3, 8]}),
    "crossover": ("sma_cross", SMA | {"slow": SMA["slow"][1::2]}),
    "stops": ("dip", STOPS),
}
NULLS = ["null_garch", "null_drift", "null_skewed", "null_gappy"]
#: The markets on which lists of trades are audited too.
LISTED = ["null_skewed", "dip_medium", "trend_medium"]
CASES = [
    *((market, rule) for market in NULLS for rule in ("dip", "crossover")),
    ("null_drift", "random"),
    ("null_drift", "hold"),
    ("null_drift", "optimiser"),
    ("null_skewed", "stops"),
    *((f"dip_{size}", "dip") for size in ("weak", "medium", "strong")),
    *((f"trend_{size}", "crossover") for size in ("weak", "medium", "strong")),
]


def search(prices: pd.DataFrame, rule: str, cost: float, seed: int):
    """Every trial's returns, and the winner's trades if the rule has any."""
    moves = prices["close"].pct_change().iloc[1:]
    if rule == "hold":
        return moves.to_frame("held"), None
    if rule == "random":  # unrelated trials: what `trials=N` must withstand
        flips = np.random.default_rng([seed, 1]).random((len(moves), 200)) < 0.1
        return pd.DataFrame(flips.cumsum(axis=0) % 2, moves.index).mul(moves, axis=0), None
    if rule == "optimiser":
        return optimised(prices["close"].to_numpy(), seed).set_axis(moves.index[200:]), None
    name, grid = RULES[rule]
    sweep = qo.sweep(prices, name, grid, workers=1, cost_bps=cost)
    returns = pd.DataFrame(np.transpose([sweep.returns(n) for n in range(len(sweep))]), sweep.index)
    best = sweep.settings(sweep.table["sharpe"].idxmax())
    return returns, qo.backtest(prices, name, best, cost_bps=cost).trades


def optimised(close: np.ndarray, seed: int) -> pd.DataFrame:
    """15 random tries of a threshold rule, then 85 that each vary one of the best three so far."""
    random, moves = np.random.default_rng([seed, 1]), close[201:] / close[200:-1] - 1
    points, trials, scores = [], [], []
    for number in range(100):
        point = random.random(3)
        if number >= 15:
            point = np.clip(
                points[random.choice(np.argsort(scores)[-3:])] + (point - 0.5) / 5, 0, 1
            )
        lookback, side = round(200 ** point[0]), np.sign(point[2] - 0.5)
        change = np.log(close[200:-1] / close[200 - lookback : -1 - lookback]) / lookback**0.5
        returns = moves * (side * change > 0.025 * (point[1] - 0.5))
        points.append(point), trials.append(returns)
        scores.append(returns.mean() / (returns.std() or np.inf))
    return pd.DataFrame(np.transpose(trials))


def audits(prices: pd.DataFrame, returns: pd.DataFrame, trades: pd.DataFrame | None):
    ranked, tried = (returns.mean() / returns.std()).nlargest(10).index, returns.shape[1]
    yield "prices", qo.audit(returns, prices=prices)
    yield "no prices", qo.audit(returns)
    yield "winner, prices", qo.audit(returns[ranked[:1]], prices=prices, trials=tried)
    yield "winner", qo.audit(returns[ranked[:1]], trials=tried)
    if tried >= 200:
        yield "top 10, prices", qo.audit(returns[ranked], prices=prices, trials=tried)
    if trades is not None:
        yield "trades, prices", qo.audit(trades, prices=prices, trials=tried)
        yield "trades", qo.audit(trades, trials=tried)


def main(count: int = 120, first_seed: int = 7_000_000, *only: str) -> None:
    print("% of markets with p ≤ 0.05 / labelled edge")
    for number, (market, rule) in enumerate(CASES):
        if only and not any(word in f"{market} {rule}" for word in only):
            continue
        outcomes = defaultdict(list)
        first = first_seed + number * 10_000
        for seed in range(first, first + (count if market in NULLS else count // 2)):
            prices = MARKETS[market](seed, BARS)
            returns, trades = search(prices, rule, 0 if market in NULLS else 5, seed)
            for name, study in audits(prices, returns, trades if market in LISTED else None):
                verdict = study.verdict
                outcomes[name].append((verdict.p_value <= 0.05, verdict.label == "edge"))
        rates = {name: 100 * np.mean(each, axis=0) for name, each in outcomes.items()}
        cells = (f"{name} {passed:.1f} / {edge:.1f}" for name, (passed, edge) in rates.items())
        print(f"{market:<13}{rule:<10}", *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:3]), *sys.argv[3:])
