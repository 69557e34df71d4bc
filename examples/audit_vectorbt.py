"""Audit a vectorbt sweep of moving-average crossovers. Needs `pip install vectorbt`."""

import vectorbt as vbt

import qoverfit as qo

prices = qo.load_prices("nasdaq")
close = prices["close"]

windows = list(range(10, 201, 20))
fast, slow = vbt.MA.run_combs(close, windows, short_names=["fast", "slow"])
portfolio = vbt.Portfolio.from_signals(
    close, fast.ma_crossed_above(slow), fast.ma_crossed_below(slow), fees=0.0005
)

# The levels of vectorbt's columns become the trials' parameters.
study = qo.audit(portfolio.returns(), prices=prices)
print(study)
