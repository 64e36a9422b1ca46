"""The subset search.

All 16,383 subsets of 14 columns, in 10 folds of 18,000 made-up rows, beside Weka's wrapper search,
which is timed on 100 subsets. Most of our time goes in BLAS's matrix product.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import DATA, best_seconds, head, row, times, weka_search_seconds

import paystreak
from paystreak.evaluate import stratified_folds
from paystreak.select import score_subsets

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "synthetic.arff"
    subprocess.run([sys.executable, DATA / "weka" / "make_synthetic.py", path], check=True)
    weka = weka_search_seconds(path)
    X = paystreak.read(path)

y = X.pop("class")
folds = stratified_folds(y, 10, random_state=0)
accuracy, log_loss = (
    best_seconds(score_subsets, X, y, folds, scoring) for scoring in ("accuracy", "neg_log_loss")
)
area = best_seconds(score_subsets, X, y, folds, "roc_auc", repeats=1)
head("Scored by", "Paystreak", "Against")
row("Accuracy", f"{accuracy:.2f} s", f"Weka takes {times(weka / accuracy)}")
for name, took in (("Log loss", log_loss), ("AUC", area)):
    row(name, f"{took:.2f} s", f"{times(took / accuracy)} the time by accuracy")
