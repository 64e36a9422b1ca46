"""Cross-validating AODE on subsets of columns without fitting it again.

Pair counts do not depend on the subset, and a fold's training counts are the total less its own.
So the rows are counted once for each dealing of folds, however many subsets are scored.
"""

import functools
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from paystreak.bayes._pairs import Factors, PairCounts, checked_layout
from paystreak.core._base import TIE
from paystreak.core._errors import PaystreakError
from paystreak.core._schema import Array, Table
from paystreak.core._target import Target
from paystreak.core._threads import thread_map
from paystreak.evaluate._folds import Plan
from paystreak.evaluate._order import weighted_auc

Scoring = Literal["accuracy", "neg_log_loss", "roc_auc"]
Subset = tuple[int, ...]

#: scikit-learn's log loss takes no probability to be smaller than this.
LEAST_PROBABILITY = float(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class Fold:
    """Held-out rows, and the AODE of all the others. `seen` marks the classes those had."""

    codes: Array
    target: Target
    factors: Factors
    seen: Array

    def log_scores(self, subset: Subset) -> Array:
        """Log scores (classes, rows), the best of each row at 0, with ties made exact."""
        scores = self.factors.score_codes(self.codes, np.array(subset, dtype=np.int64))
        scores[~self.seen] = -np.inf
        return np.rint((scores - scores.max(axis=0)) / TIE) * TIE


@dataclass(frozen=True)
class Validation:
    """An all-nominal table with its class, and how AODE is to be smoothed and scored on it."""

    table: Table
    target: Target
    scoring: Scoring
    m_estimate: float | None = None

    def __post_init__(self) -> None:
        n_classes = np.count_nonzero(self.target.totals())
        if self.scoring == "roc_auc" and n_classes != 2:
            raise PaystreakError(
                f"roc_auc needs exactly two classes, and there are {n_classes}. "
                "Score by accuracy or neg_log_loss."
            )

    @property
    def class_pair(self) -> Array:
        """The codes of the two classes that have rows."""
        return np.flatnonzero(self.target.totals())

    def folds(self, plan: Plan) -> list[Fold]:
        """Each stratum that has rows to score and rows to learn from, equal weights together."""
        layout, codes = checked_layout(self.table, self.target.n_classes), self.table.codes()
        order = np.lexsort((self.target.weights, plan.strata))
        members = np.split(order, np.cumsum(np.bincount(plan.strata, None, len(plan.sources)))[:-1])
        parts = [(codes[rows], self.target.take(rows)) for rows in members]
        counts = [PairCounts.of_codes(layout, *part) for part in parts]
        total = sum(counts[1:], counts[0])
        seen = plan.sources @ np.array([part.totals > 0 for part in counts])

        def fold(stratum: int) -> Fold:
            barred = (counts[t] for t in np.flatnonzero(~plan.sources[stratum]))
            training = functools.reduce(operator.sub, barred, total)
            return Fold(*parts[stratum], training.smoothed(1, self.m_estimate), seen[stratum])

        return thread_map(
            fold, [s for s, rows in enumerate(members) if len(rows) and seen[s].any()]
        )

    def score(self, folds: Sequence[Fold], subset: Subset) -> tuple[float, Array]:
        """A subset's score over all the rows, and within each fold (NaN where it is undefined)."""
        weights = [fold.target.weights for fold in folds]
        merits = [self._row_merits(fold, subset) for fold in folds]
        if self.scoring != "roc_auc":
            sums = np.array([m @ w for m, w in zip(merits, weights, strict=True)])
            sizes = np.array([w.sum() for w in weights])
            return float(sums.sum() / sizes.sum()), sums / sizes
        positive = self.class_pair[1]
        hits = [fold.target.codes == positive for fold in folds]
        within = [
            weighted_auc(h, m, w) if 0 < h.sum() < len(h) else np.nan
            for h, m, w in zip(hits, merits, weights, strict=True)
        ]
        pooled = weighted_auc(np.concatenate(hits), np.concatenate(merits), np.concatenate(weights))
        return pooled, np.array(within)

    def _row_merits(self, fold: Fold, subset: Subset) -> Array:
        """For each row: whether it is right, its log probability, or its log-odds."""
        scores, truth = fold.log_scores(subset), fold.target.codes
        if self.scoring == "accuracy":
            return (scores.argmax(axis=0) == truth).astype(np.float64)
        if self.scoring == "roc_auc":
            negative, positive = self.class_pair
            return scores[positive] - scores[negative]
        odds = np.exp(scores)
        chances = odds[truth, np.arange(len(truth))] / odds.sum(axis=0)
        return np.log(np.maximum(chances, LEAST_PROBABILITY))
