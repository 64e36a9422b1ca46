"""`paystreak rank` beside default CatBoost on the public tables: AUC, calibration and time.

    python quality.py [blend|aode] [--without-catboost]

Our time is the whole command's; CatBoost's is its fit and predict alone.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import DATA, PAYSTREAK, process, public_splits
from sklearn.metrics import log_loss, roc_auc_score

METHOD = "aode" if "aode" in sys.argv else "blend"
PEERS = json.loads((DATA / "bench" / "peers.json").read_text())


def measure(split, folder):
    split.train.assign(outcome=split.y_train).to_parquet(folder / "train.parquet")
    split.test.to_parquet(folder / "score.parquet")
    line = (
        f"rank train.parquet score.parquet --target outcome --positive 1 --method {METHOD} --json"
    )
    seconds, _, output = process([*PAYSTREAK, *line.split()], cwd=folder)
    summary, y = json.loads(output), split.y_test
    p = pd.read_csv(folder / "paystreak-out" / "ranking.csv").sort_values("row")["probability"]
    for warning in summary["warnings"]:
        print(f"{split.name}: {warning}", file=sys.stderr)
    row = {
        "auc": roc_auc_score(y, p),
        "claimed": summary["auc"],
        "best_peer": max(PEERS[split.name].values()),
        "standard_errors_off": abs(p.mean() - y.mean()) / np.sqrt(y.var() / len(y)),
        "log_loss": log_loss(y, p),
        "seconds": seconds,
        "trees": sum(member["trees"] for member in summary["members"]),
        "leak_alarms": sum("give the class away" in warning for warning in summary["warnings"]),
        "other_alarms": sum(
            "give the class away" not in warning for warning in summary["warnings"]
        ),
    }
    if "--without-catboost" in sys.argv:
        return row
    from peers import peer_scores

    start = time.perf_counter()
    theirs = peer_scores("catboost", split)
    return row | {
        "catboost_seconds": time.perf_counter() - start,
        "catboost_log_loss": log_loss(y, theirs),
    }


with tempfile.TemporaryDirectory() as name:
    results = pd.DataFrame({s.name: measure(s, Path(name)) for s in public_splits((0, 1))}).T
by_table = results.groupby(lambda name: name.split("/")[0], sort=False).mean()
by_table.loc["mean"] = by_table.mean()
print(by_table.assign(lead=by_table["auc"] - by_table["best_peer"]).round(4).to_string())
print("Most standard errors between mean probability and rate:")
print(results["standard_errors_off"].nlargest(3).round(2).to_string())
