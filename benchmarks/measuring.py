"""What the benchmarks share: timers, Weka, and the folder of public tables."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

#: Holds bench/ (the splits and the peers' figures), data/tables/ and weka/. It is not shipped,
#: since several of the tables may not be passed on.
DATA = Path(os.environ.get("PAYSTREAK_BENCH_DATA", Path(__file__).resolve().parents[2] / "shared"))
JAVA = ["java", "-Xmx8g", "-cp", "/usr/share/java/weka.jar"]
PAYSTREAK = [sys.executable, "-m", "paystreak"]


def seconds(function, *arguments, **keywords):
    start = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - start


def best_seconds(function, *arguments, repeats=3, **keywords):
    """The least of a few timings, after one call to warm up."""
    function(*arguments, **keywords)
    return min(seconds(function, *arguments, **keywords) for _ in range(repeats))


def process(command, **keywords):
    """Run a command. Return its wall seconds, its peak resident MB and its output."""
    start = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, **keywords
    ) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6, output


def public_splits(quarters):
    """Each public table, split with each of `quarters` held out."""
    import pandas as pd

    sys.path.insert(0, str(DATA / "bench"))
    import tables

    for entry in json.loads((tables.DATA / "manifest.json").read_text()):
        yield from tables.splits(entry, pd.read_parquet(tables.DATA / entry["file"]), quarters)
