"""Audit a backtesting.py optimisation. Needs `pip install backtesting`."""

import pandas as pd
from backtesting import Backtest, Strategy
from backtesting.lib import crossover

import qoverfit as qo


def mean(values, window):
    return pd.Series(values).rolling(window).mean()


class Crossover(Strategy):
    fast, slow = 10, 50

    def init(self):
        self.quick = self.I(mean, self.data.Close, self.fast)
        self.steady = self.I(mean, self.data.Close, self.slow)

    def next(self):
        if crossover(self.quick, self.steady):
            self.buy()
        elif crossover(self.steady, self.quick):
            self.position.close()


if __name__ == "__main__":  # `optimize` starts other processes
    prices = qo.load_prices("nasdaq")
    backtest = Backtest(
        prices.rename(columns=str.title), Crossover, cash=1e7, commission=5e-4, finalize_trades=True
    )
    _, scores = backtest.optimize(
        fast=[5, 10, 20], slow=[50, 100, 200], maximize="Sharpe Ratio", return_heatmap=True
    )

    # `optimize` keeps only each trial's score, so each is run once more for its equity.
    tried = scores.index.to_frame().to_dict("records")
    curves = [backtest.run(**settings)["_equity_curve"]["Equity"] for settings in tried]
    equity = pd.concat(curves, axis=1, keys=scores.index)

    study = qo.audit(equity, prices=prices)
    print(study)
