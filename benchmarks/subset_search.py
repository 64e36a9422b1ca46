"""All 16,383 subsets of 14 columns, in 10 folds of 18,000 rows, against Weka's wrapper search."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import DATA, JAVA, best_seconds

import paystreak
from paystreak.evaluate import stratified_folds
from paystreak.select import score_subsets

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "synthetic.arff"
    subprocess.run([sys.executable, DATA / "weka" / "make_synthetic.py", path], check=True)
    baseline = [*JAVA, DATA / "weka" / "WrapperBaseline.java", path, "--sample", "100"]
    weka = float(re.search(r"would take (\d+) s", subprocess.check_output(baseline, text=True))[1])
    X = paystreak.read(path)

y = X.pop("class")
folds = stratified_folds(y, 10, random_state=0)
accuracy, log_loss = (
    best_seconds(score_subsets, X, y, folds, scoring) for scoring in ("accuracy", "neg_log_loss")
)
area = best_seconds(score_subsets, X, y, folds, "roc_auc", repeats=1)
print(f"Weka, from a sample of 100 subsets: {weka:.0f} s")
print(f"accuracy: {accuracy:.3f} s, {weka / accuracy:,.0f} times as fast as Weka")
print(f"log loss: {log_loss:.3f} s, {log_loss / accuracy:.2f} times the time of accuracy")
print(f"AUC: {area:.1f} s, {area / accuracy:.0f} times the time of accuracy")
