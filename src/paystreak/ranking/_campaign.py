"""What is wanted of a list, and building it from scores."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from paystreak.core._errors import PaystreakError, check_number, counted
from paystreak.core._frames import find_column, free_names, optional_column
from paystreak.core._labels import label_text, match_labels
from paystreak.core._schema import Array, Column, factorize, kind_of
from paystreak.ranking._held_out import HeldOut
from paystreak.ranking._model import Scored
from paystreak.ranking._profit import CutOff, cut_off
from paystreak.ranking._repeats import repeated_id_warnings

_MOST_REASONS = 100


@dataclass(frozen=True)
class Campaign:
    """How to shape a ranked list, and what a contact costs and may bring.

    Parameters
    ----------
    reasons : int
        How many of the columns that raise each row's score are to be named.
    top : int, optional
        List only this many rows.
    keep : list of str
        Columns to carry through to the list.
    exclude : collection of IDs
        Rows not to list. Needs the ranker's `id_column`.
    value : float, optional
        What one positive outcome is worth. Adds the column ``expected_profit``.
    value_column : str, optional
        The column that has this worth for each row, in place of `value`.
    cost : float
        What one contact costs.
    control : float
        The share of the listed rows to mark at random, in the column ``control``, as not to be
        contacted.
    """

    reasons: int = 3
    top: int | None = None
    keep: Sequence[str] = ()
    exclude: Collection[object] = ()
    value: float | None = None
    value_column: str | None = None
    cost: float = 0.0
    control: float = 0.0

    def __post_init__(self) -> None:
        check_number("reasons", self.reasons, 0, _MOST_REASONS, whole=True)
        check_number("cost", self.cost, 0)
        if self.top is not None:
            check_number("top", self.top, 1, whole=True)
        if self.control:
            check_number("control", self.control, 0, 1, strict=True)
        if self.value is not None:
            check_number("value", self.value, 0, strict=True)
            if self.value_column is not None:
                raise PaystreakError("Give either --value or --value-column, not both.")
        elif self.cost and self.value_column is None:
            raise PaystreakError(
                "--cost needs the worth of an outcome too: --value or --value-column."
            )
        for name in ("keep", "exclude"):
            if isinstance(getattr(self, name), str):
                object.__setattr__(self, name, [getattr(self, name)])

    def values(self, frame: pd.DataFrame) -> Array | None:
        """Each row's worth, NaN where it is blank; None if no worth was given."""
        if self.value_column is None:
            return None if self.value is None else np.full(len(frame), float(self.value))
        series = frame[find_column(self.value_column, frame.columns, "--value-column")]
        if kind_of(series) != "number":
            raise PaystreakError(
                f"--value-column: {series.name!r} must hold numbers; see --number."
            )
        return Column.of(series).encode(series)


@dataclass(frozen=True)
class Listing:
    """A ranked list. `profits` has each candidate's expected profit, listed or not, in order."""

    table: pd.DataFrame
    cut_off: CutOff | None
    profits: Array | None
    notes: list[str]
    warnings: list[str]


def build_listing(
    scored: Scored,
    reasons: Callable[[Array], dict[str, Array]],
    id_column: str | None,
    campaign: Campaign,
    held_out: HeldOut,
    seed: int,
) -> Listing:
    """Order the rows, best first. `reasons` explains those at some positions."""
    frame, log_odds = scored.frame, scored.log_odds
    notes: list[str] = []
    wanted, id_column = id_column, optional_column(id_column, frame.columns)
    warnings = repeated_id_warnings(frame[id_column]) if id_column else []
    if wanted and not id_column:
        warnings.append(
            f"The rows to rank have no column {wanted!r}, so the list gives each one's position. "
            "If their IDs are in another column, name it with --id."
        )
    order = np.argsort(-log_odds, kind="stable")
    if len(campaign.exclude):
        barred = _is_excluded(frame, id_column, campaign.exclude)
        order = order[~barred[order]]
        message = f"Left out {counted(barred.sum(), 'row')} whose ID is among those to exclude."
        (notes if barred.any() else warnings).append(
            message if barred.any() else f"{message} Check that they are values of {id_column!r}."
        )

    values, profits, best = campaign.values(frame), None, None
    if values is not None:
        if n_blank := int(np.isnan(values[order]).sum()):
            warnings.append(
                f"Column {campaign.value_column!r} is blank in {counted(n_blank, 'row')}, whose "
                "worth was taken as 0. Fill it in to have them count."
            )
        values = np.nan_to_num(values[order])
        profits = expit(log_odds[order]) * values - campaign.cost
        best = cut_off(log_odds[order], values, campaign.cost, held_out)

    order = order[: campaign.top]
    ours = {"probability": expit(log_odds[order]), "log_odds": log_odds[order], **reasons(order)}
    if profits is not None:
        ours["expected_profit"] = profits[: len(order)]
    if campaign.control:
        drawn = np.random.RandomState(seed).permutation(len(order))
        ours["control"] = drawn < round(campaign.control * len(order))

    kept = [find_column(name, frame.columns, "--keep") for name in campaign.keep]
    taken = {"rank", *ours, *([] if id_column else ["row"])}
    names = free_names([*([id_column] if id_column else []), *kept], taken)
    theirs = {new: frame[old].array[order] for old, new in names.items()}
    first = (
        {names[id_column]: theirs[names[id_column]]}
        if id_column
        else {"row": scored.row_numbers[order]}
    )
    columns = {"rank": np.arange(1, len(order) + 1), **first, **ours, **theirs}
    return Listing(pd.DataFrame(columns, index=frame.index[order]), best, profits, notes, warnings)


def _is_excluded(frame: pd.DataFrame, id_column: str | None, ids: Collection[object]) -> Array:
    if id_column is None:
        raise PaystreakError(
            "--exclude needs to know which column holds the IDs: name it with --id."
        )
    codes, values = factorize(frame[id_column])
    found = match_labels(list(ids), [label_text(value) for value in values])
    return np.isin(codes, found[found >= 0])
