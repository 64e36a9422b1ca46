"""The main job: rank rows by their chance of a rare class, and say how good the ranking is."""

from paystreak.ranking._campaign import Campaign
from paystreak.ranking._profit import CutOff
from paystreak.ranking._ranker import Ranker
from paystreak.ranking._recipe import ClassicRecipe

__all__ = ["Campaign", "ClassicRecipe", "CutOff", "Ranker"]
