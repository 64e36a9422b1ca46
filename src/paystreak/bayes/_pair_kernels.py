"""AODE's inner loops.

Each column has a *slot* for "missing" followed by one for each level, and the columns' slots are
numbered in a row: code x of column j is slot ``starts[j] + 1 + x``. A table holds, for each class,
one line per slot, beginning at ``lines[slot]``. The line has a cell for every slot of every other
column, and a single cell, at ``starts[i]``, where those of its own column i would be. Leaving
those out keeps a column of many thousand levels affordable.

In a table of counts that single cell is n(y, x_i), and only the cells after it are filled. In a
table of factors it is P(y, x_i), the others are P(x_j | y, x_i), and missing slots hold 1, so a
parent's whole term is the product of one cell per column.
"""

import math

import numpy as np
from numba import njit, uint64

from paystreak.core._schema import Array

_TINY = 1e-200


@njit(nogil=True, cache=True)
def add_rows(
    codes: Array, classes: Array, weights: Array, starts: Array, lines: Array, counts: Array
) -> None:
    """Add the rows of `codes` (rows, columns) to `counts` (classes, cells)."""
    n_columns = codes.shape[1]
    slots = np.empty(n_columns, np.int64)
    for row in range(codes.shape[0]):
        cells, weight = counts[classes[row]], weights[row]
        for j in range(n_columns):
            slots[j] = starts[j] + 1 + codes[row, j]
        for i in range(n_columns):
            line = lines[slots[i]]
            cells[uint64(line + starts[i])] += weight
            line -= starts[i + 1] - starts[i] - 1
            for j in range(i + 1, n_columns):
                cells[uint64(line + slots[uint64(j)])] += weight


@njit(nogil=True, cache=True)
def smooth_children(
    counts: Array, starts: Array, lines: Array, pseudo: Array, factors: Array
) -> None:
    """Fill one class's P(x_j | y, x_i), adding `pseudo[j]` to the count of each level of j."""
    n_columns = len(starts) - 1
    for i in range(n_columns):
        skipped = starts[i + 1] - starts[i] - 1
        for slot in range(starts[i] + 1, starts[i + 1]):
            for j in range(n_columns):
                if j == i:
                    continue
                arity = starts[j + 1] - starts[j] - 1
                first = lines[slot] + starts[j] + 1 - (skipped if j > i else 0)
                total = pseudo[j] * arity
                for x in range(arity):
                    cell = first + x if j > i else lines[starts[j] + 1 + x] + slot - arity
                    factors[first + x] = counts[cell] + pseudo[j]
                    total += counts[cell]
                for x in range(arity):
                    factors[first + x] /= total


@njit(nogil=True, cache=True)
def log_scores(
    codes: Array,
    subset: Array,
    starts: Array,
    lines: Array,
    is_parent: Array,
    factors: Array,
    log_naive: Array,
    out: Array,
) -> None:
    """Write AODE's log score on the rising columns `subset` to `out` (classes, rows).

    `log_naive` (classes, slots + 1) is naive Bayes, its prior last, for rows without a parent.
    """
    size = len(subset)
    slots = np.empty(size, np.int64)
    for row in range(codes.shape[0]):
        for j in range(size):
            slots[j] = starts[subset[j]] + 1 + codes[row, subset[j]]
        for y in range(factors.shape[0]):
            cells = factors[y]
            total, log_total = 0.0, -math.inf
            for i in range(size):
                if not is_parent[slots[i]]:
                    continue
                column, line = subset[i], lines[slots[i]]
                after = line - (starts[column + 1] - starts[column] - 1)
                term = cells[uint64(line + starts[column])]
                for j in range(i):
                    term *= cells[uint64(line + slots[uint64(j)])]
                for j in range(i + 1, size):
                    term *= cells[uint64(after + slots[uint64(j)])]
                if term > _TINY:
                    total += term
                    continue
                # Too small to trust: multiply again, moving into logs before digits are lost.
                term, log_term = cells[line + starts[column]], 0.0
                for j in range(size):
                    if j != i:
                        term *= cells[(line if j < i else after) + slots[j]]
                    if term < _TINY:
                        term, log_term = 1.0, log_term + math.log(term)
                log_total = np.logaddexp(log_total, log_term + math.log(term))
            if log_total > -math.inf:
                out[y, row] = np.logaddexp(log_total, math.log(total)) if total else log_total
            elif total:
                out[y, row] = math.log(total)
            else:
                log_total = log_naive[y, -1]
                for j in range(size):
                    log_total += log_naive[y, slots[j]]
                out[y, row] = log_total
