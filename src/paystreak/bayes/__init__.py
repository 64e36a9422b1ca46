"""Bayesian classifiers."""

from paystreak.bayes._aode import AODE
from paystreak.bayes._naive_bayes import NaiveBayes
from paystreak.bayes._weighted import WeightedAODE, WeightedNaiveBayes

__all__ = ["AODE", "NaiveBayes", "WeightedAODE", "WeightedNaiveBayes"]
