"""The public names. `__init__.py` reads this file, and imports each when it is first used."""

from . import ml as ml
from . import stats as stats
from .engine.bars import Bars as Bars
from .engine.rules import Strategy as Strategy
from .engine.rules import by_bar_size as by_bar_size
from .engine.rules import strategy as strategy
from .engine.rules import windows as windows
from .engine.search import Sweep as Sweep
from .engine.signals import between as between
from .engine.single import Backtest as Backtest
from .errors import InputError as InputError
from .learning.models import model as model
from .ledger import Ledger as Ledger
from .market.prices import load_prices as load_prices
from .performance import metrics as metrics
from .study.analysis import analyze as analyze
from .study.auditing import audit as audit
from .study.comparison import compare as compare
from .study.complexity import complexity as complexity
from .study.holdout import Holdout as Holdout
from .study.runs import backtest as backtest
from .study.runs import sweep as sweep
from .study.study import Study as Study
from .validation.cscv import pbo as pbo
from .validation.snooping import spa as spa

__version__: str
