"""Spoil the tests' model files at random, and load and use what comes of it.

    python fuzz/model_file.py [SECONDS] [SEED]

Kernels are compiled with bounds checks here, so a read outside an array raises. A file must be
refused with a PaystreakError, or else work. Each other outcome is printed once, with its cause.
"""

import faulthandler
import io
import json
import os
import random
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from pathlib import Path

os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(Path(tempfile.gettempdir(), "paystreak-fuzz"))
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numpy as np
from models.specimens import FOLDER, answers

import paystreak
from paystreak.deploy import to_sql
from paystreak.report import model_text

ODD = [None, True, -1, 0, 1, 2, 7, 2**31, 2**63, -(2**40), 0.5, 1e308, "", "x", [], {}, [0], [[]]]
ODD += [{"float": "nan"}, {"float": "inf"}, {"array": 0}, {"array": 1}, {"objects": []}]
PATIENCE, MOST_BYTES = 60, 4 * 2**30


def places(node):
    """Each (container, key) under a JSON node."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def spoil_json(content, rng):
    document = json.loads(content)
    every = list(places(document))
    (node, key), (other, other_key) = rng.choice(every), rng.choice(every)
    old, way = node[key], rng.randrange(5)
    if way == 0:
        del node[key]
    elif way == 1 and isinstance(old, list | int):
        node[key] = old + (old[-1:] if isinstance(old, list) else rng.choice([-1, 1]))
    else:
        node[key] = json.loads(json.dumps(other[other_key])) if way == 2 else rng.choice(ODD)
    return json.dumps(document), f"{key}: {old!r:.40}, way {way}"


def spoil_array(content, rng):
    array, way = np.load(io.BytesIO(content)), rng.randrange(8)
    if way == 0:
        array = array.astype(rng.choice(["i1", "u1", "i4", "i8", "u8", "f2", "f4", "f8", "?"]))
    elif way == 1:
        array = rng.choice([array[:-1], array[..., :-1], array[:0], array.T, array[None]])
    elif way == 2:
        array = np.concatenate([array, array[:1]])
    elif array.size:
        odd = [-1, -2, 0, 1, array.max() + 1, len(array), 10**6, 2**31 - 1, np.nan, np.inf]
        where = rng.randrange(array.size) if way > 3 else slice(None)
        array.flat[where] = np.array(rng.choice(odd)).astype(array.dtype)
    np.save(spoilt := io.BytesIO(), array)
    return spoilt.getvalue(), f"{array.dtype}{array.shape}, way {way}"


def spoil_bytes(content, rng):
    place = rng.randrange(min(len(content), rng.choice([128, 10**9])))
    tail = content[place + 1 :] * (rng.random() < 0.8)
    return content[:place] + bytes([rng.randrange(256)]) + tail, f"byte {place}"


def spoilt(path, rng):
    if rng.random() < 0.1:
        return spoil_bytes(path.read_bytes(), rng)
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    name = "model.json" if rng.random() < 0.4 else rng.choice(list(entries))
    spoil = spoil_json if name == "model.json" else spoil_array
    entries[name], how = (spoil_bytes if rng.random() < 0.05 else spoil)(entries[name], rng)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for entry in entries.items():
            archive.writestr(*entry)
    return content.getvalue(), f"{name} {how}"


def use(model):
    answers(model)
    model_text(model)
    if isinstance(model, paystreak.Ranker):
        to_sql(model, "sqlite")
    if hasattr(model, "partial_fit"):
        rows = paystreak.read(FOLDER / "rows.csv", model=model)
        model.partial_fit(rows, np.resize(model.classes_, len(rows)))


class Hang(BaseException):
    pass


def give_up(*_):
    raise Hang


def main(seconds=600, seed=0):
    files, rng = sorted(FOLDER.glob("format-*/*.paystreak")), random.Random(seed)
    for path in files:
        use(paystreak.load(path))
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    signal.signal(signal.SIGALRM, give_up)
    end, seen, n_tried, n_used = time.monotonic() + seconds, set(), 0, 0
    while time.monotonic() < end:
        content, how = spoilt(path := rng.choice(files), rng)
        signal.alarm(PATIENCE)
        faulthandler.dump_traceback_later(2 * PATIENCE, exit=True)  # a kernel hears no alarm
        n_tried += 1
        try:
            use(paystreak.load(io.BytesIO(content)))
            n_used += 1
        except (Exception, Hang) as caught:
            error = caught.__cause__ if isinstance(caught.__cause__, MemoryError) else caught
            if isinstance(error, paystreak.PaystreakError):
                continue
            frames = [f for f in traceback.extract_tb(error.__traceback__) if "src" in f.filename]
            last = frames[-1] if frames else traceback.extract_tb(error.__traceback__)[-1]
            if (
                cause := f"{type(error).__name__} {Path(last.filename).name}:{last.lineno}"
            ) not in seen:
                seen.add(cause)
                print(f"{path.stem} {how}: {cause} {error!s:.60}", flush=True)
    print(f"{n_tried:,} files, {n_used:,} usable, {len(seen)} findings")
    return bool(seen)


faulthandler.enable()
warnings.simplefilter("ignore")
sys.exit(main(*map(int, sys.argv[1:])))
