"""Audit an Optuna study of a momentum rule. Needs `pip install optuna`."""

import optuna
import pandas as pd

import qoverfit as qo

prices = qo.load_prices("nasdaq")
close = prices["close"]
tried = {}


def objective(trial):
    lookback = trial.suggest_int("lookback", 5, 250)
    threshold = trial.suggest_float("threshold", -0.05, 0.1, step=0.005)
    held = (close.pct_change(lookback) > threshold).astype(float).shift(1)
    returns = (held * close.pct_change() - 0.0005 * held.diff().abs()).iloc[252:]
    tried[lookback, threshold] = returns  # every trial is kept, the poor ones too
    return returns.mean() / returns.std()


optuna.logging.set_verbosity(optuna.logging.WARNING)
search = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
search.optimize(objective, n_trials=60)

# In the order tried, which lets the audit see that the sampler was steering towards luck.
returns = pd.concat(tried, axis=1, names=["lookback", "threshold"])
study = qo.audit(returns, prices=prices)
print(study)
