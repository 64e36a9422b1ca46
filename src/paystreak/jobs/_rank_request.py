"""What `paystreak rank` is asked to do, and the rows that it reads to do it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paystreak.core._errors import PaystreakError, check_number
from paystreak.core._frames import WEIGHT_COLUMN
from paystreak.core._habits import Habits
from paystreak.core._schema import Array, Schema
from paystreak.io._options import ReadOptions
from paystreak.io._pieces import Piece, is_big, pieces
from paystreak.io._read import Source
from paystreak.jobs._drawing import Drawn, draw
from paystreak.jobs._scoring import Reading, carried, with_exclusions
from paystreak.ranking._lists._campaign import Campaign

_MOST_SEGMENTS = 500
ROLES = ("id", "target", "weight", "group", "time", "segment")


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
    max_rows: int | None = None
    seed: int = 0
    campaign: Campaign = field(default_factory=Campaign)
    reading: ReadOptions = field(default_factory=ReadOptions)

    @property
    def inputs(self) -> list[Path]:
        return [path for path in (self.train, self.score, self.exclude) if path is not None]


@dataclass(frozen=True)
class TrainingFile:
    """The training file or, if there is a `drawn`, a sample of it."""

    source: Source
    drawn: Drawn | None
    frame: pd.DataFrame
    roles: dict[str, str]
    inputs: list[str]
    campaign: Campaign

    @classmethod
    def read(cls, request: RankRequest) -> TrainingFile:
        expected, drawn = [request.target, *filter(None, [request.id])], None
        if request.max_rows is not None:
            check_number("--max-rows", request.max_rows, 100, whole=True)
        if request.max_rows or is_big(request.train):
            terms = (request.positive, request.max_rows, request.seed)
            drawn = draw(request.train, request.reading, expected, *terms)
        source = drawn.source if drawn else Source.open(request.train, request.reading, expected)
        roles = _roles(source, request)
        ignored = {source.column(name, "--ignore") for name in request.ignore}
        apart = ignored | {name for role, name in roles.items() if role != "segment"}
        inputs = [name for name in source.raw.columns if name not in apart]
        campaign = with_exclusions(request.campaign, request.exclude, roles.get("id"))
        listed = carried(source, campaign) if request.score is None else []
        keys = [roles[role] for role in ("id", "group") if role in roles]
        frame = source.frame(as_written=keys, only={*inputs, *roles.values(), *listed})
        if "segment" in roles and (count := frame[roles["segment"]].nunique()) > _MOST_SEGMENTS:
            raise PaystreakError(
                f"--segment: {roles['segment']!r} has {count:,} values, and the limit is "
                f"{_MOST_SEGMENTS}. Choose a column with a few, such as a region."
            )
        if frame[roles["target"]].isna().all():
            raise PaystreakError(
                f"No row of {request.train} has a value in {roles['target']!r} to learn from."
            )
        return cls(
            source, None if not drawn or drawn.is_whole else drawn, frame, roles, inputs, campaign
        )

    @property
    def X(self) -> pd.DataFrame:
        return self.frame[self.inputs + ([self.roles["id"]] if "id" in self.roles else [])]

    @property
    def row_numbers(self) -> Array:
        return self.drawn.row_numbers if self.drawn else np.arange(1, len(self.frame) + 1)

    @property
    def reading(self) -> Reading:
        # A column that never varies is not used, and says nothing of what it might hold.
        varying = [name for name in self.inputs if self.frame[name].nunique(dropna=False) > 1]
        schema, habits = Schema.of(self.frame[varying]), Habits.of(self.frame)
        return Reading(schema, habits, self.roles.get("id"), self.campaign)

    def column(self, role: str) -> Any:
        return self.frame[self.roles[role]] if role in self.roles else None


@dataclass(frozen=True)
class NewRows:
    """The unlabelled rows in memory, if any. Where there are `pieces`, they are just some."""

    frame: pd.DataFrame | None
    row_numbers: Array
    sources: Sequence[Source] = ()
    pieces: tuple[Reading, Iterable[Piece]] | None = None


def score_rows(request: RankRequest, train: TrainingFile) -> NewRows:
    path, reading = request.score, train.reading
    assert path is not None
    if not is_big(path):
        source, frame = reading.whole(path, request.reading)
        return NewRows(frame, np.arange(1, len(frame) + 1), [source])
    terms = (path, request.reading, reading.schema.names)
    with closing(pieces(*terms, f"Reading {path.name}")) as some:
        first = next(some)
    later = (reading.following(first.source), pieces(*terms, f"Scoring {path.name}"))
    return NewRows(reading.piece(first.source.quiet()), first.row_numbers, pieces=later)


def unlabelled_rows(request: RankRequest, train: TrainingFile) -> NewRows:
    """Of a sampled file with none, the pieces are the labelled rows that were not drawn."""
    is_blank, target = train.column("target").isna().to_numpy(), train.roles["target"]
    new = NewRows(train.frame[is_blank] if is_blank.any() else None, train.row_numbers[is_blank])
    if train.drawn is None:
        return new

    def to_list(piece: Piece) -> Piece:
        if is_blank.any():
            return piece.where(piece.source.only(target).isna().to_numpy())
        return piece.where(~np.isin(piece.row_numbers, train.row_numbers))

    every = pieces(request.train, request.reading, [target], f"Scoring {request.train.name}")
    return replace(
        new, pieces=(train.reading, (p for p in map(to_list, every) if p.row_numbers.size))
    )


def _roles(source: Source, request: RankRequest) -> dict[str, str]:
    """The column that plays each part."""
    named = {role: getattr(request, role) for role in ROLES}
    named["weight"] = request.weight or source.find(WEIGHT_COLUMN)
    roles = {
        role: source.column(name, f"--{role}") for role, name in named.items() if name is not None
    }
    for role, name in roles.items():
        if role != "target" and name == roles["target"]:
            raise PaystreakError(f"--{role} cannot be {name!r}, which is the target.")
    return roles
