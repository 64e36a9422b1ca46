"""Supervised discretisation as a transformer."""

from typing import Any, Self, get_args

from paystreak.core._errors import check_choice
from paystreak.core._filter import Filter
from paystreak.core._schema import Array, Table
from paystreak.preprocess._bins import Bins
from paystreak.preprocess._mdl import Criterion, mdl_bins


class MDLDiscretizer(Filter):
    """Cut each number or date column where the class changes enough to pay for the cut.

    Bins are ``(a, b]``. Missing values stay missing, nominal columns pass through, and a column
    that is worth no cut becomes the single level ``All``.

    Parameters
    ----------
    criterion : {"plain", "better_encoding", "kononenko"}
        When a cut pays. "plain" is Fayyad and Irani's rule. "better_encoding" charges for a choice
        among the distinct values instead of among the rows. "kononenko" is Kononenko's code.

    Attributes
    ----------
    cut_points_ : dict of str to ndarray
        The rising cut points of each discretised column; for a date, in days since 1970.
    """

    _bins: Bins

    def __init__(self, criterion: Criterion = "plain") -> None:
        self.criterion = criterion

    @property
    def cut_points_(self) -> dict[str, Array]:
        pairs = zip(self._schema.names, self._bins.cuts, strict=True)
        return {name: cuts for name, cuts in pairs if cuts is not None}

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Find the cut points."""
        table, target = self._training_data(X, y, sample_weight)
        self._bins = mdl_bins(table, target, self.criterion)
        self._remember(table.schema, X)
        return self

    def _transform(self, table: Table) -> Table:
        return self._bins.apply(table)

    def _check_options(self) -> None:
        check_choice("criterion", self.criterion, get_args(Criterion))

    def _is_consistent(self) -> bool:
        return self._bins.fits(self._schema)
