"""The winner's own record: its figures beside buying and holding, and a basket's symbols."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qoverfit.report import naming, spell
from qoverfit.report.checks import need
from qoverfit.report.model import Block, Columns, Facts, KeyFigure, KeyFigures, Section, Table, Text

if TYPE_CHECKING:
    from qoverfit.engine.single import Standing
    from qoverfit.study.study import Study

_MOST_SYMBOLS = 40
FIGURES: Columns = {
    "total_return": ("Total return", spell.percent),
    "cagr": ("Return a year", spell.percent),
    "volatility": ("Volatility", spell.percent),
    "sharpe": ("Sharpe", spell.number),
    "sortino": ("Sortino", spell.number),
    "calmar": ("Calmar", spell.number),
    "max_drawdown": ("Deepest drawdown", spell.percent),
}


def performance(study: Study) -> Section:
    own, held = need(study, "metrics"), study.buy_and_hold
    finding = f"With hindsight the winner {naming.outcome(own)}"
    if held is not None:
        finding += f"; the market {naming.outcome(held)}"
    accounts = [("Winner", own), *([("Buy and hold", held)] if held else [])]
    rows = [
        [
            name,
            *(form(getattr(metrics, figure)) for figure, (_, form) in FIGURES.items()),
            spell.years(metrics.max_drawdown_bars / metrics.bars_per_year),
        ]
        for name, metrics in accounts
    ]
    labels = {name: name.replace("_", " ") for name in own.undefined}
    labels |= {name: f"{heading} ratio" for name, (heading, _) in FIGURES.items()}
    remarks = [f"No {labels[name]}: {why}." for name, why in own.undefined.items()]
    if (years := own.bars / own.bars_per_year) < 0.9:
        remarks.append(f"Annual figures are scaled up from {spell.years(years)}.")
    caption = " ".join(["After costs, over the same bars.", *remarks])
    headings = ["", *(heading for heading, _ in FIGURES.values()), "Longest drawdown"]
    blocks: list[Block] = [Table(headings, rows, caption=caption, marked=[0])]
    if study.standing is not None:
        blocks += [_trading(study), _standing(study.standing)]
    return Section("The winner", finding, blocks)


def _trading(study: Study) -> KeyFigures:
    metrics = need(study, "metrics")
    factor = spell.defined(metrics.profit_factor)
    return KeyFigures(
        [
            KeyFigure(
                "Trades",
                spell.count(metrics.trades),
                f"turnover {spell.significant(metrics.turnover, 2)}× a year",
            ),
            KeyFigure("Exposure", spell.percent(metrics.exposure), "of equity, on average"),
            KeyFigure("Win rate", spell.percent(metrics.win_rate), "of trades"),
            KeyFigure(
                "Profit factor",
                spell.number(metrics.profit_factor),
                "gains over losses" if factor else "no trade lost",
            ),
            KeyFigure(
                "Average trade", spell.percent(metrics.average_trade, signed=True), "after costs"
            ),
        ]
    )


def _standing(standings: list[Standing]) -> Facts:
    shown = standings[:_MOST_SYMBOLS]
    items = [(spell.shorten(each.symbol, 40), naming.position(each)) for each in shown]
    if rest := len(standings) - len(items):
        items.append((f"{rest} more", "In the JSON output."))
    return Facts(items, "Where it stands on the last bar")


def basket(study: Study) -> Section | None:
    if study.search is None or len(study.markets) < 2:
        return None
    alone, left_out = need(study, "by_symbol"), need(study, "leave_one_out")
    gained, carried = (alone["total_return"] > 0).sum(), (left_out["left_out_sharpe"] > 0).sum()
    symbol: Columns = {"symbol": ("Symbol", lambda name: spell.shorten(name, 40))}
    own: Columns = {
        "start": ("From", spell.date),
        "trades": ("Trades", spell.count),
        **{name: FIGURES[name] for name in ("total_return", "max_drawdown", "sharpe")},
        "buy_and_hold_sharpe": ("Buy and hold Sharpe", spell.number),
    }
    blocks: list[Block] = [
        Table.of(
            alone.reset_index().head(_MOST_SYMBOLS),
            symbol | own,
            title="The winner on each symbol alone",
        ),
        Table.of(
            left_out.reset_index().head(_MOST_SYMBOLS),
            symbol
            | {
                "trial": (
                    "Chosen on the others",
                    lambda trial: spell.shorten(naming.trial(study, trial), 120),
                ),
                "others_sharpe": ("Sharpe on the others", spell.number),
                "left_out_sharpe": ("Sharpe on this one", spell.number),
            },
            title="Leaving one symbol out",
            caption="A choice that carries over to a symbol that it never saw is less likely to be "
            "luck, unless the symbols move together. A dash means that it never traded there.",
        ),
    ]
    if len(alone) > _MOST_SYMBOLS:
        more = f"The first {_MOST_SYMBOLS} are shown; the JSON output holds them all."
        blocks.append(Text(more, "note"))
    finding = (
        f"The winner made money on {spell.share(gained, len(alone))} symbols; a pick made on the "
        f"other symbols had a positive Sharpe on {spell.share(carried, len(alone))}"
    )
    return Section("The basket", finding, blocks)
