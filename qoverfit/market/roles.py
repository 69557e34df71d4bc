"""Which columns are the open, high, low, close and volume: by their names, or by their values."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from qoverfit._arrays import Floats
from qoverfit.market.tables.table import TICKER, plain, words

PRICES = ("open", "high", "low", "close")
#: The adjusted close, which scales the other prices.
ADJUSTED = "adjusted"
ROLES = ("time", "clock", "symbol", *PRICES, ADJUSTED, "volume")
#: For each role, the column that plays it.
Roles = dict[str, str]


def _vocabulary(text: str) -> list[str]:
    return plain(text).split()


# A name takes the role of its earliest word here, and of two columns the earlier word wins.
_NAMES = [
    ("open", "open opening ouverture ouv erster eröffnung eröffn eroeffnung apertura abertura"
     " otwarcie открытие откр 开盘 开盘价 開盤價 始値 시가 opn first o"),
    ("high", "high hi max maximum haut hoch höchst máximo máxima massimo hoog najwyzszy макс 最高"
     " 最高价 最高價 高値 고가 hgh highest h"),
    ("low", "low lo min minimum bas tief tiefst mínimo mínima minimo laag najnizszy мин 最低"
     " 最低价 最低價 安値 저가 lw lowest l"),
    ("volume", "volume vol stuecke stücke stück volumen volumi volumefrom wolumen объём 成交量"
     " 出来高 거래량 shares quantity qty v"),
    ("close", "close closing clôture schluss schlusskurs cierre fechamento chiusura slot zamkniecie"
     " закрытие 收盘 收盘价 收盤價 終値 종가 cls c last latest dernier letzter zuletzt último"
     " ltp settle settlement price prc kurs cours prix precio preço prezzo preis цена nav mid"
     " bid ask rate value"),
]  # fmt: skip
_RANKED = [(word, role) for role, text in _NAMES for word in _vocabulary(text)]
_MEANINGS = {word: (rank, role) for rank, (word, role) in enumerate(_RANKED)}
_SIDES = ("mid", "bid", "ask")
_ADJUSTING = set(_vocabulary("adj adjusted ajusté ajustado bereinigt 調整後終値"))
_FILLERS = set(
    _vocabulary("px plus de di du jour 24h day daily trade traded index unadj unadjusted raw pric")
)
# With one of these a name is neither a price nor a volume: "Prev Close", "Open Interest".
_VETOES = set(_vocabulary(
    "prev previous prior next change chg % pct return returns ret log time date interest int ma"
    " sma ema avg average 52 52w week size quote taker trades count turnover amount cap dividend"
    " dividends split splits spread signal position weight pnl factor id"
))  # fmt: skip
_GLUED = re.compile(
    r"\b(adj|adjusted|bid|ask|mid|prev|tick)(?=open|high|low|close|vol)"
    r"|\b(open|high|low|close|last)(?=price|adj|unadj|bid|ask)"
)


@dataclass(frozen=True)
class _Meaning:
    """What a name says: "Adj Close SPY" is the adjusted close, qualified by "spy"."""

    role: str
    rank: int
    qualifier: str


def named_roles(labels: Mapping[str, str], chosen: Roles) -> dict[str, Roles]:
    """The columns of each asset that has a close, given each column's label.

    The key is what tells the assets apart, or "" for the only one. `chosen` roles are settled.
    """
    meanings = _meanings(labels)
    groups: dict[str, Roles] = {}
    for column, meaning in sorted(meanings.items(), key=lambda pair: pair[1].rank):
        if column not in chosen.values():
            groups.setdefault(meaning.qualifier, {}).setdefault(meaning.role, column)
    # Vendors put the volume in shares or coins before the one in money.
    volumes = [column for column, meaning in meanings.items() if meaning.role == "volume"]
    settled = ({"volume": volumes[0]} if volumes else {}) | chosen
    if "close" in chosen:
        own = meanings.get(chosen["close"])
        group = groups.get("", {}) | groups.get(own.qualifier if own else "", {})
        group.pop(ADJUSTED, None)
        if own and own.role == ADJUSTED and "close" in group:
            return {"": group | settled | {"close": group["close"], ADJUSTED: chosen["close"]}}
        return {"": group | settled}
    priced = {key: group for key, group in groups.items() if {"close", ADJUSTED} & set(group)}
    if not priced:
        return {}
    plainest = [key for key in ("", *_SIDES) if key in priced]
    fullest = max(priced, key=lambda key: ("open" in priced[key], key in plainest[:1]))
    if fullest in plainest or len(priced) == 1 or sum("open" in g for g in priced.values()) == 1:
        return {"": groups.get("", {}) | priced[fullest] | settled}
    return {_symbol(labels, group): group for group in priced.values()}


def role_level(levels: Mapping[str, Sequence[str]]) -> int | None:
    """Of a header's rows, the one that says open, high, low and close."""
    rows = [dict(zip(levels, row, strict=True)) for row in zip(*levels.values(), strict=True)]
    counts = [len(_meanings(row)) if named_roles(row, {}) else 0 for row in rows]
    return counts.index(max(counts)) if any(counts) else None


