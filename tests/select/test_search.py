import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from paystreak import PaystreakError, PaystreakWarning
from paystreak.bayes import AODE
from paystreak.select import SubsetSearch

RACING = [(8, 3), (2, 10)]


@pytest.fixture
def xor(rng):
    """The class is a xor b, with some noise. Neither column tells anything alone."""
    X = pd.DataFrame(rng.choice(["0", "1"], (400, 6)), columns=list("uavbwx"))
    return X, (X["a"] != X["b"]) ^ (rng.random(400) < 0.1)


@pytest.mark.parametrize("scoring", ["accuracy", "neg_log_loss"])
def test_finds_a_pair_that_only_works_together(xor, scoring):
    search = SubsetSearch(scoring, racing=RACING, random_state=0).fit(*xor)
    assert search.selected_ == ["a", "b"]
    assert (search.strategy_, search.n_subsets_) == ("exhaustive", 63)
    assert search.get_support().tolist() == [False, True, False, True, False, False]
    assert search.transform(xor[0][["b", "a"]]).columns.tolist() == ["a", "b"]


def test_each_round_takes_the_best_of_the_one_before(xor):
    rounds = SubsetSearch("roc_auc", racing=RACING, random_state=0).fit(*xor).rounds_
    first, second = (group for _, group in rounds.groupby("round"))
    assert (len(first), *set(first["repeats"]), len(second), *set(second["repeats"])) == (
        8,
        3,
        2,
        10,
    )
    assert first["score"].is_monotonic_decreasing
    assert set(second["subset"]) == set(first["subset"][:2])
    assert (rounds["spread"] > 0).all()


def test_the_smaller_subset_wins_unless_the_test_tells_them_apart():
    rng = np.random.default_rng(3)
    y = rng.random(300) < 0.5
    X = pd.DataFrame({"strong": y ^ (rng.random(300) < 0.2), "weak": y ^ (rng.random(300) < 0.42)})
    search = SubsetSearch("neg_log_loss", racing=[(2, 5)], random_state=0).fit(X, y)
    assert search.rounds_["subset"][0] == ("strong", "weak")
    assert search.t_test_.p_value > 0.05
    assert search.t_test_.degrees_of_freedom == 49
    assert search.selected_ == ["strong"]
    assert search.set_params(significance=1).fit(X, y).selected_ == ["strong", "weak"]


def test_a_threshold_sets_the_first_round(xor):
    search = SubsetSearch(racing=[(3, 2)], threshold=0.8, random_state=0).fit(*xor)
    assert len(search.rounds_) == 16  # every subset that holds both a and b


def test_a_wide_table_is_searched_best_first_and_says_so(rng):
    X = pd.DataFrame(rng.normal(size=(500, 30))).add_prefix("x")
    y = (X["x3"] > 0.5) | (X["x27"] > 0.5)
    with pytest.warns(PaystreakWarning, match="best-first"):
        search = SubsetSearch(racing=[], random_state=0).fit(X, y)
    assert (search.strategy_, search.selected_) == ("best_first", ["x3", "x27"])
    assert search.t_test_ is None


def test_threads_change_nothing_and_it_works_in_a_pipeline(xor):
    one, two = (SubsetSearch(racing=RACING, random_state=1, n_jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one.fit(*xor).rounds_, two.fit(*xor).rounds_, check_exact=True)
    assert cross_val_score(make_pipeline(one, AODE()), *xor, cv=3).mean() > 0.85


@pytest.mark.parametrize("racing", [[3, 4], [(0, 1)], [(2, 1.5)]])
def test_malformed_racing_is_refused(xor, racing):
    with pytest.raises(PaystreakError, match="racing"):
        SubsetSearch(racing=racing).fit(*xor)
