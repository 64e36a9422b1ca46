"""The main job from files to results: what `paystreak rank` and `paystreak score` do."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from paystreak.core._errors import PaystreakError, counted
from paystreak.core._frames import WEIGHT_COLUMN
from paystreak.core._habits import Habits
from paystreak.core._labels import label_text, match, name_key
from paystreak.core._schema import Array, Schema
from paystreak.core._settings import configured
from paystreak.io._options import ReadOptions
from paystreak.io._read import Source
from paystreak.ranking._campaign import Campaign, Listing
from paystreak.ranking._ranker import Ranker

_MOST_SEGMENTS = 500


@dataclass(frozen=True)
class RankRequest:
    """Everything that decides a run's results. Fields are named as the command's options are."""

    train: Path
    score: Path | None
    target: str
    positive: str | None = None
    id: str | None = None
    ignore: tuple[str, ...] = ()
    method: str = "blend"
    set: tuple[str, ...] = ()
    effort: str = "normal"
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    segment: str | None = None
    base_rate: float | None = None
    exclude: Path | None = None
    seed: int = 0
    campaign: Campaign = field(default_factory=Campaign)
    reading: ReadOptions = field(default_factory=ReadOptions)

    @property
    def inputs(self) -> list[Path]:
        return [path for path in (self.train, self.score, self.exclude) if path is not None]


@dataclass(frozen=True)
class RankResult:
    """A run's model and list. `ranked` says which rows the list is of.

    `added` has the rows that the classic recipe co-trained on, named as in the list.
    """

    request: RankRequest
    ranker: Ranker
    listing: Listing
    ranked: Literal["score_file", "unlabelled_rows", "out_of_fold"]
    segments: pd.DataFrame | None
    added: pd.DataFrame | None
    notes: list[str]
    warnings: list[str]


def rank_files(request: RankRequest) -> RankResult:
    """Read and check every input, then learn, then list."""
    if request.set and request.method != "classic":
        raise PaystreakError("--set changes the numbers of --method classic, and of no other.")
    recipe = configured("ClassicRecipe", request.set) if request.set else None
    source = Source.open(
        request.train, request.reading, [request.target, *filter(None, [request.id])]
    )
    roles = _roles(source, request)
    ignored = {source.column(name, "--ignore") for name in request.ignore}
    apart = ignored | {name for role, name in roles.items() if role != "segment"}
    inputs = [name for name in source.raw.columns if name not in apart]
    campaign = _with_exclusions(request.campaign, request.exclude, roles.get("id"))
    carried = _carried(source, campaign) if request.score is None else []
    keys = [roles[role] for role in ("id", "group") if role in roles]
    frame = source.frame(as_written=keys, only={*inputs, *roles.values(), *carried})
    X = frame[inputs + ([roles["id"]] if "id" in roles else [])]
    y, weights, groups, time, segments = (
        frame[roles[role]] if role in roles else None
        for role in ("target", "weight", "group", "time", "segment")
    )
    if segments is not None and segments.nunique() > _MOST_SEGMENTS:
        raise PaystreakError(
            f"--segment: {segments.name!r} has {segments.nunique():,} values, and the limit is "
            f"{_MOST_SEGMENTS}. Choose a column with a few, such as a region."
        )
    is_blank = frame[roles["target"]].isna().to_numpy()
    if is_blank.all():
        raise PaystreakError(
            f"No row of {request.train} has a value in {roles['target']!r} to learn from."
        )

    sources, rows = [source], np.flatnonzero(is_blank)
    new = frame.iloc[rows] if len(rows) else None
    if request.score is not None:
        # A column that never varies is not used, and says nothing of what it might hold.
        varying = Schema.of(X[[name for name in inputs if X[name].nunique(dropna=False) > 1]])
        other, new = rows_to_score(
            request.score, request.reading, varying, Habits.of(frame), roles.get("id"), campaign
        )
        sources, rows = [source, other], np.arange(len(new))
    campaign.values(frame if new is None else new)  # a wrong column is better found before the fit

    ranker = Ranker(
        request.method,
        recipe=recipe,
        positive=request.positive,
        effort=request.effort,
        id_column=roles.get("id"),
        base_rate=request.base_rate,
        random_state=request.seed,
    )
    training = ranker._fit(X, y, weights, new, groups, time)
    notes, warnings = _remarks(sources)
    notes += ranker.notes_
    if new is None:
        listing = ranker._held_out_listing(frame, training, campaign)
        if left := len(frame) - len(training.held_out.rows):
            notes.append(
                f"Left {counted(left, 'row')} off the list: no fold tests the earliest rows, or "
                "those of no weight."
            )
    else:
        listing = ranker._listing(new, campaign, rows + 1)
        if request.score is not None and is_blank.any():
            notes.append(
                f"Ignored {counted(is_blank.sum(), 'unlabelled row')} in {request.train.name}."
            )
    return RankResult(
        request,
        ranker,
        listing,
        "score_file" if request.score else "out_of_fold" if new is None else "unlabelled_rows",
        None if segments is None else ranker.quality_by(segments),
        _added(ranker, new, rows + 1) if request.method == "classic" else None,
        notes + listing.notes,
        ranker.warnings_ + warnings + listing.warnings,
    )


def score_file(
    ranker: Ranker,
    path: Path,
    reading: ReadOptions,
    campaign: Campaign,
    id_column: str | None,
    exclude: Path | None,
) -> Listing:
    """List the rows of a file, reading it as the model's training file was read."""
    if id_column is not None:
        ranker = copy.copy(ranker).set_params(id_column=id_column)
    campaign = _with_exclusions(campaign, exclude, ranker.id_column)
    source, frame = rows_to_score(
        path, reading, ranker._needed(), ranker._habits, ranker.id_column, campaign
    )
    if id_column is not None:
        source.column(id_column, "--id")
    listing = ranker._listing(frame, campaign)
    (notes, warnings), (drifted, new_levels) = _remarks([source]), ranker._drift(frame)
    if n_later := ranker._census.later_rows:
        notes.append(
            f"The model was updated with {counted(n_later, 'row')}; its calibration and the rates "
            "in its reasons date from before that."
        )
    return replace(
        listing,
        notes=notes + new_levels + listing.notes,
        warnings=warnings + drifted + listing.warnings,
    )


