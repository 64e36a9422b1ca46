"""Filters that prepare columns for a learner."""

from paystreak.preprocess._discretizer import MDLDiscretizer

__all__ = ["MDLDiscretizer"]
