"""Writing a table in the format that a file's suffix names."""

import csv
import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from paystreak.core._errors import PaystreakError
from paystreak.core._files import PathLike, replacing
from paystreak.core._frames import as_frame
from paystreak.core._labels import label_text
from paystreak.core._schema import factorize
from paystreak.core._threads import chunks
from paystreak.io._arff_write import write_arff
from paystreak.io._read import file_format
from paystreak.io._workbook_write import write_workbook

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t"}
_PACKED = (".xlsx", ".parquet", ".pq")


def write(frame: Any, path: PathLike) -> None:
    """Write a table as .csv, .tsv or .arff (each also with .gz), .xlsx or .parquet.

    The file is replaced whole or not at all. The index is not written, and no value is changed.
    """
    target = Path(path)
    check_writable(target)
    with replacing(target) as (draft,):
        write_as(as_frame(frame), draft, target.name.partition(".")[0] or "table")


def check_writable(path: Path) -> None:
    suffix = file_format(path)
    if suffix not in (*_SEPARATORS, ".arff", *_PACKED) or (
        suffix in _PACKED and path.suffix.lower() == ".gz"
    ):
        raise PaystreakError(
            f"Cannot write {path}: its suffix names no format that Paystreak writes. Use .csv, "
            ".tsv or .arff (each also with .gz), .xlsx or .parquet."
        )


def write_as(frame: pd.DataFrame, path: Path, title: str) -> None:
    """Write straight to `path`, which the caller has checked and will move into place."""
    suffix = file_format(path)
    if suffix == ".xlsx":
        write_workbook(frame, path)
    elif suffix in _PACKED:
        plain = frame.copy(deep=False)
        plain.attrs = {}
        plain.to_parquet(path, index=False)
    else:
        with _text_file(path) as file:
            if suffix == ".arff":
                write_arff(frame, file, title)
            else:
                _write_separated(frame, file, _SEPARATORS[suffix])


@contextmanager
def _text_file(path: Path) -> Iterator[TextIO]:
    with path.open("wb") as raw:
        packed = path.suffix.lower() == ".gz"
        binary = gzip.GzipFile("", "wb", 6, raw, mtime=0) if packed else raw
        with io.TextIOWrapper(binary, encoding="utf-8", newline="") as file:
            yield file


def _write_separated(frame: pd.DataFrame, file: TextIO, separator: str) -> None:
    columns = []
    for _, series in frame.items():
        codes, values = factorize(series)
        columns.append((codes, np.array([*map(label_text, values), ""], dtype=object)))
    if not all("".join(texts).isascii() for texts in [frame.columns, *(t for _, t in columns)]):
        file.write("\ufeff")  # without this mark, Excel reads UTF-8 as the local code page
    writer = csv.writer(file, delimiter=separator)
    writer.writerow(frame.columns)
    for rows in chunks(len(frame), 10_000):
        cells = zip(*(texts[codes[rows]] for codes, texts in columns), strict=True)
        # A row of bare separators would be skipped when read, so its first cell says "missing".
        writer.writerows(row if any(row) else ("?", *row[1:]) for row in cells)
