"""Every estimator by name. One added here reaches the shell, model files and the common tests.

The entries are import paths, so nothing is imported until it is asked for. The names are written
into model files: a class may move, but its name here must stay.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

from paystreak.core._errors import PaystreakError, suggestion

Role = Literal["classifier", "clusterer", "associator", "filter"]


@dataclass(frozen=True)
class Entry:
    """Where an estimator lives, what it is for, and what Weka calls it."""

    package: str
    role: Role
    weka_names: tuple[str, ...] = ()


ESTIMATORS = {
    "AdaBoost": Entry("ensemble", "classifier", ("AdaBoostM1",)),
    "AODE": Entry("bayes", "classifier"),
    "Apriori": Entry("associate", "associator"),
    "Bagging": Entry("ensemble", "classifier"),
    "C45": Entry("trees", "classifier", ("J48",)),
    "ClassicRecipe": Entry("ranking", "classifier"),
    "ColumnSelector": Entry("preprocess", "filter", ("Remove",)),
    "CostSensitive": Entry("imbalance", "classifier", ("CostSensitiveClassifier",)),
    "CoTraining": Entry("semisupervised", "classifier"),
    "DBSCAN": Entry("cluster", "clusterer"),
    "DecisionStump": Entry("trees", "classifier"),
    "Discretizer": Entry("preprocess", "filter", ("Discretize",)),
    "FilteredClassifier": Entry("ensemble", "classifier"),
    "Hierarchical": Entry("cluster", "clusterer", ("HierarchicalClusterer",)),
    "KMeans": Entry("cluster", "clusterer", ("SimpleKMeans",)),
    "Logistic": Entry("functions", "classifier", ("LogisticRegression",)),
    "LogitBoost": Entry("ensemble", "classifier"),
    "MarginBoost": Entry("ensemble", "classifier"),
    "MDLDiscretizer": Entry("preprocess", "filter"),
    "NaiveBayes": Entry("bayes", "classifier", ("NaiveBayesUpdateable",)),
    "NBTree": Entry("trees", "classifier"),
    "Normalizer": Entry("preprocess", "filter", ("Normalize",)),
    "OneVsOne": Entry("multiclass", "classifier"),
    "OneVsRest": Entry("multiclass", "classifier", ("MultiClassClassifier",)),
    "OutputCode": Entry("multiclass", "classifier"),
    "RandomForest": Entry("ensemble", "classifier"),
    "Ranker": Entry("ranking", "classifier"),
    "RBFNetwork": Entry("functions", "classifier"),
    "Resampled": Entry("imbalance", "classifier"),
    "SubsetSearch": Entry("select", "filter"),
    "WeightedAODE": Entry("bayes", "classifier"),
    "WeightedNaiveBayes": Entry("bayes", "classifier"),
}


def estimator_class(name: str) -> Any:
    if name not in ESTIMATORS:
        raise PaystreakError(f"There is no estimator {name!r}. {suggestion(name, ESTIMATORS)}")
    return getattr(import_module(f"paystreak.{ESTIMATORS[name].package}"), name)


def find_name(typed: str, role: Role | None = None) -> str:
    """The catalogue's name for what a user typed: ours or Weka's, in any case, or ``C4.5``."""
    spellings = {
        spelling: name
        for name, entry in ESTIMATORS.items()
        for spelling in (name, *entry.weka_names)
    }
    short = typed.rpartition(".")[2] if typed.startswith("weka.") else typed
    key = "".join(filter(str.isalnum, short.lower()))
    found = next((name for spelling, name in spellings.items() if spelling.lower() == key), None)
    if found is not None and role in (None, ESTIMATORS[found].role):
        return found
    problem = (
        f"There is no {role or 'learner'} {typed!r}."
        if found is None
        else f"{found} is not a {role}."
    )
    fitting = [text for text, name in spellings.items() if role in (None, ESTIMATORS[name].role)]
    raise PaystreakError(f"{problem} {suggestion(short, fitting)} `paystreak learners` lists them.")


def catalogue_name(estimator: object) -> str:
    """The name of a catalogued estimator. Anything else, even a subclass, is refused."""
    name = type(estimator).__name__
    if name not in ESTIMATORS or type(estimator) is not estimator_class(name):
        raise PaystreakError(
            f"{type(estimator).__module__}.{name} cannot be saved: a model file holds no code, so "
            "it takes only Paystreak's own estimators, which `paystreak learners` lists."
        )
    return name
