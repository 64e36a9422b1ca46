"""A table as a format's reader hands it over: found and named, but not yet typed."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import pyarrow as pa


@dataclass(frozen=True)
class Text:
    """A column of cells whose type is still to be worked out. Empty cells are null.

    `stored` lists the texts that stand for cells which the file held as numbers, so that no
    locale applies to them. `declared` says that the file calls the column text.
    """

    cells: pa.ChunkedArray
    stored: tuple[str, ...] = ()
    declared: bool = False


@dataclass
class Remarks:
    """What reading skipped or guessed. A warning is a note that may change a result."""

    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class RawTable:
    """Columns by name: `Text`, or a Series where the file gave the type."""

    columns: dict[str, Text | pd.Series]
    remarks: Remarks
    attrs: dict[str, Any] = field(default_factory=dict)

    @property
    def n_rows(self) -> int:
        first = next(iter(self.columns.values()), ())
        return len(first.cells if isinstance(first, Text) else first)