def are_tickers(names: Sequence[str]) -> bool:
    """Whether columns are named for assets, although LOW, MA and V have other meanings too."""
    spelt = [words(name) for name in names]
    known = {*_VETOES, *_MEANINGS}
    return (
        all(map(TICKER.fullmatch, names))
        and not {"0", "1"}.intersection(names)
        and any(known.isdisjoint(name.split()) for name in spelt)
        and not any(
            re.search(r"close|high|last|price|settle|volume|^(prc|vol|ask)$", name)
            for name in spelt
        )
        and not (len(names) < 12 and set("ohlc") <= set(spelt))
    )


def may_be_price(name: str) -> bool:
    """Whether a name leaves it open that its column is a close."""
    return not any(
        word in _VETOES or (len(word) > 1 and word in _MEANINGS and _MEANINGS[word][1] == "volume")
        for word in words(name).split()
    )


def roles_by_value(columns: Mapping[str, Floats]) -> Roles:
    """The roles that a few rows, oldest first, show; none unless they are bars."""
    for four in combinations(list(columns)[:7], 4):
        block = np.array([columns[name] for name in four])
        sound = (block > 0).all(axis=0) & np.isfinite(block).all(axis=0)
        if sound.sum() < max(2, len(sound) / 2):
            continue
        logs = np.log(block[:, sound])
        highs, lows = (logs == logs.max(axis=0)).mean(1), (logs == logs.min(axis=0)).mean(1)
        high = max((1, 0, 2, 3), key=highs.__getitem__)
        low = max((i for i in (2, 3, 0, 1) if i != high), key=lows.__getitem__)
        first, last = (i for i in range(4) if i not in (high, low))
        # A bar opens nearer to the previous close than it closes to the previous open.
        if _step(logs[first], logs[last]) < 0.7 * _step(logs[last], logs[first]):
            first, last = last, first
        move = _step(logs[last], logs[last])
        spans = np.median(logs[high] - logs[low]) <= 20 * move + 0.002
        if min(highs[high], lows[low]) > 0.9 and spans:
            found = (first, high, low, last)
            roles = {role: four[i] for role, i in zip(PRICES, found, strict=True)}
            later = list(columns)[list(columns).index(four[-1]) + 1 :]
            return roles | _beside({name: columns[name][sound] for name in later}, logs[last])
    return {}


def _beside(columns: Mapping[str, Floats], log_close: Floats) -> Roles:
    """An adjusted close moves in step with the close; the volume is the first that is no price."""
    roles: Roles = {}
    move = np.median(np.abs(np.diff(log_close)))
    for name, values in columns.items():
        ratio = np.log(np.fmax(values, 1e-300).clip(max=1e300)) - log_close
        drift = np.median(np.abs(np.diff(ratio)))
        if drift < 0.05 * move:
            roles.setdefault(ADJUSTED, name)
        elif drift > 2 * move or np.median(np.abs(ratio)) > 0.1:
            roles.setdefault("volume", name)
    return roles


def _step(earlier: Floats, later: Floats) -> float:
    return float(np.abs(later[1:] - earlier[:-1]).mean())


def _meanings(labels: Mapping[str, str]) -> dict[str, _Meaning]:
    spelt = {
        column: _GLUED.sub(r"\1\2 ", words(re.sub(r"^\d\w?\. ", "", label))).split()
        for column, label in labels.items()
    }
    # C, O and V are tickers too: a letter has a role only beside the other letters.
    lettered = set("ohlc") <= {word for name in spelt.values() for word in name}
    found = {column: _meaning(name, lettered) for column, name in spelt.items()}
    return {column: meaning for column, meaning in found.items() if meaning}


def _meaning(name: list[str], lettered: bool) -> _Meaning | None:
    known = [word for word in name if word in _MEANINGS and (lettered or len(word) > 1)]
    if not known or _VETOES.intersection(name):
        return None
    rank, role = min(_MEANINGS[word] for word in known)
    if _ADJUSTING.intersection(name):
        if role != "close":
            rank += len(_RANKED)  # the adjusted close gives the factor for all
        else:
            role = ADJUSTED
    spoken_for = _FILLERS | _ADJUSTING | set(known).difference(_SIDES)
    return _Meaning(role, rank, " ".join(word for word in name if word not in spoken_for))


def _symbol(labels: Mapping[str, str], roles: Roles) -> str:
    """What is left of "Close_BTC-USD" without the role."""
    label = labels[roles.get("close") or roles[ADJUSTED]]
    return re.sub(r"(?i)adj(usted)?|close|price", "", label).strip(" _.-:,'()") or label