def _added(ranker: Ranker, new: pd.DataFrame | None, row_numbers: Array) -> pd.DataFrame:
    added = ranker.added_.sort_values("votes", ascending=False, kind="stable", ignore_index=True)
    places = added["row"].to_numpy()
    added = added.assign(row=row_numbers[places], label=added["label"].map(label_text))
    if new is not None and ranker.id_column is not None:
        (j,) = match([ranker.id_column], list(new.columns), name_key)
        if j >= 0:
            added.insert(1, "id", new.iloc[places, j].to_numpy())
    return added


def _roles(source: Source, request: RankRequest) -> dict[str, str]:
    """The column that plays each part."""
    named = {
        role: getattr(request, role)
        for role in ("target", "id", "weight", "group", "time", "segment")
    }
    named["weight"] = request.weight or source.find(WEIGHT_COLUMN)
    roles = {
        role: source.column(name, f"--{role}") for role, name in named.items() if name is not None
    }
    for role, name in roles.items():
        if role != "target" and name == roles["target"]:
            raise PaystreakError(f"--{role} cannot be {name!r}, which is the target.")
    return roles


def _carried(source: Source, campaign: Campaign) -> list[str]:
    """The columns that the list needs for its own sake."""
    worth = (
        [source.column(campaign.value_column, "--value-column")] if campaign.value_column else []
    )
    return [source.column(name, "--keep") for name in campaign.keep] + worth


def rows_to_score(
    path: Path,
    reading: ReadOptions,
    schema: Schema,
    habits: Habits,
    id_column: str | None,
    campaign: Campaign,
) -> tuple[Source, pd.DataFrame]:
    source = Source.open(path, reading, schema.names).lenient()
    ids = list(filter(None, [source.find(id_column)]))
    frame = source.frame(schema, habits, as_written=ids, only=_carried(source, campaign))
    if schema.columns and frame.columns.difference(ids).empty:
        schema.find(pd.DataFrame(columns=list(source.raw.columns)))
    if len(frame) == 0:
        raise PaystreakError(f"{path} has no rows to score.")
    return source, frame


def _with_exclusions(campaign: Campaign, path: Path | None, id_column: str | None) -> Campaign:
    """The campaign with the IDs in a file: its ID column, or its only one, headed or not."""
    if path is None:
        return campaign
    if id_column is None:
        raise PaystreakError(
            "--exclude needs to know which column holds the IDs: name it with --id."
        )
    source = Source.open(path, ReadOptions(), [id_column])
    if source.find(id_column) is None and len(source.raw.columns) == 1:
        source = Source.open(path, ReadOptions(header_row=0))
        (name,) = source.raw.columns
    else:
        name = source.column(id_column, "--exclude")
    ids = source.frame(as_written=[name], only=[name])[name].dropna()
    return replace(campaign, exclude=ids.tolist())


def _remarks(sources: Sequence[Source]) -> tuple[list[str], list[str]]:
    """The notes and the warnings from reading, each under its file's name."""
    return (
        [f"{source.path.name}: {note}" for source in sources for note in source.remarks.notes],
        [f"{source.path.name}: {text}" for source in sources for text in source.remarks.warnings],
    )
