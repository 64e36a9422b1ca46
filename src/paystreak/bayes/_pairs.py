"""AODE's counts of pairs of levels, and the probabilities made from them.

Counts add and subtract, which is what makes updates, folds and partitions cheap. The layout of the
arrays is described in `_pair_kernels`.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paystreak.bayes import _pair_kernels as kernels
from paystreak.core._errors import PaystreakError
from paystreak.core._schema import Array, Table
from paystreak.core._state import require
from paystreak.core._target import Target
from paystreak.core._threads import chunks, thread_map

MAX_CELLS = 2**28
_ROWS_PER_CHUNK = 8192
_MOST_PARTIAL_TABLES = 8


@dataclass(frozen=True)
class Layout:
    """Where each pair of levels lies in a table, given each column's number of levels."""

    arities: Array

    @cached_property
    def starts(self) -> Array:
        """The first slot of each column, and then the number of slots."""
        return np.concatenate([[0], np.cumsum(self.arities + 1)]).astype(np.int64)

    @cached_property
    def column_of_slot(self) -> Array:
        return np.repeat(np.arange(len(self.arities)), self.arities + 1)

    @cached_property
    def lines(self) -> Array:
        """The first cell of each slot's line, and then the number of cells."""
        lengths = self.starts[-1] - self.arities[self.column_of_slot]
        return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)

    @cached_property
    def own_cells(self) -> Array:
        """The cell in which each slot stands alone."""
        return self.lines[:-1] + self.starts[self.column_of_slot]

    @cached_property
    def is_level(self) -> Array:
        """Whether each slot is a level, and not the missing one."""
        return np.arange(self.starts[-1]) != self.starts[self.column_of_slot]

    def known_totals(self, by_slot: Array) -> Array:
        """Replace each slot's figure (classes, slots) by the sum over its column's levels."""
        if len(self.arities) == 0:
            return by_slot
        sums = np.add.reduceat(by_slot * self.is_level, self.starts[:-1], axis=1)
        return sums[:, self.column_of_slot]


