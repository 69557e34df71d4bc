"""A cash ledger that follows the trading rules literally, one bar at a time."""

import numpy as np
import pandas as pd


def slow_ledger(
    prices,
    signal,
    *,
    hold=None,
    stop=None,
    target=None,
    trail=None,
    cost_bps=5.0,
    shares=None,
    capital=100_000.0,
    cash_rate=0.0,
    holding_rate=0.0,
    borrow_rate=0.0,
):
    """Each bar's return, and each trade as (entry bar, exit bar, entry, exit price, reason)."""
    signal = np.nan_to_num(np.asarray(signal, float))
    times, c = prices.index, cost_bps / 1e4
    per_year = (len(times) - 1) / ((times[-1] - times[0]) / pd.Timedelta(days=365.25))
    cash, quantity, size = capital, 0.0, 0.0
    returns, trades, equity = np.zeros(len(prices)), [], capital
    entry_bar = entry_price = best = None
    wiped_out = False
    waiting = False  # stopped out, and the signal has not changed since

    def trade_to(wanted, price):
        nonlocal cash, quantity, size, wiped_out
        worth = cash + quantity * price
        wiped_out = wiped_out or worth <= 0
        new = wanted * (shares or worth / (price * (1 + c)))
        cash -= (new - quantity) * price + abs(new - quantity) * price * c
        quantity, size = new, wanted

    def close_trade(bar, price, reason):
        trade_to(0.0, price)
        trades.append((entry_bar, bar, entry_price, price, reason))

    rows = prices[["open", "high", "low", "close"]].to_numpy()
    for bar, (open_, high, low, close) in enumerate(rows):
        value = quantity * rows[bar - 1, 3]
        cash += (equity - max(value, 0)) * ((1 + cash_rate) ** (1 / per_year) - 1)
        cash -= abs(value) * (holding_rate + (borrow_rate if value < 0 else 0)) / per_year
        wanted = signal[bar - 1] if bar else 0.0
        waiting = waiting and wanted == signal[bar - 2]
        was_flat = size == 0

        if hold and size:
            if isinstance(hold, str):
                due = times[bar] >= times[entry_bar] + pd.Timedelta(hold.replace("d", "D"))
            else:
                due = bar == entry_bar + hold
            if due:
                close_trade(bar, open_, "hold")
        elif size and wanted * size <= 0:
            close_trade(bar, open_, "signal")
        if wanted and wanted != size and (was_flat if hold else not waiting):
            if not size:
                entry_bar, entry_price, best = bar, open_, open_
            trade_to(wanted, open_)

        if size:
            side = np.sign(size)
            losses = [(entry_price * (1 - side * stop), "stop")] if stop else []
            losses += [(best * (1 - side * trail), "trail")] if trail else []
            floor, why = max(losses, key=lambda each: side * each[0], default=(None, None))
            goal = entry_price * (1 + side * target) if target else None
            worst, finest = (low, high) if side > 0 else (high, low)
            if floor is not None and side * open_ <= side * floor:
                close_trade(bar, open_, why)
            elif goal is not None and side * open_ >= side * goal:
                close_trade(bar, open_, "target")
            elif floor is not None and side * worst <= side * floor:
                close_trade(bar, floor, why)
            elif goal is not None and side * finest >= side * goal:
                close_trade(bar, goal, "target")
            best = side * max(side * best, side * finest)
            waiting = size == 0

        worth = cash + quantity * close
        if worth <= 0 or wiped_out:
            returns[bar] = -1.0
            return returns, None
        returns[bar], equity = worth / equity - 1, worth
    if size:
        trades.append((entry_bar, len(prices) - 1, entry_price, rows[-1, 3], "open"))
    return returns, trades
