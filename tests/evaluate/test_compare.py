import numpy as np
import pytest
from made_up import customers
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.svm import SVC

from paystreak import PaystreakError
from paystreak.bayes import NaiveBayes
from paystreak.evaluate import CrossValidation, assess, compare
from paystreak.trees import C45

TABLES, TEST = {"t": customers(500)}, CrossValidation(5, 3)


def results(learners, **keywords):
    return compare(learners, TABLES, TEST, **keywords).results.set_index("learner")


def fold_accuracies(model):
    rows = assess(model, *TABLES["t"], TEST).predictions
    return (rows["actual"] == rows["prediction"]).groupby([rows["repeat"], rows["fold"]]).mean()


def test_the_test_is_nadeau_and_bengios_on_shared_folds():
    found = results({"tree": C45(), "bayes": NaiveBayes(), "twin": C45()})
    own = fold_accuracies(NaiveBayes())
    gains = own - fold_accuracies(C45())
    t = gains.mean() / np.sqrt((1 / 15 + 1 / 4) * gains.var())
    assert found.loc["bayes", ["mean", "spread", "t", "p_value"]].tolist() == pytest.approx(
        [own.mean(), own.std(), t, 2 * stats.t.sf(abs(t), 14)]
    )
    assert found.loc["twin", ["difference", "verdict"]].tolist() == [0, "no clear difference"]


@pytest.mark.parametrize(
    "measure", ["kappa", "auc", "average_precision", "precision", "root_mean_squared_error", "cost"]
)
def test_better_means_better_by_every_measure(measure):
    learners = {"bayes": NaiveBayes(), "dummy": DummyClassifier()}
    found = results(learners, measure=measure, baseline="dummy", costs=[[0, 1], [5, 0]])
    assert found["verdict"].tolist() == ["better", "baseline"]


def test_a_learner_that_fails_keeps_the_others_results():
    found = results({"broken": SVC(), "tree": C45()})
    assert "ValueError" in found.loc["broken", "error"]
    assert found.loc["tree", "mean"] == pytest.approx(fold_accuracies(C45()).mean())


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"positive": "yse"}, "t: There is no class 'yse'"),
        ({"measure": "cost"}, "needs a cost matrix"),
        ({"baseline": "other"}, "baseline"),
    ],
)
def test_mistakes(keywords, message):
    with pytest.raises(PaystreakError, match=message):
        results({"tree": C45()}, **keywords)
