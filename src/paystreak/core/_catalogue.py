"""Every estimator by name. A learner added here is saved, loaded and put through the common tests.

The entries are import paths, so nothing is imported until it is asked for. The names are written
into model files: a class may move, but its name here must stay.
"""

from importlib import import_module
from typing import Any

from paystreak.core._errors import PaystreakError, suggestion

ESTIMATORS = {
    "AODE": "paystreak.bayes",
    "MDLDiscretizer": "paystreak.preprocess",
    "NaiveBayes": "paystreak.bayes",
    "Ranker": "paystreak.ranking",
    "SubsetSearch": "paystreak.select",
    "WeightedAODE": "paystreak.bayes",
    "WeightedNaiveBayes": "paystreak.bayes",
}


def estimator_class(name: str) -> Any:
    if name not in ESTIMATORS:
        raise PaystreakError(f"There is no estimator {name!r}. {suggestion(name, ESTIMATORS)}")
    return getattr(import_module(ESTIMATORS[name]), name)


def catalogue_name(estimator: object) -> str:
    """The name of a catalogued estimator. Anything else, even a subclass, is refused."""
    name = type(estimator).__name__
    if name not in ESTIMATORS or type(estimator) is not estimator_class(name):
        raise PaystreakError(
            f"{type(estimator).__module__}.{name} cannot be saved: a model file holds no code, so "
            f"it takes only Paystreak's own estimators ({', '.join(ESTIMATORS)})."
        )
    return name
