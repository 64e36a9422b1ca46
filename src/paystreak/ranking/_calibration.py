"""Fitting the last few numbers, blend weights and calibration, to held-out log-odds."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from paystreak.core._schema import Array
from paystreak.ranking._sample import Fold, Sample

#: Members are much alike, so their weights are drawn towards each other, and their sum towards 1.
_EVENNESS, _TOWARDS_ONE = 30.0, 0.5
#: A member is dropped unless it has this share of the weight.
_LEAST_SHARE = 0.05
#: The order must survive even where held-out rows show no skill.
_LEAST_SLOPE = 0.02


@dataclass(frozen=True)
class Mix:
    """Calibrated log-odds: ``intercept + weights @ members' log-odds``."""

    intercept: float
    weights: Array

    def apply(self, log_odds: Array) -> Array:
        return self.intercept + self.weights @ log_odds


def mixes(sample: Sample, folds: list[Fold], held_out: list[Array]) -> tuple[Mix, list[Mix]]:
    """The final mix, from all the folds, and each fold's own, from its advisers alone.

    `held_out` has each fold's log-odds, of shape (members, rows).
    """

    def advised(advisers: list[int]) -> Mix:
        if not advisers:
            return Mix(0.0, np.full(len(held_out[0]), 1 / len(held_out[0])))
        rows = np.concatenate([folds[k].test for k in advisers])
        log_odds = np.hstack([held_out[k] for k in advisers])
        return _pruned(log_odds, sample.hits[rows], sample.weights[rows])

    return advised(list(range(len(folds)))), [advised(fold.advisers) for fold in folds]


def _pruned(log_odds: Array, hits: Array, row_weights: Array) -> Mix:
    """Fit, dropping the lightest member for as long as it adds nothing."""
    kept = np.arange(len(log_odds))
    mix = fit_mix(log_odds, hits, row_weights)
    while len(kept) > 1 and mix.weights.min() < _LEAST_SHARE * mix.weights.sum():
        kept = np.delete(kept, mix.weights.argmin())
        mix = fit_mix(log_odds[kept], hits, row_weights)
    weights = np.zeros(len(log_odds))
    weights[kept] = mix.weights
    return Mix(mix.intercept, weights)


def fit_mix(log_odds: Array, hits: Array, row_weights: Array) -> Mix:
    centres = np.average(log_odds, axis=1, weights=row_weights)
    centred, k = log_odds - centres[:, None], len(log_odds)
    # Platt's targets, a little short of 0 and 1, keep a perfect order from an infinite slope.
    n_hits = hits.sum()
    targets = np.where(hits, (n_hits + 1) / (n_hits + 2), 1 / (len(hits) - n_hits + 2))

    def loss(numbers: Array) -> tuple[float, Array]:
        intercept, weights = numbers[0], numbers[1:]
        mixed = intercept + weights @ centred
        errors = row_weights * (expit(mixed) - targets)
        uneven, excess = weights - weights.mean(), weights.sum() - 1
        value = row_weights @ (np.logaddexp(0, mixed) - targets * mixed)
        value += (_EVENNESS * uneven @ uneven + _TOWARDS_ONE * excess**2) / 2
        slopes = centred @ errors + _EVENNESS * uneven + _TOWARDS_ONE * excess
        return value, np.append(errors.sum(), slopes)

    start = np.append(centres.mean(), np.full(k, 1 / k))
    bounds = [(None, None)] + [(_LEAST_SLOPE / k, None)] * k
    numbers = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Mix(float(numbers[0] - numbers[1:] @ centres), numbers[1:])
