"""The classic recipe and its helpers beside Weka, on the demo's made-up table.

python classic.py          speed
python classic.py stages   held-out AUC after each stage, on the public tables
"""

import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import pandas as pd
from measuring import DATA, JAVA, best_seconds, public_splits, weka_fit

import paystreak
from paystreak.ensemble import LogitBoost
from paystreak.preprocess import MDLDiscretizer
from paystreak.ranking import ClassicRecipe
from paystreak.ranking._demo import write_demo
from paystreak.trees import NBTree

CROSS_VALIDATIONS = 16_383 + 62 * 10 + 28 * 25 + 7 * 100 + 2 * 1000


def speed(folder):
    request, _ = write_demo(folder, "classic")
    X, pool = paystreak.read(request.train), paystreak.read(request.score)
    y = X.pop(request.target)
    X = X.drop(columns=request.id)
    recipe = ClassicRecipe(random_state=0)
    ours = best_seconds(recipe.fit, X, y, unlabelled=pool, repeats=2)
    shortlist = list(recipe.search_.feature_names_in_)
    print(f"Shortlist of {len(shortlist)}, winner of {len(recipe.search_.selected_)}")

    # Weka is timed on the demo's best 14 columns, the size that the 20,403 come from.
    best = paystreak.select.information_gain(X, y).nlargest(14).index
    nominal = MDLDiscretizer("better_encoding").fit_transform(X[best], y)
    paystreak.write(nominal.assign(outcome=y), folder / "best.arff")
    baseline = [
        *JAVA,
        DATA / "weka" / "WrapperBaseline.java",
        folder / "best.arff",
        "--sample",
        "100",
    ]
    weka = float(re.search(r"would take (\d+) s", subprocess.check_output(baseline, text=True))[1])
    weka *= CROSS_VALIDATIONS / 16_383
    print(f"The recipe: {ours:.1f} s; Weka's {weka:,.0f} s is {weka / ours:.0f} times as long")

    for learner, name, table in (
        (LogitBoost(25), "classifiers.meta.LogitBoost -I 25", X[best]),
        (LogitBoost(25), "classifiers.meta.LogitBoost -I 25", nominal),
        (NBTree(), "classifiers.trees.NBTree", nominal),
    ):
        rows, kind = table.assign(outcome=y), "discretised" if table is nominal else "raw"
        theirs, accuracy = weka_fit(name, rows, rows)
        ours = best_seconds(learner.fit, table, y)
        print(
            f"{type(learner).__name__}, {kind}: {ours:.3f} s, {theirs / ours:.0f} times Weka's "
            f"speed; training accuracy {learner.score(table, y):.4f}, Weka's {accuracy:.4f}"
        )


def stages():
    rows = {}
    for split in public_splits((0,)):
        ranker = paystreak.Ranker("classic", positive=1)
        found = ranker.fit(split.train, split.y_train, unlabelled=split.test).stages_
        rows[split.name] = [
            *found["held_out_auc"].iloc[[0, 1, 2, 3, 13, -1]],
            found["training_auc"].iloc[-1],
            paystreak.evaluate.auc(split.y_test, ranker.decision_function(split.test)),
        ]
        print(split.name, file=sys.stderr)
    names = ["shortlist", "search", "racing", "co-training", "SVB", "EDGB", "training", "test"]
    table = pd.DataFrame(rows, index=names).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())


warnings.simplefilter("ignore", paystreak.PaystreakWarning)
with tempfile.TemporaryDirectory() as name:
    stages() if "stages" in sys.argv else speed(Path(name))
