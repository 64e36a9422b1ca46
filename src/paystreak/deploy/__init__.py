"""Taking a model to where the rows are."""

from paystreak.deploy._sql import to_sql

__all__ = ["to_sql"]
