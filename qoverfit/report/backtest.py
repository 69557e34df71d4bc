"""One backtest for the terminal."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from qoverfit.report import naming, spell
from qoverfit.report.console import render
from qoverfit.report.model import Block, Bullets, Columns, Table, Text
from qoverfit.report.sections import winner

if TYPE_CHECKING:
    from qoverfit.engine.single import Backtest

_LISTED = 12
_FIGURES: Columns = {
    **winner.FIGURES,
    "max_drawdown_bars": ("Longest drawdown (bars)", spell.count),
    "trades": ("Trades", spell.count),
    "exposure": ("Exposure", spell.percent),
    "turnover": ("Turnover a year", spell.significant),
    "win_rate": ("Win rate", spell.percent),
    "profit_factor": ("Profit factor", spell.number),
    "average_trade": ("Average trade", partial(spell.percent, digits=2)),
}
_TRADES: Columns = {
    "symbol": ("Symbol", str),
    "entry_time": ("Entry", spell.moment),
    "exit_time": ("Exit", spell.moment),
    "side": ("Side", str),
    "entry_price": ("In at", partial(spell.significant, digits=6)),
    "exit_price": ("Out at", partial(spell.significant, digits=6)),
    "return": ("Return", partial(spell.percent, digits=2, signed=True)),
    "pnl": ("Profit", partial(spell.number, digits=0, signed=True)),
    "exit_reason": ("Why", str),
}


def terminal(run: Backtest) -> str:
    index, trades, held = run.returns.index, run.trades, run.buy_and_hold
    rows = [
        [
            label,
            say(getattr(run.metrics, name)),
            say(getattr(held, name)) if hasattr(held, name) else "",
        ]
        for name, (label, say) in _FIGURES.items()
    ]
    where = naming.symbols([each.symbol for each in run.standing])
    span = f"{naming.bars(index)} · {naming.span(index)} · {naming.cost(vars(run.account))}"
    blocks: list[Block] = [
        Text(f"{run.name} on {where}: {spell.settings(run.parameters) or 'no parameters'}\n{span}"),
        Table(["", "The rule", "Buy and hold"], rows),
    ]
    if len(trades):
        columns = {name: column for name, column in _TRADES.items() if name in trades}
        some = f"The last {_LISTED} of {len(trades):,} trades (--trades-csv writes all)"
        title = some if len(trades) > _LISTED else "Trades"
        blocks.append(
            Table.of(
                trades.tail(_LISTED),
                columns,
                title=title,
                figures=[list(columns).index("entry_time")],
            )
        )
    several = len(run.standing) > 1
    stands = [f"{each.symbol}: " * several + naming.position(each) for each in run.standing]
    undefined = [
        f"{_FIGURES[name][0]} is undefined: {why}." for name, why in run.metrics.undefined.items()
    ]
    if not len(trades):
        undefined = ["It never traded, so its ratios are undefined. Loosen the rule's thresholds."]
    blocks.append(Bullets("Notes", [*stands, *undefined, *run.notes]))
    blocks.append(Text("One backtest cannot tell skill from luck: `qoverfit analyze` can."))
    return render(blocks)
