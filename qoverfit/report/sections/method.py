"""Where the figures come from: the data, what looks wrong in it, the settings and the command."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from qoverfit import __version__
from qoverfit.report import naming, spell
from qoverfit.report.model import Block, Bullets, Facts, Section, Table, Text
from qoverfit.study.imported import Imported

if TYPE_CHECKING:
    from qoverfit.market.market import Market
    from qoverfit.study.study import Study

_MOST_FINDINGS = 12
_MOST_MARKETS = 40
_MOST_VALUES = 12
_LONGEST_COMMAND = 6000
_TERMS = [
    ("Trial", "One set of parameters, traded over the whole history."),
    ("Winner, pick", "The best trial on the whole history; the best on a part, tested on another."),
    ("In, out of sample", "The bars that a choice was made on, and those that it had not seen."),
    ("Sharpe", "Return above cash for each unit of volatility, annual and after costs."),
    ("Drift", "What came from being in a moving market, and not from timing it."),
    ("Hedged out", "With the average position sold back, which removes its drift and its risk."),
]
_RATES = {"cash_rate": "on cash", "holding_rate": "to hold a position", "borrow_rate": "to borrow"}


def findings(study: Study) -> Section | None:
    if not study.findings:
        return None
    gravest = sorted(study.findings, key=lambda pair: not pair[1].tradable)
    faults = sum(finding.tradable for _, finding in gravest)
    several = len(study.markets) > 1
    rows = [
        [
            *[spell.shorten(symbol, 30)] * several,
            spell.capital(finding.kind.replace("_", " ")),
            finding.message,
        ]
        for symbol, finding in gravest[:_MOST_FINDINGS]
    ]
    caption = "These are notes; they do not change the verdict."
    if faults:
        caption = (
            "A rule can trade on a split or a bad tick, so an edge that needs one is withheld."
        )
    if rest := len(gravest) - len(rows):
        caption += f" The JSON output holds {rest:,} more."
    oddities = spell.count(len(gravest), "oddity", "oddities")
    finding = f"The prices have {oddities}, but no likely split or bad tick"
    if faults:
        finding = f"The prices hold {naming.faults(faults)}, which a rule could trade on"
    table = Table([*["Symbol"] * several, "Kind", "What was found"], rows, caption=caption)
    return Section("The data", finding, [table])


def method(study: Study) -> Section:
    judging, plan, index = study.judging, study.plan, study.source.index
    per_year = spell.count(study.chunks.bars_per_year)
    facts = [_market(market) for market in study.markets[:_MOST_MARKETS]]
    if rest := len(study.markets) - len(facts):
        facts.append(("More markets", f"{rest:,}, which the JSON output lists."))
    if isinstance(study.source, Imported):
        facts.append(("Results", f"{study.name}; fingerprint {study.source.fingerprint}."))
    if study.search and not study.findings:
        facts.append(("Data checks", "No split, bad tick, long gap or stale run was found."))
    facts.append(
        ("Scored", f"{naming.bars(index)} from {naming.bar(study, 0)}, {per_year} to a year.")
    )
    if trading := study.options.get("trading"):
        facts.append(("Trading", _trading(trading)))
    grid = study.options.get("grid") or {}
    facts += [
        (f"Grid: {spell.shorten(name, 40)}", _values(values)) for name, values in grid.items()
    ]
    search = study.options.get("search", {})
    if search.get("where"):
        facts.append(("Constraint", search["where"]))
    if search.get("sample"):
        facts.append(
            ("Sample", f"Up to {search['sample']:,} points, by {search['sampler']} draws.")
        )
    enough = f", among trials with {spell.count(judging.min_trades, 'trade')} or more"
    facts += [
        (
            "Choice",
            f"By {naming.OBJECTIVES[judging.objective]}{enough * bool(judging.min_trades)}.",
        ),
        (
            "Tests",
            f"Split at {naming.bar(study, plan.split)}; {judging.folds} folds, with a purge of "
            f"{spell.count(plan.purge, 'bar')} and an embargo of {spell.count(plan.embargo)}; "
            f"{len(plan.edges) - 1} blocks.",
        ),
        ("Software", f"qoverfit {__version__}, seed {judging.seed}."),
    ]
    blocks: list[Block] = [Facts(facts)]
    if study.notes:
        blocks.append(Bullets("Notes", study.notes[:_MOST_MARKETS]))
    if study.command:
        long = len(study.command) > _LONGEST_COMMAND
        command = (
            "# Too long to show; the JSON output holds the command." if long else study.command
        )
        blocks.append(Text(command, "code"))
    blocks.append(Facts(_TERMS, "Terms"))
    return Section("Method", "How this report was made, and how to make it again", blocks)


def _market(market: Market) -> tuple[str, str]:
    index = market.frame.index
    span = f"{naming.bars(index)}, {naming.span(index)}"
    text = " ".join([f"{span}; fingerprint {market.fingerprint}.", *market.notes])
    return f"Prices: {spell.shorten(market.name, 40)}", text


def _trading(account: dict[str, Any]) -> str:
    cost = f"{account['cost_bps']:g} bp"
    if account["slippage_bps"]:
        cost += f" and {account['slippage_bps']:g} bp of slippage"
    size = "a share of equity set by the signal"
    if account["shares"]:
        size = f"{account['shares']:g} units, from a capital of {spell.count(account['capital'])}"
    rates = [f"{100 * account[name]:g}% {use}" for name, use in _RATES.items() if account[name]]
    annual = f" Annual rates: {spell.listing(rates)}." if rates else " Cash earns nothing."
    return (
        f"A signal is filled on the next bar and pays {cost} a fill. Each trade is {size}.{annual}"
    )


def _values(values: Sequence[object]) -> str:
    def spelt(some: Sequence[object]) -> str:
        return ", ".join(spell.shorten(spell.setting(value), 60) for value in some)

    if len(values) <= _MOST_VALUES:
        return spelt(values)
    return f"{spelt(values[:3])}, …, {spelt(values[-1:])} ({len(values):,} values)"
