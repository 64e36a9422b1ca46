import numpy as np
import pandas as pd
import pytest
from outside import assert_classifies_like_weka, reference_cases
from scipy.stats import norm

from paystreak.bayes import NaiveBayes


@reference_cases("naive_bayes")
def test_matches_weka(case):
    assert_classifies_like_weka(NaiveBayes(), case)


def test_worked_nominal_example():
    model = NaiveBayes().fit(pd.DataFrame({"a": ["p", "p", "q", None]}), [1, 1, 0, 1])
    yes, no = 4 / 6 * 3 / 4, 2 / 6 * 1 / 3
    assert model.predict_proba(pd.DataFrame({"a": ["p"]}))[0, 1] == pytest.approx(yes / (yes + no))


def test_worked_number_example():
    # The precision is 2; the classes have means 1 and 5, each with a deviation of 1.
    model = NaiveBayes().fit([[0], [2], [4], [6]], [0, 0, 1, 1])
    low, high = norm.cdf(2) - norm.cdf(0), norm.cdf(-2) - norm.cdf(-4)
    assert model.predict_proba([[2.4]])[0, 0] == pytest.approx(low / (low + high))


def test_both_tails_are_kept():
    model = NaiveBayes().fit([[-3], [-2], [-1], [0], [0], [1], [2], [3]], [0] * 4 + [1] * 4)
    far_left, far_right = model.predict_log_proba([[-15], [15]])
    assert far_left[1] < -20
    np.testing.assert_allclose(far_left, far_right[::-1])
