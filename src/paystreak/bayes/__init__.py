"""Bayesian classifiers."""

from paystreak.bayes._aode import AODE
from paystreak.bayes._naive_bayes import NaiveBayes

__all__ = ["AODE", "NaiveBayes"]
