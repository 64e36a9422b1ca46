"""Averaged one-dependence estimators (Webb, Boughton and Wang 2005)."""

import numpy as np

from paystreak.bayes._pairs import PairCounts
from paystreak.core._base import IncrementalClassifier
from paystreak.core._errors import check_number
from paystreak.core._schema import Array, Table
from paystreak.core._target import Target
from paystreak.preprocess._bins import Bins
from paystreak.preprocess._mdl import mdl_bins


class AODE(IncrementalClassifier):
    """The mean of one model per column, in which every other column depends on it and the class.

    Number and date columns are discretised by MDL with the better encoding. Missing values and
    unseen levels are skipped. A row with no usable parent is scored by naive Bayes.

    Parameters
    ----------
    frequency_limit : float
        The least training weight that a level needs to act as a parent.
    m_estimate : float or None
        Smooth with this many imagined rows spread over the outcomes. None is Laplace's correction.
    n_jobs : int or None
        Threads to use. None is every core.
    """

    _bins: Bins
    _counts: PairCounts

    def __init__(
        self,
        frequency_limit: float = 1,
        m_estimate: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.frequency_limit = frequency_limit
        self.m_estimate = m_estimate
        self.n_jobs = n_jobs

    def _check_options(self) -> None:
        check_number("frequency_limit", self.frequency_limit, 0)
        if self.m_estimate is not None:
            check_number("m_estimate", self.m_estimate, 0, strict=True)

    def _fit(self, table: Table, target: Target) -> None:
        bins = mdl_bins(table, target, "better_encoding")
        self._bins, self._counts = bins, PairCounts.of(bins.apply(table), target)

    def _update(self, table: Table, target: Target) -> None:
        added = PairCounts.of(self._bins.apply(table), target)
        self._counts = self._counts.widened(added.layout) + added

    def _log_scores(self, table: Table) -> Array:
        factors = self._counts.smoothed(self.frequency_limit, self.m_estimate)
        return factors.score(self._bins.apply(table))

    def _is_consistent(self) -> bool:
        arities = self._counts.layout.arities
        return (
            super()._is_consistent()
            and self._bins.fits(self._schema)
            and arities.dtype == np.int64
            and np.array_equal(arities, self._bins.arities(self._schema))
            and len(self._counts.totals) == len(self._declared)
        )
