"""Weighing evidence by how well it predicts, in place of naive Bayes's weight of 1 for all."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from paystreak.bayes._evidence import Evidence, Witness
from paystreak.bayes._lookups import Lookups, Term
from paystreak.core._schema import Array

#: The usual penalties on the weights, and how many columns are paired.
L1, L2, PARENTS = 1.5, 20.0, 14


@dataclass(frozen=True)
class Weighing:
    """Weighed evidence as a model for new rows, with the training rows' cross-fitted log-odds.

    `importance` is the spread, in log-odds, of what each column adds. A column that got no weight
    has a value below zero, which is the nearer to zero the more it tells by itself.
    """

    witness: Witness
    lookups: Lookups
    crossed: Array
    importance: Array
    evidence: list[Evidence]


def weigh_columns(witness: Witness, l1: float, l2: float) -> Weighing:
    """Weighted naive Bayes."""
    surplus = (witness.weights * (witness.hits - witness.prior)).astype(np.float32)
    evidence, alone = [], np.zeros(len(witness.table.values))
    for j in range(len(alone)):
        for item in witness.column(j):
            pull = float(surplus @ item.crossed)
            alone[j] = max(alone[j], pull)
            if pull > l1:  # what cannot pay its penalty even alone is not worth the memory
                evidence.append(item)
    weighing = _weigh(witness, evidence, l1, l2)
    importance = np.where(weighing.importance > 0, weighing.importance, -1 / (1 + alone))
    return replace(weighing, importance=importance)


def weigh_pairs(columns: Weighing, n_parents: int, l1: float, l2: float) -> Weighing:
    """Add evidence from each pair of the `n_parents` leading columns, and weigh it all afresh."""
    witness, importance = columns.witness, columns.importance
    leading = [j for j in np.argsort(-importance, kind="stable")[:n_parents] if importance[j] > 0]
    binned = [witness.coarse(int(j)) for j in leading]
    pairs = [witness.pair(first, second) for first, second in combinations(binned, 2)]
    return _weigh(witness, columns.evidence + pairs, l1, l2)


def _weigh(witness: Witness, evidence: list[Evidence], l1: float, l2: float) -> Weighing:
    """Logistic regression on the cross-fitted evidence, with no weight below zero."""
    hits, row_weights, prior = witness.hits, witness.weights, witness.prior
    total = row_weights.sum()
    features = np.ones((len(evidence) + 1, len(hits)), np.float32)
    scales = np.full(len(features), np.sqrt(total * prior * (1 - prior)))
    means = [float(row_weights @ item.crossed / total) for item in evidence]
    for k, item in enumerate(evidence, start=1):
        features[k] = item.crossed - means[k - 1]
        scales[k] = np.sqrt(row_weights @ features[k] ** 2 * prior * (1 - prior) + l2 + 1e-9)
    penalised = np.arange(len(features)) > 0

    def loss(scaled: Array) -> tuple[float, Array]:
        """In units of each weight's own curvature, in which the optimiser needs far fewer steps."""
        weights = scaled / scales
        log_odds = (weights.astype(np.float32) @ features).astype(np.float64)
        errors = (row_weights * (expit(log_odds) - hits)).astype(np.float32)
        value = row_weights @ (np.logaddexp(0, log_odds) - hits * log_odds)
        value += penalised @ (l1 * weights + l2 * weights**2 / 2)
        return value, (features @ errors + penalised * (l1 + l2 * weights)) / scales

    start = np.where(penalised, 0, logit(prior) * scales)
    bounds = [(0 if bounded else None, None) for bounded in penalised]
    options = {"maxiter": 100, "ftol": 1e-6}
    weights = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    weights /= scales
    crossed = (weights.astype(np.float32) @ features).astype(np.float64)

    kept = np.flatnonzero(weights[1:] > 0)
    lookups, importance = [], np.zeros(len(witness.table.values))
    for k in kept.tolist():
        item, weight = evidence[k], weights[k + 1]
        term = Term(tuple(range(len(item.axes))), weight * (item.values - means[k]))
        lookups.append(Lookups(0.0, item.axes, (term,)))
        for axis in item.axes:
            importance[axis.column] += weight * features[k + 1].std() / len(item.axes)
    model = Lookups.total([Lookups(float(weights[0])), *lookups])
    return Weighing(witness, model, crossed, importance, [evidence[k] for k in kept])
