"""The demo's time, memory, model size and scoring rate, and the same job at ten times the rows."""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

from measuring import PAYSTREAK, best_seconds, process

# Run in a process of its own, so that this one stays small until the others have been measured.
WRITE = """
import pathlib, sys
from paystreak.ranking._demo import write_demo
write_demo(pathlib.Path(sys.argv[1]), "blend", 180_000, 60_000)
"""
# The demo with no reasons, no checks for leaks, repeats and drift, no profiles and no report.
BARE = """
import sys
from paystreak.cli import main
from paystreak.ranking import _campaign, _demo, _ranker, _training
from paystreak.report import _outputs
nothing = lambda *arguments: []
_demo.Campaign = lambda **options: _campaign.Campaign(reasons=0)
_training.leak_warnings = _training.duplicate_warnings = _ranker.Ranker._compare = nothing
_training._profiles = lambda *arguments: ()
_outputs.report_html = lambda *arguments: ""
main()
"""


def rank(folder, method):
    files = [folder / f"made_up_{name}.csv" for name in ("labelled", "unlabelled")]
    options = f"--target upgraded --id customer_id --method {method} --out".split()
    return process([*PAYSTREAK, "rank", *files, *options, folder / "again"])


with tempfile.TemporaryDirectory() as name:
    folder, methods = Path(name), sys.argv[1:] or ["blend", "aode"]
    subprocess.run([sys.executable, "-c", WRITE, folder / "large"], check=True)
    for method in methods:
        demo = ["demo", "--method", method, "--out"]
        runs = [
            (
                process([*PAYSTREAK, *demo, folder / method]),
                process([sys.executable, "-c", BARE, *demo, folder / "bare"]),
            )
            for _ in range(3)
        ]
        (time, memory, output), (bare, _, _) = map(min, zip(*runs, strict=True))
        small, large = rank(folder / method, method), rank(folder / "large", method)
        size = (folder / method / "model.paystreak").stat().st_size / 1e6
        print(f"{method}: {time:.1f} s, {memory:.0f} MB, model file {size:.2f} MB")
        print(f"  {output.splitlines()[-1]}")
        print(f"  reasons, warnings and the report add {time / bare - 1:.0%} to {bare:.1f} s")
        print(f"  ten times the rows: {large[0] / small[0]:.1f} times the time, {large[1]:.0f} MB")

    import paystreak

    warnings.simplefilter("ignore")
    rows = paystreak.read(folder / "large" / "made_up_unlabelled.csv")
    for method in methods:
        ranker = paystreak.load(folder / method / "model.paystreak")
        alone, listed = (
            len(rows) / best_seconds(f, rows, repeats=1)
            for f in (ranker.predict_proba, ranker.rank)
        )
        print(f"{method}: {alone:,.0f} rows scored a second; {listed:,.0f} listed with reasons")
