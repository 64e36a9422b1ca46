"""From a user's labelled table to a fitted model, its held-out results and what may be wrong."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paystreak.core import _progress
from paystreak.core._errors import PaystreakError
from paystreak.core._labels import match, name_key
from paystreak.core._schema import Table
from paystreak.core._threads import thread_map
from paystreak.ranking._aode._method import fit_aode
from paystreak.ranking._blend._method import fit_blend
from paystreak.ranking._checks._leaks import leak_warnings
from paystreak.ranking._checks._repeats import duplicate_warnings
from paystreak.ranking._checks._screening import screen
from paystreak.ranking._classic._method import fit_classic
from paystreak.ranking._classic._recipe import ClassicRecipe
from paystreak.ranking._features import Features
from paystreak.ranking._held_out import HeldOut
from paystreak.ranking._labelled import Labelled
from paystreak.ranking._model import Model
from paystreak.ranking._profiles import Profile, profile
from paystreak.ranking._sample import Fit, Fold, Sample, outer_folds

METHODS = ("blend", "aode", "classic")
EFFORTS = ("quick", "normal", "thorough")

_FOLDS = 5
_ROWS_TO_EXPLAIN = 4096
_FEW_ROWS = 50
_NO_POOL = (
    "With no unlabelled rows, the saved model is not co-trained. Each fold's model was, on its own "
    "held-out rows with their labels hidden."
)


@dataclass(frozen=True)
class Census:
    """The labelled rows that a model learnt from. `rate` is the weighted share of positives.

    `one_against_rest` says that several classes count as negative, and `later_rows` how many rows
    came by updates, after the model's figures were taken.
    """

    rows: int
    positives: int
    rate: float
    folds: int
    by_group: bool
    by_time: bool
    mean_weight: float
    one_against_rest: bool
    later_rows: int = 0


@dataclass(frozen=True)
class Training:
    """Everything that fitting gives. The ranker keeps all but the folds and their models."""

    model: Model
    fit: Fit[Any]
    folds: list[Fold]
    held_out: HeldOut
    profiles: tuple[Profile, ...]
    census: Census
    notes: list[str]
    warnings: list[str]

    def fold_model(self, fold: int) -> Model:
        return Model(self.model.features, self.fit.fold_scorer(fold))


def train(
    labelled: Labelled,
    unlabelled: pd.DataFrame | None,
    method: str,
    effort: str,
    recipe: ClassicRecipe | None,
    seed: int,
) -> Training:
    table, hits, weights, structure = (
        labelled.table,
        labelled.hits,
        labelled.weights,
        labelled.structure,
    )
    screening = screen(table)
    # In order of name, so that the order of a file's columns has no say in the model.
    names = table.schema.names
    features = Features.of(table, sorted(screening.kept, key=lambda j: name_key(names[j])))
    pool = None if unlabelled is None or method == "blend" else _pool(features, table, unlabelled)
    sample = Sample(features.derive(table), hits, weights / weights.mean(), structure, seed, pool)
    rarer = int(min(hits.sum(), (~hits).sum()))
    folds = outer_folds(sample, min(_FOLDS, rarer))
    tested = np.concatenate([np.empty(0, int), *(fold.test for fold in folds)])
    if len(np.unique(hits[tested])) < 2:
        raise PaystreakError(
            "No fold has both classes to learn from and to test on: the rarer class is confined to "
            "one group or one span of time. Add rows, or drop --group or --time."
        )
    notes = screening.notes + labelled.notes
    if rarer < _FOLDS:
        notes.append(f"Made {rarer} folds and not {_FOLDS}, as the rarer class has {rarer} rows.")

    if method == "classic":
        fit: Fit[Any] = fit_classic(sample, folds, recipe or ClassicRecipe())
        notes += [_NO_POOL] * (pool is None)
    else:
        fit = (fit_blend if method == "blend" else fit_aode)(sample, folds, effort)
    model = Model(features, fit.scorer)
    groups = np.arange(len(hits)) if structure.groups is None else structure.groups
    held_out = HeldOut(
        labelled.positions[tested],
        np.concatenate(fit.held_out),
        hits[tested],
        sample.weights[tested],
        groups[tested],
    )
    with _progress.task("Looking at each column"):
        profiles = _profiles(model, table, sample)
        leaks = leak_warnings(sample, [names[f.source] for f in features.items])
    repeats = duplicate_warnings(table, labelled.ids, structure.groups)
    warnings = leaks + screening.warnings + repeats + _estimate_warnings(held_out)
    census = Census(
        rows=len(hits),
        positives=int(hits.sum()),
        rate=float(np.average(hits, weights=weights)),
        folds=len(folds),
        by_group=structure.groups is not None,
        by_time=structure.time is not None,
        mean_weight=float(weights.mean()),
        one_against_rest=labelled.one_against_rest,
    )
    return Training(model, fit, folds, held_out, profiles, census, notes, warnings)


def _pool(features: Features, table: Table, unlabelled: pd.DataFrame) -> Table:
    """The features of rows to co-train on. A column that they lack is missing in every row."""
    is_present = match(table.schema.names, list(unlabelled.columns), name_key) >= 0
    needed = sorted({f.source for f in features.items if is_present[f.source]})
    return features.encode(table.schema, unlabelled, needed)


def _profiles(model: Model, table: Table, sample: Sample) -> tuple[Profile, ...]:
    """A profile of each column that the model uses, the most important first."""
    explained = np.sort(
        np.random.RandomState(sample.seed).permutation(table.n_rows)[:_ROWS_TO_EXPLAIN]
    )
    contributions: pd.DataFrame = model.explain(table.schema, sample.table.take(explained))[1]

    def describe(j: int) -> Profile:
        shares = contributions[table.schema.columns[j].name].to_numpy()
        return profile(table, j, sample.hits, sample.weights, explained, shares)

    return tuple(sorted(thread_map(describe, model.sources()), key=lambda p: -p.importance))


def _estimate_warnings(held_out: HeldOut) -> list[str]:
    warnings = []
    (low, high), rarer = held_out.auc_interval(), min(held_out.hits.sum(), (~held_out.hits).sum())
    if rarer < _FEW_ROWS:
        which = "positives" if rarer == held_out.hits.sum() else "negatives"
        warnings.append(
            f"Too few {which} for the estimate to mean much: with {rarer}, the AUC could be "
            f"anywhere from {low:.2f} to {high:.2f}. Label more rows before relying on the list."
        )
    if low <= 0.5:
        warnings.append(
            f"The model is no better than chance: its AUC of {held_out.auc():.3f} cannot be told "
            "from 0.5. Do not act on the list; look for more telling columns or more rows."
        )
    return warnings
