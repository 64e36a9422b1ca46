"""How a model's training file was written, to settle what a small scoring file leaves open."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Habits:
    """The settings of `paystreak.read` that a later file is likely to share."""

    separator: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    missing: tuple[str, ...] = ()

    @classmethod
    def of(cls, X: Any) -> Habits:
        """What `paystreak.read` recorded on a frame; nothing for a table from elsewhere."""
        settings = getattr(X, "attrs", {}).get("read_settings", {})
        return cls(
            settings.get("separator"),
            settings.get("decimal"),
            settings.get("day_first"),
            tuple(settings.get("missing", ())),
        )
