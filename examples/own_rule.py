"""Judge a rule of your own, and write its report."""

import qoverfit as qo


@qo.strategy(
    trend=["7d", "14d", "28d"],
    weak=[30, 35, 40],
    trail=[None, 0.05, 0.1],
)
def pullback(bars, trend, weak):
    """Buy a weak RSI while the price is above its average, and sell when it falls below."""
    rising = bars.close > bars.sma(trend)
    return qo.between(rising & (bars.rsi(14) < weak), ~rising)


study = qo.analyze("btc", pullback, cost_bps=10)
print(study)
study.report("reports/pullback.pdf")
