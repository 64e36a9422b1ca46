"""Writing a run's files, all of them or none."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from paystreak.core import _progress
from paystreak.core._files import replacing
from paystreak.core._model_file import save
from paystreak.core._schema import kind_of
from paystreak.io._read import file_format
from paystreak.io._write import write_as
from paystreak.ranking._job import RankResult
from paystreak.report._json import as_json
from paystreak.report._page import report_html
from paystreak.report._summary import summary

# A spreadsheet runs text that begins so, unless it is just a signed number.
_FORMULA = re.compile(r"(?![+-]?\d+(\.\d+)?\Z)(\s*[=+\-@]|[\t\r])")


def output_paths(folder: Path, list_format: str) -> list[Path]:
    names = ["summary.json", "report.html", "model.paystreak", "ranking.csv"]
    return [folder / name for name in names + ["ranking.xlsx"] * (list_format == "xlsx")]


def write_outputs(result: RankResult, folder: Path, list_format: str) -> dict[str, Any]:
    """Write the list, the summary, the report and the model. Return the summary."""
    with _progress.task("Writing"), replacing(*output_paths(folder, list_format)) as drafts:
        summary_file, report_file, model_file, *list_files = drafts
        facts = summary(result, list_format)
        write_text(as_json(facts, ascii_only=False) + "\n", summary_file)
        write_text(report_html(result, facts), report_file)
        save(result.ranker, model_file)
        for path in list_files:
            write_list(result.listing.table, path)
    return facts


def write_text(text: str, path: Path) -> None:
    path.write_bytes(text.encode(errors="replace"))


def write_list(table: pd.DataFrame, path: Path) -> None:
    """Write a table of results so that a spreadsheet shows its text, and runs none of it."""
    if file_format(path) not in (".xlsx", ".parquet", ".pq", ".arff"):
        table = table.copy(deep=False)
        for name, column in table.items():
            if kind_of(column) == "nominal":
                table[name] = column.astype(object).map(_inert)
        table = table.rename(columns=_inert)
    write_as(table, path, "ranking")


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
