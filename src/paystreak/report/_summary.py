"""A run as the plain data of ``summary.json``."""

import dataclasses
import hashlib
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from paystreak.core._labels import label_text
from paystreak.io._pieces import files_of
from paystreak.jobs._rank_request import RankRequest
from paystreak.jobs._ranking import RankResult
from paystreak.ranking import Ranker
from paystreak.ranking._findings import Findings
from paystreak.ranking._lists._listing import Listing
from paystreak.ranking._lists._profit import CAVEAT
from paystreak.report._command import command_line

_PACKAGES = (
    "paystreak",
    "lightgbm",
    "numba",
    "numpy",
    "pandas",
    "pyarrow",
    "scikit-learn",
    "scipy",
)


def summary(result: RankResult, list_format: str) -> dict[str, Any]:
    """Nothing here depends on the time, the thread count or where the outputs go."""
    settings = _settings(result.request) | {"format": list_format}
    files = [file for path in result.request.inputs for file in files_of(path)]
    return findings_summary(result) | {
        "command": _command(settings),
        "settings": settings,
        "inputs": [{"path": path, "sha256": _checksum(path)} for path in files],
        "versions": {"python": platform.python_version()} | {n: version(n) for n in _PACKAGES},
    }


def findings_summary(result: Findings) -> dict[str, Any]:
    ranker, census = result.ranker, result.ranker._census
    return {
        "method": ranker.method,
        "target": result.target,
        "positive": label_text(ranker.positive_),
        "labelled_rows": census.rows,
        "positives": census.positives,
        "sampled_from": result.sampled_from,
        "auc": ranker.auc_,
        "auc_interval": ranker.auc_interval_,
        "folds": census.folds,
        "ranked": result.ranked,
        **listing_summary(result.listing),
        "warnings": result.warnings,
        "notes": result.notes,
        "attributes": ranker.attributes_,
        "importance": ranker.importance_.to_dict(),
        "members": ranker.members_.to_dict("records"),
        "trials": ranker.trials_.to_dict("records"),
        "classic": None if result.added is None else _classic(ranker, result.added),
        "deciles": ranker.deciles_.to_dict("records"),
        "segments": None if result.segments is None else result.segments.to_dict("records"),
    }


def listing_summary(listing: Listing) -> dict[str, Any]:
    best = listing.cut_off
    return {
        "listed_rows": listing.n_rows,
        "cut_off": None if best is None else dataclasses.asdict(best) | {"caveat": CAVEAT},
        "warnings": listing.warnings,
        "notes": listing.notes,
    }


def _classic(ranker: Ranker, added: pd.DataFrame) -> dict[str, Any]:
    record = ranker._classic()
    search = record.search
    return {
        "shortlist": search._schema.names,
        "n_subsets": search.n_subsets_,
        "scoring": search.scoring,
        "rounds": ranker.rounds_.to_dict("records"),
        "t_test": search.t_test_ and dataclasses.asdict(search.t_test_),
        "selected": search.selected_,
        "unlabelled_rows": record.added.n_offered,
        "added": added.to_dict("records"),
        "stages": ranker.stages_.to_dict("records"),
    }


def _settings(request: RankRequest) -> dict[str, Any]:
    settings = dict(vars(request))
    # The request's own `exclude`, a file, stands for the campaign's list of IDs.
    campaign, reading = vars(settings.pop("campaign")), vars(settings.pop("reading"))
    return settings | campaign | reading | {"exclude": request.exclude}


def _command(settings: dict[str, Any]) -> str:
    """The command that reproduces the run. Options at their defaults are left out."""
    defaults = _settings(RankRequest(Path(), None, "")) | {
        "format": "csv",
        "method": None,
        "seed": None,
    }
    given = {name: value for name, value in settings.items() if value != defaults[name]}
    return command_line("rank", [given.pop("train"), given.pop("score", None)], given)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
