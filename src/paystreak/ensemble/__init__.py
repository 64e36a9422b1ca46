"""Learners that are made of many models, or of one that is trained many times."""

from paystreak.ensemble._logit_boost import LogitBoost
from paystreak.ensemble._margin_boost import MarginBoost

__all__ = ["LogitBoost", "MarginBoost"]