@dataclass(frozen=True)
class PairCounts:
    """The weight of each class, and of each pair of levels in each class."""

    layout: Layout
    totals: Array
    cells: Array

    def __post_init__(self) -> None:
        shape = (len(self.totals), self.layout.lines[-1])
        sound = self.cells.shape == shape and self.cells.dtype == np.float64
        require(sound and self.totals.ndim == 1, "AODE's counts do not fit its columns")

    @classmethod
    def of_codes(cls, layout: Layout, codes: Array, target: Target) -> PairCounts:
        """Count a code matrix (rows, columns) on this thread."""
        cells = np.zeros((target.n_classes, layout.lines[-1]))
        kernels.add_rows(codes, target.codes, target.weights, layout.starts, layout.lines, cells)
        return cls(layout, target.totals(), cells)

    @classmethod
    def of(cls, table: Table, target: Target) -> PairCounts:
        """Count an all-nominal table, in threads if its counts are small enough to copy."""
        layout = checked_layout(table, target.n_classes)
        n_parts = min(_MOST_PARTIAL_TABLES, max(1, table.n_rows // max(layout.lines[-1], 4096)))

        def count(part: slice) -> Array:
            rows, labels = table.take(part), target.take(part)
            cells = np.zeros((target.n_classes, layout.lines[-1]))
            for chunk in chunks(rows.n_rows, _ROWS_PER_CHUNK):
                codes, batch = rows.take(chunk).codes(), labels.take(chunk)
                kernels.add_rows(
                    codes, batch.codes, batch.weights, layout.starts, layout.lines, cells
                )
            return cells

        first, *rest = thread_map(count, chunks(table.n_rows, -(-table.n_rows // n_parts)))
        return cls(layout, target.totals(), sum(rest, first))

    def __add__(self, other: PairCounts) -> PairCounts:
        return PairCounts(self.layout, self.totals + other.totals, self.cells + other.cells)

    def __sub__(self, other: PairCounts) -> PairCounts:
        return PairCounts(self.layout, self.totals - other.totals, self.cells - other.cells)

    def widened(self, layout: Layout) -> PairCounts:
        """The same counts in a layout that has more levels at the ends of its columns."""
        old = self.layout
        if np.array_equal(old.arities, layout.arities):
            return self
        cells = np.zeros((len(self.totals), layout.lines[-1]))
        new_slots = np.arange(old.starts[-1]) + (layout.starts - old.starts)[old.column_of_slot]
        for slot, i in enumerate(old.column_of_slot):
            later = new_slots[old.starts[i + 1] :] - layout.arities[i]
            places = layout.lines[new_slots[slot]] + np.append(layout.starts[i], later)
            cells[:, places] = self.cells[:, old.own_cells[slot] : old.lines[slot + 1]]
        return PairCounts(layout, self.totals, cells)

    def smoothed(self, frequency_limit: float = 1, m_estimate: float | None = None) -> Factors:
        """Probabilities by Laplace's correction, or else by the m-estimate."""
        layout, n_classes = self.layout, len(self.totals)

        def pseudo(outcomes: Array | int) -> Array:
            ones = np.ones(np.shape(outcomes))
            return ones if m_estimate is None else m_estimate / np.maximum(outcomes, ones)

        def estimate(count: Array, total: Array, outcomes: Array | int) -> Array:
            return (count + pseudo(outcomes)) / (total + pseudo(outcomes) * outcomes)

        factors = np.ones_like(self.cells)
        for counts, out in zip(self.cells, factors, strict=True):
            kernels.smooth_children(
                counts, layout.starts, layout.lines, pseudo(layout.arities), out
            )
        singles = self.cells[:, layout.own_cells]
        known = layout.known_totals(singles)
        arities = np.maximum(layout.arities, 1)[layout.column_of_slot]
        factors[:, layout.own_cells] = estimate(singles, known.sum(axis=0), n_classes * arities)
        naive = np.where(layout.is_level, estimate(singles, known, arities), 1.0)
        prior = estimate(self.totals, self.totals.sum(), n_classes)
        # Sums of fractional weights may fall a rounding error short of the limit.
        is_parent = layout.is_level & (singles.sum(axis=0) >= frequency_limit * (1 - 1e-9))
        return Factors(layout, factors, is_parent, np.log(np.column_stack([naive, prior])))


def checked_layout(table: Table, n_classes: int) -> Layout:
    """The layout for an all-nominal table, unless its counts would not fit in memory."""
    layout = Layout(table.schema.arities)
    if layout.lines[-1] * n_classes > MAX_CELLS:
        widest = max(table.schema.columns, key=lambda column: len(column.levels))
        raise PaystreakError(
            "AODE counts every pair of levels in every class: here "
            f"{layout.lines[-1] * n_classes:,} counts, and the limit is {MAX_CELLS:,}. Keep "
            f"fewer columns, or drop those with many levels ({widest.name!r} has "
            f"{len(widest.levels):,})."
        )
    return layout


@dataclass(frozen=True)
class Factors:
    """The probabilities that AODE multiplies."""

    layout: Layout
    cells: Array
    is_parent: Array
    log_naive: Array

    def score_codes(self, codes: Array, subset: Array) -> Array:
        """Log scores (classes, rows) of a code matrix, using only the rising columns `subset`."""
        layout, out = self.layout, np.empty((len(self.cells), len(codes)))
        kernels.log_scores(
            codes,
            subset,
            layout.starts,
            layout.lines,
            self.is_parent,
            self.cells,
            self.log_naive,
            out,
        )
        return out

    def score(self, table: Table) -> Array:
        """Log scores (rows, classes) of an all-nominal table."""
        every = np.arange(len(self.layout.arities))
        pieces = chunks(table.n_rows, _ROWS_PER_CHUNK) or [slice(0, 0)]
        parts = thread_map(lambda rows: self.score_codes(table.take(rows).codes(), every), pieces)
        return np.hstack(parts).T
