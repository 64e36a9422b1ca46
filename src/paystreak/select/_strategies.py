"""The two ways to find the leading subsets on one dealing of folds."""

import heapq
from collections.abc import Sequence

import numpy as np

from paystreak.core import _progress
from paystreak.core._threads import thread_map
from paystreak.select._all_subsets import score_all
from paystreak.select._validation import Fold, Subset, Validation

#: As in Weka, best-first search gives up after this many expansions in a row find nothing better.
_PATIENCE = 5
_LEAST_GAIN = 1e-9


def exhaustive(validation: Validation, folds: Sequence[Fold], most: int) -> dict[Subset, float]:
    """Score every non-empty subset, and return the best `most`."""
    d = len(validation.table.values)
    with _progress.task(f"Scoring {2**d - 1:,} subsets"):
        scores = score_all(validation, folds)
    masks = np.arange(1, 2**d)
    order = np.lexsort((np.bitwise_count(masks), -np.round(scores[masks], 12)))
    return {
        tuple(j for j in range(d) if mask >> j & 1): float(scores[mask])
        for mask in masks[order[:most]]
    }


def best_first_search(validation: Validation, folds: Sequence[Fold]) -> dict[Subset, float]:
    """Start from no columns, and keep adding one to, or taking one from, the best subset not yet
    expanded. Return every subset that was scored."""
    d = len(validation.table.values)
    scores: dict[Subset, float] = {}
    frontier: list[tuple[float, int, Subset]] = [(0.0, 0, ())]
    best, stale = -np.inf, 0
    with _progress.task("Searching subsets, best first") as advance:
        while frontier and stale < _PATIENCE:
            current = set(heapq.heappop(frontier)[2])
            neighbours = (tuple(sorted(current ^ {j})) for j in range(d))
            new = [subset for subset in neighbours if subset and subset not in scores]
            found = thread_map(lambda subset: validation.score(folds, subset)[0], new)
            for subset, score in zip(new, found, strict=True):
                scores[subset] = score
                heapq.heappush(frontier, (-round(score, 12), len(subset), subset))
            leading = max(found, default=-np.inf)
            best, stale = (leading, 0) if leading > best + _LEAST_GAIN else (best, stale + 1)
            advance()
    return scores
