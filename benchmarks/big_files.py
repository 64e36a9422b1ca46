"""Big files.

`paystreak score` on made-up files of 30 columns, from the file to the ordered list. The peer is
DuckDB reading the same file, sorting its IDs by a column and writing them: what any ordered list
costs before a row is scored. The last column is an estimate, at the measured rate. The script needs
8 GB of disk in the temporary folder.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from measuring import PAYSTREAK, head, mixed_rows, process, row, times
from pyarrow import csv, parquet

BLOCK = 500_000
PEER = """import duckdb, sys
duckdb.sql(f"COPY (SELECT id, x0 FROM '{sys.argv[1]}' ORDER BY x0) TO '{sys.argv[2]}'")"""


def write(path, n_rows):
    block = pa.Table.from_pandas(mixed_rows(BLOCK, 20, 9, seed=1).drop(columns="outcome"))
    block = block.append_column("id", [np.arange(BLOCK)])
    kind = csv.CSVWriter if path.suffix == ".csv" else parquet.ParquetWriter
    with kind(path, block.schema) as writer:
        for start in range(0, n_rows, BLOCK):
            writer.write_table(block.set_column(29, "id", [np.arange(start, start + BLOCK)]))


def main(folder):
    train = mixed_rows(20_000, 20, 9).assign(id=-np.arange(20_000))
    train.to_parquet(folder / "train.parquet")
    for method in ("blend", "aode"):
        terms = ["--target=outcome", "--id=id", f"--method={method}", f"--out={folder / method}"]
        process([*PAYSTREAK, "rank", folder / "train.parquet", *terms])
    head("Rows", "File", "Method", "Reasons", "Time", "Memory", "Over bare sort", "A billion rows")
    for n_rows, suffix, method, reasons in [
        (5_000_000, "csv", "aode", "0"),
        (20_000_000, "csv", "aode", "0"),
        (5_000_000, "parquet", "blend", "0"),
        (20_000_000, "parquet", "blend", "0"),
        (5_000_000, "parquet", "blend", "3"),
    ]:
        data, out = folder / f"{n_rows}.{suffix}", folder / f"list.{suffix}"
        if not data.exists():
            write(data, n_rows)
        model = folder / method / "model.paystreak"
        terms = [f"--out={out}", f"--reasons={reasons}"]
        took, peak, _ = process([*PAYSTREAK, "score", model, data, *terms])
        peer = process([sys.executable, "-c", PEER, data, out])[0]
        cost = (f"{took:.0f} s", f"{peak / 1e3:.1f} GB", times(took / peer))
        hours = 1e9 / n_rows * took * os.cpu_count() / 3600
        row(f"{n_rows:,}", suffix, f"`{method}`", reasons, *cost, f"{hours:.1f} core-hours")


with tempfile.TemporaryDirectory() as name:
    main(Path(name))
