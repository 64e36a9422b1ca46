"""Choosing columns: by their own merit, or by searching subsets of them."""

from paystreak.select._all_subsets import score_subsets
from paystreak.select._gain import gain_ratio, information_gain
from paystreak.select._search import SubsetSearch

__all__ = ["SubsetSearch", "gain_ratio", "information_gain", "score_subsets"]
