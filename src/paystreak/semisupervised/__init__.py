"""Learning from unlabelled rows too."""

from paystreak.semisupervised._co_training import CoTraining

__all__ = ["CoTraining"]
