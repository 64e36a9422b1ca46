import numpy as np
import pandas as pd
import pytest
from made_up import customers
from outside import assert_as_accurate_as_weka, reference_cases
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from paystreak.functions import Logistic, RBFNetwork, _softmax


@reference_cases("rbf_network")
def test_the_network_is_as_accurate_as_wekas(case):
    assert_as_accurate_as_weka(RBFNetwork(), case)


def test_the_network_learns_a_ring_through_gaps(rng):
    X = rng.normal(size=(900, 2))
    y = np.hypot(*X.T) > 1.2
    X[:600][rng.random((600, 2)) < 0.1] = np.nan
    assert RBFNetwork(4).fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.9


@pytest.mark.parametrize("most_for_newton", [0, 400])
def test_logistic_equals_scikit_learns(most_for_newton, monkeypatch):
    monkeypatch.setattr(_softmax, "_MOST_FOR_NEWTON", most_for_newton)
    X, y = customers(gaps=0)
    y = y.mask(X.pop("region") == "north", "maybe")
    plain = pd.get_dummies(X, drop_first=True)
    theirs = LogisticRegression(C=1e8, solver="newton-cholesky", tol=1e-10).fit(plain, y)
    np.testing.assert_allclose(
        Logistic().fit(X, y).predict_proba(X), theirs.predict_proba(plain), atol=1e-3
    )


def test_the_coefficients_are_in_the_columns_own_units():
    X, y = customers(gaps=0)
    model = Logistic().fit(X, y)
    terms = pd.get_dummies(X, prefix_sep="=").assign(**{"(intercept)": 1}).astype(float)
    np.testing.assert_allclose(
        expit(terms @ model.coefficients_["no"]), model.predict_proba(X)[:, 0]
    )
