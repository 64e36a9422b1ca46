"""What `paystreak score` does with a ranker: on a file held whole, or on one piece by piece."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from paystreak.core._errors import PaystreakError, counted
from paystreak.core._habits import Habits
from paystreak.core._schema import Schema
from paystreak.io._options import ReadOptions
from paystreak.io._pieces import Piece, is_big, pieces
from paystreak.io._raw import Remarks, Text
from paystreak.io._read import Source
from paystreak.ranking._lists._campaign import Campaign
from paystreak.ranking._lists._listing import NEEDS_ID, Listing
from paystreak.ranking._lists._long_listing import Lister, Part
from paystreak.ranking._ranker import Ranker

#: `map`, here or on other machines. Results come in order.
Mapper = Callable[[Callable[[Piece], Any], Iterable[Piece]], Iterable[Any]]


@dataclass(frozen=True)
class Reading:
    """How new rows are to be read: with a model's kinds and habits, and what else a list needs."""

    schema: Schema
    habits: Habits
    id_column: str | None
    campaign: Campaign

    def whole(self, path: Path, options: ReadOptions) -> tuple[Source, pd.DataFrame]:
        source = Source.open(path, options, self.schema.names)
        frame = self._typed(source, [])
        if len(frame) == 0:
            raise PaystreakError(f"{path} has no rows to score.")
        return source, frame

    def piece(self, source: Source) -> pd.DataFrame:
        """Kept text stays as written, since each piece might guess its kind differently."""
        worth = source.find(self.campaign.value_column)
        kept = (name for name in carried(source, self.campaign) if name != worth)
        texts = [name for name in kept if isinstance(source.raw.columns[name], Text)]
        return self._typed(source, texts)

    def following(self, first: Source) -> "Reading":
        """For the pieces after `first`, which may leave open a convention that it showed."""
        self.piece(scratch := first.quiet())
        shown = scratch.remarks.settings
        if shown.get("separator") == self.habits.separator:
            shown = vars(self.habits) | shown
        names = ("separator", "decimal", "day_first")
        settled: dict[str, Any] = {name: shown.get(name) for name in names}
        return replace(self, habits=replace(self.habits, **settled))

    def _typed(self, source: Source, texts: list[str]) -> pd.DataFrame:
        source, ids = source.lenient(), list(filter(None, [source.find(self.id_column)]))
        only = carried(source, self.campaign)
        frame = source.frame(self.schema, self.habits, as_written=ids + texts, only=only)
        if self.schema.columns and frame.columns.difference(ids).empty:
            self.schema.find(pd.DataFrame(columns=list(source.raw.columns)))
        return frame


def score_file(
    ranker: Ranker,
    path: Path,
    options: ReadOptions,
    campaign: Campaign,
    id_column: str | None,
    exclude: Path | None,
    mapper: Mapper | None = None,
) -> Listing:
    """List the rows of a file or a folder, reading it as the model's training file was read."""
    if id_column is not None:
        ranker = copy.copy(ranker).set_params(id_column=id_column)
    campaign = with_exclusions(campaign, exclude, ranker.id_column)
    reading = Reading(ranker._needed(), ranker._habits, ranker.id_column, campaign)
    if mapper or is_big(path):
        first, rest = peeked(pieces(path, options, reading.schema.names, f"Scoring {path.name}"))
        if id_column is not None:
            first.source.column(id_column, "--id")
        listing = list_pieces(ranker, reading.following(first.source), rest, mapper or map)
    else:
        source, frame = reading.whole(path, options)
        if id_column is not None:
            source.column(id_column, "--id")
        listing = ranker._list(ranker._scored(frame), campaign)
        read, (drifted, new_levels) = named_remarks([source]), ranker._drift(frame)
        notes, warnings = read.notes + new_levels, read.warnings + drifted
        listing = replace(
            listing, notes=notes + listing.notes, warnings=warnings + listing.warnings
        )
    if n_later := ranker._census.later_rows:
        listing.notes.append(
            f"The model was updated with {counted(n_later, 'row')}; its calibration and the rates "
            "in its reasons date from before that."
        )
    return listing


def peeked(some: Iterator[Piece]) -> tuple[Piece, Iterator[Piece]]:
    """The first piece, and all of them."""
    first = next(some)
    return first, chain([first], some)


def list_pieces(
    ranker: Ranker,
    reading: Reading,
    some: Iterable[Piece],
    mapper: Mapper,
    ready: Sequence[Part] = (),
) -> Listing:
    lister = Lister(ranker, reading.campaign)
    return lister.listing(chain(ready, mapper(partial(_part, lister, reading), some)))


def _part(lister: Lister, reading: Reading, piece: Piece) -> Part:
    part = lister.part(reading.piece(piece.source), piece.row_numbers)
    return replace(part, remarks=piece.source.remarks)


def carried(source: Source, campaign: Campaign) -> list[str]:
    """The columns that the list needs for its own sake."""
    worth = [source.column(name, "--value-column") for name in [campaign.value_column] if name]
    return [source.column(name, "--keep") for name in campaign.keep] + worth


def with_exclusions(campaign: Campaign, path: Path | None, id_column: str | None) -> Campaign:
    """The campaign with the IDs in a file: its ID column, or its only one, headed or not."""
    if path is None:
        return campaign
    if id_column is None:
        raise PaystreakError(NEEDS_ID)
    source = Source.open(path, ReadOptions(), [id_column])
    if source.find(id_column) is None and len(source.raw.columns) == 1:
        source = Source.open(path, ReadOptions(header_row=0))
        (name,) = source.raw.columns
    else:
        name = source.column(id_column, "--exclude")
    ids = source.frame(as_written=[name], only=[name])[name].dropna()
    return replace(campaign, exclude=ids.tolist())


def named_remarks(sources: Sequence[Source]) -> Remarks:
    """The notes and the warnings from reading, each under its file's name."""
    return Remarks(
        [f"{source.path.name}: {note}" for source in sources for note in source.remarks.notes],
        [f"{source.path.name}: {text}" for source in sources for text in source.remarks.warnings],
    )
