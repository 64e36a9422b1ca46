"""Finding columns that give the class away, and so were probably filled in after the outcome."""

import numpy as np

from paystreak.bayes._evidence import Witness
from paystreak.core._schema import Array
from paystreak.core._threads import thread_map
from paystreak.evaluate._order import weighted_auc
from paystreak.preprocess._axis import Axis
from paystreak.ranking._sample import Sample

#: One column alone, on rows that its counts did not include, reaches this AUC ...
_LEAK_AUC = 0.95
#: ... or it picks out this share of the rarer class with hardly a mistake.
_LEAK_SHARE, _LEAK_PURITY, _LEAST_ROWS = 0.3, 0.99, 20
_ROWS_PER_CLASS = 5_000


def leak_warnings(sample: Sample, names: list[str]) -> list[str]:
    """A warning for each such column. `names` has the user's column for each feature."""
    # A large table is judged on a sample of each class, each row standing for `scale` rows.
    order = np.random.RandomState(sample.seed).permutation(sample.table.n_rows)
    sides = [order[sample.hits[order] == side][:_ROWS_PER_CLASS] for side in (False, True)]
    stands_for = np.bincount(sample.hits) / [len(side) for side in sides]
    sample = sample.take(np.sort(np.concatenate(sides)))
    scale: Array = stands_for[sample.hits.astype(int)]
    plan = sample.plan(5)
    witness = Witness(sample.table, sample.hits, np.ones(len(scale)), plan, smoothing=2.0)
    scored = (plan.sources.sum(axis=1) > 0)[plan.strata]
    hits, scale = sample.hits[scored], scale[scored]
    if hits.all() or not hits.any():
        return []

    def finding(j: int) -> str | None:
        values = sample.table.values[j]
        blank = Axis(j).slots(sample.table) == 0 if values.dtype.kind == "i" else np.isnan(values)
        sides = {"is blank": blank[scored], "is filled in": ~blank[scored]}
        for words, side in sides.items():
            if side.any() and (how := _giveaway(side.astype(float), hits, scale)):
                return f"whether it {words} {how}"
        hows = (_giveaway(item.crossed[scored], hits, scale) for item in witness.column(j))
        return next((f"its value {how}" for how in hows if how), None)

    findings = thread_map(finding, range(len(names)))
    return [
        f"Column {name!r} may give the class away: {found}. If it is only known after the outcome, "
        "it is a leak and the AUC is too good: leave it out with --ignore."
        for name, found in {n: f for n, f in zip(names, findings, strict=True) if f}.items()
    ]


def _giveaway(scores: Array, hits: Array, weights: Array) -> str | None:
    """How `scores` give the class away, if they do."""
    if scores[hits].mean() - scores[~hits].mean() <= 0.4 * scores.std():
        return None  # far too weak, as nearly all columns are
    area = weighted_auc(hits, scores, weights)
    if area >= _LEAK_AUC:
        return f"alone gives an AUC of {area:.3f}"
    is_rare = weights @ hits <= weights.sum() / 2
    rare, (_, tie) = hits == is_rare, np.unique(-scores if is_rare else scores, return_inverse=True)
    found, taken = (np.cumsum(np.bincount(tie, w)) for w in (weights * rare, weights))
    sure = found[found >= _LEAK_PURITY * taken].max(initial=0)
    if sure >= max(_LEAST_ROWS, _LEAK_SHARE * found[-1]):
        return f"picks out {sure / found[-1]:.0%} of the rarer class with hardly a mistake"
    return None
