"""The classic recipe.

Held-out AUC after each stage of `--method classic`, on the first split of each public table. The
last two columns are of the finished model: on its own training rows, and on the rows set aside.
"""

import warnings

import numpy as np
from measuring import head, public_splits, row, title_of

from paystreak import PaystreakWarning, Ranker
from paystreak.evaluate import auc

warnings.simplefilter("ignore", PaystreakWarning)
head("Table", "Shortlist", "Search", "Racing", "Co-training", "SVB", "EDGB", "Training", "Test")
figures = []
for split in public_splits((0,)):
    ranker = Ranker("classic", positive=1).fit(split.train, split.y_train, unlabelled=split.test)
    held_out, training = ranker.stages_["held_out_auc"], ranker.stages_["training_auc"]
    test = auc(split.y_test, ranker.decision_function(split.test))
    figures.append([*held_out.iloc[[0, 1, 2, 3, 13, -1]], training.iloc[-1], test])
    row(title_of(split).partition(" (")[0], *(f"{area:.3f}" for area in figures[-1]))
row("**Mean**", *(f"{area:.3f}" for area in np.mean(figures, axis=0)))
