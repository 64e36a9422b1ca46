import pandas as pd
import pytest
from outside import case_data, reference_cases

from paystreak.select import gain_ratio, information_gain


def assert_scores_like_weka(measure, case):
    scores = measure(*case_data(case), gaps="level" if case["options"] == "-M" else "spread")
    assert scores.tolist() == pytest.approx(case["outputs"]["scores"], abs=1e-9)


@reference_cases("info_gain")
def test_information_gain_matches_weka(case):
    assert_scores_like_weka(information_gain, case)


@reference_cases("gain_ratio")
def test_gain_ratio_matches_weka(case):
    assert_scores_like_weka(gain_ratio, case)


def test_worked_example():
    X = pd.DataFrame({"copy": list("aabb"), "key": list("wxyz"), "idle": list("abab"), "one": "c"})
    assert information_gain(X, [0, 0, 1, 1]).tolist() == pytest.approx([1, 1, 0, 0])
    assert gain_ratio(X, [0, 0, 1, 1]).tolist() == pytest.approx([1, 0.5, 0, 0])


def test_being_missing_informs_only_as_a_level():
    X = pd.DataFrame({"a": ["p", "p", None, None]})
    assert information_gain(X, [0, 0, 1, 1])["a"] == 0
    assert information_gain(X, [0, 0, 1, 1], gaps="level")["a"] == pytest.approx(1)
