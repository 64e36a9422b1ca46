"""What a report tells of: a ranker, and its list of some rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from paystreak.core._labels import label_text
from paystreak.ranking._lists._campaign import Campaign
from paystreak.ranking._lists._listing import Listing
from paystreak.ranking._ranker import Ranker


@dataclass(frozen=True)
class Findings:
    """`ranked` says which rows the list is of.

    `segments` has the quality for each value of the column `segment`. `added` has the rows that the
    classic recipe co-trained on. `sampled_from` is the number of labelled rows, if only a sample of
    them was learnt from.
    """

    ranker: Ranker
    target: str
    campaign: Campaign
    listing: Listing
    ranked: Literal["score_file", "unlabelled_rows", "out_of_fold"]
    notes: list[str]
    warnings: list[str]
    added: pd.DataFrame | None
    segment: str | None
    segments: pd.DataFrame | None
    sampled_from: int | None


def findings_of(ranker: Ranker, X: Any, campaign: Campaign) -> Findings:
    listing, (drifted, new_levels) = ranker._list(ranker._scored(X), campaign), ranker._drift(X)
    notes = list(dict.fromkeys(ranker.notes_ + new_levels + listing.notes))
    warnings = list(dict.fromkeys(ranker.warnings_ + drifted + listing.warnings))
    if stale := ranker.stale_:
        warnings.append(f"These date from before the model was updated: {'; '.join(stale)}.")
    target, added = ranker._habits.target or "the class", added_rows(ranker)
    return Findings(
        ranker, target, campaign, listing, "score_file", notes, warnings, added, None, None, None
    )


def added_rows(ranker: Ranker) -> pd.DataFrame | None:
    """The surest positives first. `row` counts the unlabelled rows from 1."""
    if ranker.method != "classic":
        return None
    added = ranker.added_.sort_values("votes", ascending=False, kind="stable", ignore_index=True)
    return added.assign(row=added["row"] + 1, label=added["label"].map(label_text))
