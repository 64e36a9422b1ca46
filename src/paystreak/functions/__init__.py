"""Learners that fit a smooth function of the columns."""

from paystreak.functions._logistic import Logistic
from paystreak.functions._rbf import RBFNetwork

__all__ = ["Logistic", "RBFNetwork"]
