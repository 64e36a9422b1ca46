"""AODE.

Fitting to 1,000,000 made-up rows of 20 nominal columns, and scoring them all. The probabilities
are checked against Weka's.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import JAVA, best_seconds, head, row, seconds, times
from skbn import AnDE

import paystreak
from paystreak.bayes import AODE

rng = np.random.default_rng(0)
y = (rng.random(1_000_000) < 0.12).astype(int)
codes = np.column_stack(
    [
        np.where(rng.random(len(y)) < 0.1, y, rng.integers(arity, size=len(y)))
        for arity in np.resize([2, 3, 4, 5, 8, 12], 20)
    ]
)
X, labels = pd.DataFrame(codes).add_prefix("a").astype("category"), pd.Categorical(y)


def ours():
    return AODE().fit(X, labels).predict_proba(X)


def scikit_bayes():
    model = AnDE(n_dependence=1, categorical_features=list(range(20)), n_jobs=-1)
    return model.fit(codes, y).predict_proba(codes)


with tempfile.TemporaryDirectory() as folder:
    paystreak.write(X.assign(y=labels), Path(folder) / "table.arff")
    command = [*JAVA, Path(__file__).with_name("AodeBaseline.java"), Path(folder) / "table.arff"]
    weka, checksum = map(float, subprocess.check_output(command).split())
np.testing.assert_allclose(ours()[:, 1].sum(), checksum, rtol=1e-9)
own, other = best_seconds(ours), seconds(scikit_bayes)
head("Paystreak", "Weka takes", "scikit-bayes takes")
row(f"{own:.2f} s", times(weka / own), times(other / own))
