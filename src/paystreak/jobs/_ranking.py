"""The main job from files to results: what `paystreak rank` does."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from paystreak.core._errors import PaystreakError, counted
from paystreak.core._frames import side_by_side
from paystreak.core._labels import match, name_key
from paystreak.core._schema import Array
from paystreak.core._settings import configured
from paystreak.jobs._rank_request import (
    ROLES,
    NewRows,
    RankRequest,
    TrainingFile,
    score_rows,
    unlabelled_rows,
)
from paystreak.jobs._scoring import list_pieces, named_remarks
from paystreak.ranking._findings import Findings, added_rows
from paystreak.ranking._lists._listing import Listing
from paystreak.ranking._lists._long_listing import Lister
from paystreak.ranking._lists._profit import Ledger
from paystreak.ranking._ranker import Ranker
from paystreak.ranking._training import Training


@dataclass(frozen=True)
class RankResult(Findings):
    """The findings of a run. The rows in `added` are named as in the list."""

    request: RankRequest


def rank_files(request: RankRequest) -> RankResult:
    """Read and check every input, then learn, then list."""
    if request.set and request.method != "classic":
        raise PaystreakError("--set changes the numbers of --method classic, and of no other.")
    recipe = configured("ClassicRecipe", request.set) if request.set else None
    train = TrainingFile.read(request)
    new = score_rows(request, train) if request.score else unlabelled_rows(request, train)
    # A wrong column is better found before the fit.
    train.campaign._values(train.frame if new.frame is None else new.frame)

    drawn = train.drawn
    ranker = Ranker(
        request.method,
        recipe=recipe,
        positive=drawn.positive if drawn else request.positive,
        effort=request.effort,
        id_column=train.roles.get("id"),
        base_rate=request.base_rate,
        random_state=request.seed,
    )
    y, weights, groups, time, segments = map(train.column, ROLES[1:])
    training = ranker._fit(train.X, y, weights, new.frame, groups, time)
    read = named_remarks([train.source, *new.sources])
    if drawn and drawn.sampled_from:
        true_rate = float(expit(logit(ranker._census.rate) + drawn.shift))
        ranker.set_params(base_rate=request.base_rate or true_rate)
        ranker.notes_.insert(0, drawn.note)
    listing = _listing(ranker, training, train, new)
    if request.score is not None and y.hasnans:
        read.notes.append(f"Ignored the unlabelled rows in {request.train.name}.")
    return RankResult(
        ranker=ranker,
        target=train.roles["target"],
        campaign=request.campaign,
        listing=listing,
        ranked="score_file"
        if request.score
        else ("out_of_fold" if new.frame is None else "unlabelled_rows"),
        notes=read.notes + ranker.notes_ + listing.notes,
        warnings=ranker.warnings_ + read.warnings + listing.warnings,
        added=_added(ranker, new.frame, new.row_numbers),
        segment=request.segment,
        segments=None if segments is None else ranker.quality_by(segments),
        sampled_from=drawn.sampled_from if drawn else None,
        request=request,
    )


def _listing(ranker: Ranker, training: Training, train: TrainingFile, new: NewRows) -> Listing:
    if new.frame is not None and new.pieces is None:
        ranker._note_drift(new.frame)
        return ranker._list(ranker._scored(new.frame, new.row_numbers), train.campaign)
    if new.frame is not None and new.pieces is not None:
        ranker.notes_.append(
            f"Only {len(new.frame):,} of the rows to rank were checked for being labelled too."
        )
        return list_pieces(ranker, *new.pieces, map)

    scored = ranker._held_out_scored(train.frame, training)
    scored = replace(scored, row_numbers=train.row_numbers[scored.row_numbers - 1])
    if left := len(train.frame) - len(scored.frame):
        ranker.notes_.append(
            f"Left {counted(left, 'row')} off the list: no fold tests the earliest rows, or those "
            "of no weight."
        )
    if new.pieces is None:
        return ranker._list(scored, train.campaign)
    return list_pieces(
        ranker, *new.pieces, map, [Lister(ranker, train.campaign).scored_part(scored)]
    )


def _added(ranker: Ranker, new: pd.DataFrame | None, row_numbers: Array) -> pd.DataFrame | None:
    if (added := added_rows(ranker)) is None:
        return None
    places = added["row"].to_numpy() - 1
    added = added.assign(row=row_numbers[places])
    if new is not None and ranker.id_column is not None:
        (j,) = match([ranker.id_column], list(new.columns), name_key)
        if j >= 0:
            added.insert(1, "id", new.iloc[places, j].to_numpy())
    return added


def priced(result: RankResult, value: float, cost: float) -> RankResult:
    """What the same run would have given with this value and cost, where it had neither."""
    campaign, old = replace(result.request.campaign, value=value, cost=cost), result.listing
    ledger = Ledger(cost, old.n_rows)
    for part in old.parts.frames():
        ledger.enter(part["log_odds"].to_numpy(), np.full(len(part), value))

    def with_profit(part: pd.DataFrame) -> pd.DataFrame:
        profits = pd.DataFrame({"expected_profit": part["probability"] * value - cost})
        return side_by_side(part, profits)

    listing = replace(
        old,
        table=with_profit(old.table),
        on_disk=old.on_disk
        and replace(old.on_disk, frames=lambda: map(with_profit, old.parts.frames())),
        cut_off=ledger.cut_off(result.ranker._population()),
        profit_curve=ledger.curve(),
    )
    request = replace(result.request, campaign=campaign)
    return replace(result, request=request, campaign=campaign, listing=listing)
