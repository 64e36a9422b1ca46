"""Association rules."""

from paystreak.associate._apriori import Apriori

__all__ = ["Apriori"]
