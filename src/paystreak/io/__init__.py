"""Files to DataFrames and back."""

from paystreak.io._read import read
from paystreak.io._write import write

__all__ = ["read", "write"]
