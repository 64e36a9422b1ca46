"""Dealing rows into folds."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from paystreak.core._errors import PaystreakError, check_number, counted
from paystreak.core._frames import as_series
from paystreak.core._schema import Array, factorize


def stratified_folds(y: Any, n_folds: int = 10, random_state: Any = None) -> Array:
    """Each row's fold, from 0 to ``n_folds - 1``, with every class spread as evenly as it can be.

    Fold sizes differ by at most one row, and so do the counts of each class. A class may have
    fewer rows than there are folds.
    """
    check_number("n_folds", n_folds, 2, whole=True)
    codes = factorize(as_series(y, "y"))[0]
    if len(codes) < n_folds:
        raise PaystreakError(
            f"Cannot make {n_folds} folds of {counted(len(codes), 'sample')}. Ask for fewer folds."
        )
    return deal(codes, n_folds, check_random_state(random_state))


def deal(codes: Array, n_folds: int, random: np.random.RandomState) -> Array:
    """Shuffle the rows, line them up by class code, and deal them out in turn."""
    shuffled = random.permutation(len(codes))
    lined_up = shuffled[np.argsort(codes[shuffled], kind="stable")]
    folds = np.empty(len(codes), dtype=np.int32)
    folds[lined_up] = np.arange(len(codes)) % n_folds
    return folds
