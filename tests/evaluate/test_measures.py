import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from paystreak import PaystreakError, evaluate


def test_worked_examples():
    y, p = [1, 0, 1, 0], [0.5, 0.5, 0.25, 0.0]
    assert evaluate.auc(y, p) == (0.5 + 1 + 0 + 1) / 4
    assert evaluate.quadratic_loss(y, p) == 2 * (0.25 + 0.25 + 0.5625 + 0) / 4
    assert evaluate.informational_loss(y, p) == (1 + 1 + 2 + 0) / 4
    assert evaluate.zero_one_loss(y, [1, 0, 0, 0]) == 0.25
    assert evaluate.kappa(y, [1, 0, 0, 0]) == 0.5
    # In the order no, no, yes the gaps are 2 and 1.
    assert evaluate.d1([0, 0, 1], [3, 2, 1]) == 1.5
    assert evaluate.d2([0, 0, 1], [3, 2, 1]) == 3


def test_agrees_with_scikit_learn_under_weights_and_ties(rng):
    y, guess = rng.integers(2, size=(2, 300))
    p, w = rng.uniform(0.1, 0.9, 300).round(1), {"sample_weight": rng.random(300)}
    assert evaluate.auc(y, p, **w) == pytest.approx(metrics.roc_auc_score(y, p, **w))
    assert evaluate.kappa(y, guess, **w) == pytest.approx(metrics.cohen_kappa_score(y, guess, **w))
    nats = metrics.log_loss(y, p, **w)
    assert evaluate.informational_loss(y, p, **w) == pytest.approx(nats / np.log(2))


def test_d1_and_d2_equal_the_sums_over_pairs(rng):
    y, scores = rng.random(500) < 0.2, rng.random(500).round(2)
    ranked = y[np.argsort(-scores, kind="stable")]
    gaps = np.subtract.outer(np.flatnonzero(ranked), np.flatnonzero(~ranked))
    assert evaluate.d1(y, scores) == pytest.approx((1 / gaps[gaps > 0]).sum())
    assert evaluate.d2(y, scores) == gaps[gaps > 0].sum()


def test_the_auc_interval_covers_the_truth_as_often_as_it_claims(rng):
    y, truth = np.arange(300) < 40, stats.norm.cdf(1 / np.sqrt(2))
    intervals = np.array([evaluate.auc_interval(y, rng.normal(y)) for _ in range(600)])
    assert 0.925 < ((intervals[:, 0] < truth) & (truth < intervals[:, 1])).mean() < 0.975


def test_copies_in_one_group_do_not_narrow_the_interval(rng):
    y = np.arange(200) < 50
    scores, rows = rng.normal(y), np.repeat(np.arange(200), 5)
    copied = evaluate.auc_interval(y[rows], scores[rows], groups=rows)
    assert copied == pytest.approx(evaluate.auc_interval(y, scores), abs=2e-3)


def test_a_perfect_order_of_few_rows_is_not_certain():
    low, high = evaluate.auc_interval([0, 0, 0, 1, 1, 1], range(6))
    assert (low, high) == (pytest.approx(0.025 ** (1 / 3)), 1)


def test_one_class_has_no_auc():
    with pytest.raises(PaystreakError, match="needs two classes"):
        evaluate.auc([1, 1], [0.2, 0.4])


def test_folds_spread_every_class_evenly(rng):
    y = rng.choice(list("abc"), 103, p=[0.8, 0.15, 0.05])
    folds = evaluate.stratified_folds(y, 10, random_state=0)
    counts = pd.crosstab(folds, y, margins=True).iloc[:-1]
    assert len(counts) == 10
    assert (counts.max() - counts.min()).max() == 1
    assert np.array_equal(folds, evaluate.stratified_folds(y, 10, random_state=0))
    assert not np.array_equal(folds, evaluate.stratified_folds(y, 10, random_state=1))


def test_the_corrected_t_test():
    # The mean is 2 and the variance 1, so t = 2 / sqrt(1/3 + 1/9) = 3.
    test = evaluate.corrected_t_test([1, 2, 3], n_train=90, n_test=10)
    assert (test.statistic, test.degrees_of_freedom) == (pytest.approx(3), 2)
    assert test.p_value == pytest.approx(2 * stats.t.sf(3, 2))
    assert evaluate.corrected_t_test([0, 0], 9, 1).p_value == 1
    assert evaluate.corrected_t_test([1, 1], 9, 1).p_value == 0
