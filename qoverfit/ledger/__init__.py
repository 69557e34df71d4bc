"""The research ledger: one SQLite file of runs, seals and looks. Nothing in it is executed."""

from qoverfit.ledger.store import Ledger

__all__ = ["Ledger"]
