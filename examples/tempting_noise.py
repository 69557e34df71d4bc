"""Search markets with no edge at all: the best Sharpe ratio tempts, and the verdict does not."""

import qoverfit as qo
from qoverfit.market.simulated import MARKETS

print("market  best Sharpe  to expect  p-value  verdict")
for seed in range(10):
    study = qo.analyze(MARKETS["null_drift"](seed, 2520), "dip")
    verdict = study.verdict
    print(
        f"{seed:6}  {study.metrics.sharpe:11.2f}  {verdict.expected_sharpe:9.2f}  "
        f"{verdict.p_value:7.2f}  {verdict.label}"
    )
