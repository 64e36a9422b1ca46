"""What the benchmarks share: timers, Weka, and the folder of public tables."""

import json
import os
import subprocess
import sys
import tempfile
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


def weka_fit(learner, train, test=None):
    """The seconds that Weka takes to fit, and WekaTimer's figure to check the result by."""
    import paystreak

    with tempfile.TemporaryDirectory() as folder:
        files = [str(Path(folder, name)) for name in ("train.arff", "test.arff")]
        for frame, file in zip((train, train[:1] if test is None else test), files, strict=True):
            paystreak.write(frame, file)
        timer = str(Path(__file__).with_name("WekaTimer.java"))
        output = process([*JAVA, timer, *files, *f"weka.{learner}".split()])[2]
    return tuple(map(float, output.split()[-2:]))


def mixed_rows(n_rows, n_numbers, n_nominal, gaps=0.05, seed=0):
    """A made-up table whose last column, the class, rests on sums and products of the others."""
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(seed)
    numbers, codes = rng.normal(size=(n_numbers, n_rows)), rng.integers(4, size=(n_nominal, n_rows))
    signal = numbers[0] + numbers[1] * numbers[2] + np.sin(2 * numbers[3]) + numbers[4:8].sum(0) / 2
    signal += sum((column == 0) - 0.25 for column in codes[:3])
    columns = {f"x{j}": column.round(3) for j, column in enumerate(numbers)}
    columns |= {f"n{j}": pd.Categorical.from_codes(c, [*"abcd"]) for j, c in enumerate(codes)}
    frame = pd.DataFrame(columns).mask(rng.random((n_rows, len(columns))) < gaps)
    hits = signal + rng.logistic(size=n_rows) / 2 > 0.5
    return frame.assign(outcome=pd.Categorical.from_codes(hits.astype(int), ["no", "yes"]))
