"""Rank customers from a wide, messy table, with an honest quality figure.

The public names are those in ``__all__`` here and in the method packages (``paystreak.bayes`` and
its siblings). They load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from paystreak.core._errors import PaystreakError, PaystreakWarning
    from paystreak.core._model_file import load, save
    from paystreak.io import read, write
    from paystreak.ranking import Campaign, Ranker

__all__ = [
    "Campaign",
    "PaystreakError",
    "PaystreakWarning",
    "Ranker",
    "load",
    "read",
    "save",
    "write",
]

_HOMES = {
    "Campaign": "ranking",
    "PaystreakError": "core._errors",
    "PaystreakWarning": "core._errors",
    "Ranker": "ranking",
    "load": "core._model_file",
    "read": "io",
    "save": "core._model_file",
    "write": "io",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
