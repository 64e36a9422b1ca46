"""The `classic` method: the recipe on all the rows and in each fold, measured at every step."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from paystreak.core._schema import Array
from paystreak.core._threads import thread_map
from paystreak.evaluate._order import d1, d2, weighted_auc
from paystreak.ranking._aode._scorer import AodeScorer
from paystreak.ranking._calibration import mixes
from paystreak.ranking._classic._recipe import ClassicRecipe
from paystreak.ranking._sample import Fit, Fold, Sample
from paystreak.select import SubsetSearch
from paystreak.semisupervised._co_training import Added


@dataclass(frozen=True)
class Stage:
    """The model of all the rows after a stage or pass, and the folds' models at the same point."""

    stage: str
    n_columns: int
    positives_added: int
    negatives_added: int
    positive_prior: float
    training_errors: int
    training_auc: float
    training_d1: float
    training_d2: float
    held_out_auc: float
    held_out_d1: float
    held_out_d2: float


@dataclass(frozen=True)
class ClassicRecord:
    stages: tuple[Stage, ...]
    search: SubsetSearch
    added: Added


@dataclass(frozen=True)
class _Run:
    """One run of the recipe. For each step: its own facts, and its log-odds for some rows."""

    recipe: ClassicRecipe
    scorer: AodeScorer
    facts: list[tuple[Any, ...]]
    log_odds: list[Array]


def fit_classic(sample: Sample, folds: list[Fold], recipe: ClassicRecipe) -> Fit[AodeScorer]:
    def run(fold: Fold | None) -> _Run:
        own, facts, log_odds = clone(recipe), [], []
        scored = sample.table if fold is None else sample.table.take(fold.test)
        for step in own._steps(sample if fold is None else sample.without(fold)):
            totals, width = step.scorer.counts.totals, len(step.scorer.axes)
            facts.append((step.name, width, *step.added[::-1], float(totals[1] / totals.sum())))
            log_odds.append(step.scorer.log_odds(scored))
        return _Run(own, step.scorer, facts, log_odds)

    final, *by_fold = thread_map(run, [None, *folds], "Running the recipe")
    tested, stages = sample.take(np.concatenate([fold.test for fold in folds])), []
    for i, (facts, fitted) in enumerate(zip(final.facts, final.log_odds, strict=True)):
        # Folds are pooled at each step as they are at the last, each calibrated from the others.
        raw = [one.log_odds[i][None] for one in by_fold]
        mix, fold_mixes = mixes(sample, folds, raw)
        held_out = [own.apply(part) for own, part in zip(fold_mixes, raw, strict=True)]
        errors = int(((fitted > 0) != sample.hits).sum())
        measures: tuple[Any, ...] = (
            errors,
            *_measures(sample, fitted),
            *_measures(tested, np.concatenate(held_out)),
        )
        stages.append(Stage(*facts, *measures))
    return Fit(
        final.scorer.calibrated(mix),
        held_out,
        lambda k: by_fold[k].scorer.calibrated(fold_mixes[k]),
        ClassicRecord(tuple(stages), final.recipe.search_, final.recipe._added),
    )


def _measures(sample: Sample, log_odds: Array) -> tuple[float, float, float]:
    hits = sample.hits
    return weighted_auc(hits, log_odds, sample.weights), d1(hits, log_odds), d2(hits, log_odds)
