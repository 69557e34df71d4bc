"""The command line that reproduces a study."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from qoverfit.engine.account import Account
from qoverfit.study.judging import Judging

_DEFAULTS = {**asdict(Account()), **asdict(Judging()), "sampler": "sobol", "second_opinion": 0}


def command_line(verb: str, inputs: Any, options: Mapping[str, Any], ledger: Any, run: Any) -> str:
    """Spell out `options` that are not the defaults. Data given in Python gets a stand-in name."""
    listed = list(inputs.values()) if isinstance(inputs, Mapping) else inputs
    files = [
        os.fspath(each) if isinstance(each, str | os.PathLike) else f"DATA_{number}.csv"
        for number, each in enumerate(listed if isinstance(listed, list | tuple) else [listed], 1)
    ]
    recorded = {"ledger": ledger.path.name, "as_of": run} if ledger else {"no_ledger": True}
    return shlex.join(["qoverfit", verb, *files, *_flags({**options, **recorded})])


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        if value is None or value == _DEFAULTS.get(name):
            continue
        flag = "--column" if name == "columns" else f"--{name.replace('_', '-')}"
        if isinstance(value, Mapping):
            for key, values in value.items():
                yield from (flag, f"{key}={_spell(values)}")
        else:
            yield from (flag,) if value is True else (flag, _spell(value))


def _spell(value: Any) -> str:
    if not isinstance(value, list):
        return "CONDITION" if callable(value) else str(value)
    if len(value) > 4 and all(type(each) in (int, float) for each in value):
        step = round(value[1] - value[0], 12)
        if step > 0 and all(
            round(value[0] + at * step, 12) == each for at, each in enumerate(value)
        ):
            return f"{value[0]}:{value[-1]}:{step}"
    return ",".join(map(str, value))
