"""The `blend` method: Bayesian models and boosted trees, weighed on held-out rows."""

from dataclasses import dataclass

import numpy as np

from paystreak.bayes._evidence import Witness
from paystreak.bayes._lookups import Lookups
from paystreak.bayes._weighting import L1, L2, PARENTS, weigh_columns, weigh_pairs
from paystreak.core._schema import Array
from paystreak.core._threads import thread_map
from paystreak.evaluate._order import weighted_auc
from paystreak.ranking._blend._boosting import Groundwork, Recipe, boost
from paystreak.ranking._blend._scorer import BlendScorer
from paystreak.ranking._calibration import Mix, mixes
from paystreak.ranking._sample import Fit, Fold, Sample

_INNER_FOLDS = 10
_ROWS_AT_FULL_CARE, _FASTEST_PACE = 50_000, 3.0

_CORRECTING = Recipe(
    "correcting trees", 60, 0.6, 1500,
    {"num_leaves": 16, "learning_rate": 0.05, "feature_fraction": 0.4, "min_data_in_leaf": 20,
     "lambda_l2": 10, "max_bin": 127},
)  # fmt: skip
_RANDOM = Recipe(
    "deep random trees", 30, 0.0, 200,
    {"num_leaves": 255, "learning_rate": 0.08, "feature_fraction": 0.8, "min_data_in_leaf": 1,
     "lambda_l2": 1, "max_bin": 63, "extra_trees": True},
)  # fmt: skip
_PLAIN = Recipe(
    "small trees", 60, 0.0, 1500,
    {"num_leaves": 7, "learning_rate": 0.06, "feature_fraction": 0.3, "min_data_in_leaf": 20,
     "lambda_l2": 10, "max_bin": 255, "bagging_fraction": 0.7, "bagging_freq": 1},
)  # fmt: skip
_RECIPES = {
    "quick": [_CORRECTING.paced(2.5)],
    "normal": [_CORRECTING, _RANDOM],
    "thorough": [_CORRECTING.paced(0.5), _RANDOM.paced(0.5), _PLAIN],
}


@dataclass(frozen=True)
class Member:
    """One model of a blend: its own held-out AUC, its weight, and its trees in the final model."""

    name: str
    auc: float
    weight: float
    trees: int


@dataclass(frozen=True)
class BlendRecord:
    members: tuple[Member, ...]


def fit_blend(sample: Sample, folds: list[Fold], effort: str) -> Fit[BlendScorer]:
    """Fit each member on all the rows and in each fold, and weigh them on the folds' results."""

    # More rows need more trees, unless each takes a longer step; and they can bear longer steps.
    pace = np.clip(np.sqrt(len(sample.hits) / _ROWS_AT_FULL_CARE), 1, _FASTEST_PACE)
    recipes = [recipe.paced(float(pace)) for recipe in _RECIPES[effort]]
    n_columns = max((recipe.n_columns for recipe in recipes), default=0)

    def bayes(fold: Fold | None) -> tuple[Groundwork, Lookups]:
        rows = sample if fold is None else sample.take(fold.train)
        witness = Witness(rows.table, rows.hits, rows.weights, rows.plan(_INNER_FOLDS))
        columns = weigh_columns(witness, L1, L2)
        return Groundwork.of(columns, n_columns), weigh_pairs(columns, PARENTS, L1, L2).lookups

    groundwork, pairs = zip(*thread_map(bayes, [None, *folds], "Weighing the columns"), strict=True)
    members = {
        "weighted naive Bayes": [BlendScorer(rows.bayes) for rows in groundwork],
        "weighted AODE": [BlendScorer(lookups) for lookups in pairs],
    }
    for recipe in recipes:
        members[recipe.name] = boost(recipe, sample, folds, groundwork)

    def held_out(k: int) -> Array:
        table = sample.table.take(folds[k].test)
        return np.array([scorers[k + 1].log_odds(table) for scorers in members.values()])

    def blended(k: int, mix: Mix) -> BlendScorer:
        parts = (s[k].scaled(float(w)) for s, w in zip(members.values(), mix.weights, strict=True))
        return sum(parts, BlendScorer(Lookups(mix.intercept)))

    raw = thread_map(held_out, range(len(folds)))
    mix, fold_mixes = mixes(sample, folds, raw)
    tested = np.concatenate([fold.test for fold in folds])
    summaries = tuple(
        Member(
            name,
            weighted_auc(sample.hits[tested], log_odds, sample.weights[tested]),
            float(weight),
            sum(len(forest.trees.roots) for forest in scorers[0].forests) if weight else 0,
        )
        for (name, scorers), log_odds, weight in zip(
            members.items(), np.hstack(raw), mix.weights, strict=True
        )
    )
    return Fit(
        blended(0, mix),
        [own.apply(log_odds) for own, log_odds in zip(fold_mixes, raw, strict=True)],
        lambda k: blended(k + 1, fold_mixes[k]),
        BlendRecord(summaries),
    )
