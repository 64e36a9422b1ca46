"""The main job: rank rows by their chance of a rare class, and say how good the ranking is."""

from paystreak.ranking._classic._recipe import ClassicRecipe
from paystreak.ranking._lists._campaign import Campaign
from paystreak.ranking._lists._profit import CutOff
from paystreak.ranking._ranker import Ranker

__all__ = ["Campaign", "ClassicRecipe", "CutOff", "Ranker"]
