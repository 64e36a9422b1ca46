"""A score that is a sum of table look-ups, each by one column or by two."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paystreak.core._schema import Array, Schema, Table
from paystreak.preprocess._axis import Axis


@dataclass(frozen=True)
class Term:
    """A table of log-odds, and the positions of the axes that index it."""

    axes: tuple[int, ...]
    values: Array


@dataclass(frozen=True)
class Lookups:
    """Log-odds as `intercept` plus the terms. Each term averages zero over the training rows."""

    intercept: float
    axes: tuple[Axis, ...] = ()
    terms: tuple[Term, ...] = ()

    def columns(self) -> set[int]:
        return {axis.column for axis in self.axes}

    def log_odds(self, table: Table) -> Array:
        indices = [axis.indices(table) for axis in self.axes]
        total = np.full(table.n_rows, self.intercept)
        for term in self.terms:
            total += term.values[tuple(indices[a] for a in term.axes)]
        return total

    def explain(self, table: Table) -> tuple[float, Array]:
        """The base, and each column's share (columns, rows). A pair shares its term equally."""
        indices = [axis.indices(table) for axis in self.axes]
        shares = np.zeros((len(table.values), table.n_rows))
        for term in self.terms:
            share = term.values[tuple(indices[a] for a in term.axes)] / len(term.axes)
            for a in term.axes:
                shares[self.axes[a].column] += share
        return self.intercept, shares

    def scaled(self, factor: float, shift: float = 0.0) -> Lookups:
        if factor == 0:
            return Lookups(shift)
        terms = tuple(Term(term.axes, term.values * factor) for term in self.terms)
        return Lookups(self.intercept * factor + shift, self.axes, terms)

    @classmethod
    def total(cls, parts: Sequence[Lookups]) -> Lookups:
        """The sum of several scores. Terms over the very same axes become one."""
        axes = {id(axis): axis for part in parts for axis in part.axes}
        place = {key: position for position, key in enumerate(axes)}
        tables: dict[tuple[int, ...], Array] = {}
        for part in parts:
            for term in part.terms:
                key = tuple(place[id(part.axes[a])] for a in term.axes)
                tables[key] = tables.get(key, 0) + term.values
        terms = tuple(Term(*item) for item in tables.items())
        return cls(sum(part.intercept for part in parts), tuple(axes.values()), terms)

    def fits(self, schema: Schema) -> bool:
        return all(axis.fits(schema) for axis in self.axes) and all(
            all(0 <= a < len(self.axes) for a in term.axes)
            and term.values.shape == tuple(self.axes[a].size(schema) for a in term.axes)
            for term in self.terms
        )
