"""Find a rule by its bundled name or in a user's file."""

from __future__ import annotations

import hashlib
import pkgutil
import sys
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

from qoverfit import strategies
from qoverfit.engine.rules import Strategy, explain
from qoverfit.errors import InputError, unknown


@cache
def bundled_names() -> tuple[str, ...]:
    return tuple(module.name for module in pkgutil.iter_modules(strategies.__path__))


@cache
def bundled_rule(name: str) -> Strategy:
    rule: Strategy = getattr(import_module(f"qoverfit.strategies.{name}"), name)
    return replace(rule, origin=name)


def load_rule(spec: str) -> Strategy:
    """The strategy in `FILE.py`, or the one called `NAME` in `FILE.py:NAME`."""
    file, colon, name = spec.rpartition(".py:")
    path = Path(f"{file}.py" if colon else spec).expanduser()
    module = _run(path)
    found = {key: value for key, value in vars(module).items() if isinstance(value, Strategy)}
    if not colon:
        own = [key for key, rule in found.items() if rule.function.__module__ == module.__name__]
        choices = own or list(found)
        if not choices:
            raise InputError(f"{path} holds no rule. Put @qo.strategy(...) above its function.")
        if len(choices) > 1:
            raise InputError(
                f"{path} holds {len(choices)} rules: {', '.join(choices)}. "
                f"Name one, as in {path}:{choices[0]}."
            )
        name = choices[0]
    if name not in found:
        raise unknown(f"rule in {path}:", name, found)
    return replace(found[name], origin=f"{path}:{name}")


def _run(path: Path) -> ModuleType:
    """Run a file as a module, with its folder importable as it is for a script."""
    try:
        text = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the rule file {path}: {error.strerror}.") from None
    filename = str(path.resolve())
    module = ModuleType(f"qoverfit_rule_{hashlib.sha256(filename.encode()).hexdigest()[:12]}")
    module.__file__ = filename
    sys.modules[module.__name__] = module  # a cached @njit function is found again by this name
    folder = str(path.resolve().parent)
    sys.path.insert(0, folder)
    try:
        # Not imported: the bytecode cache can miss an edit made within the same second.
        exec(compile(text, filename, "exec"), vars(module))
    except Exception as error:
        raise InputError(f"Loading {path} raised {explain(error, filename)}") from error
    finally:
        sys.path.remove(folder)
    return module
