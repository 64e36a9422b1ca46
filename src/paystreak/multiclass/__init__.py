"""Many classes from learners of two."""

from paystreak.multiclass._schemes import OneVsOne, OneVsRest, OutputCode

__all__ = ["OneVsOne", "OneVsRest", "OutputCode"]
