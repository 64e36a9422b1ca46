"""Decision trees."""

from paystreak.trees._c45 import C45
from paystreak.trees._outline import Node

__all__ = ["C45", "Node"]
