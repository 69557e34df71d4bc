"""The bundled rules, which live in the project's top-level `strategies/` folder."""

from qoverfit._paths import bundled

__path__ = [str(bundled("strategies"))]
