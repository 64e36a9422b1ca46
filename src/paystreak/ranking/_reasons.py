"""Each row's reasons: the columns that raise its score most, in the user's names and values."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from paystreak.core._labels import label_text
from paystreak.core._schema import Array, Schema
from paystreak.core._threads import chunks
from paystreak.preprocess._bins import bin_codes
from paystreak.ranking._model import Scored
from paystreak.ranking._profiles import Profile, value_text

#: A column that adds less than this to the log-odds is no reason.
_LEAST_CONTRIBUTION = 1e-9
_ROWS_AT_ONCE = 32_768


def reason_columns(
    scored: Scored, rows: Array, schema: Schema, profiles: Sequence[Profile], count: int
) -> dict[str, Array]:
    """``reason_1`` to ``reason_<count>`` for some `rows`. A row with fewer reasons has None."""
    texts = np.full((len(rows), count), None)
    for key in np.unique(scored.keys[rows]) if count else ():
        model, places = scored.model(key), np.flatnonzero(scored.keys[rows] == key)
        for part in chunks(len(places), _ROWS_AT_ONCE):
            frame = scored.frame.iloc[rows[places[part]]]
            contributions = model.explain(schema, model.encode(schema, frame))[1]
            texts[places[part]] = _texts(frame, schema, profiles, contributions, count)
    return {f"reason_{n + 1}": texts[:, n] for n in range(count)}


def _texts(
    frame: pd.DataFrame,
    schema: Schema,
    profiles: Sequence[Profile],
    contributions: pd.DataFrame,
    count: int,
) -> Array:
    names = contributions.columns.tolist()
    shares = contributions.to_numpy()
    leading = np.argsort(-shares, axis=1, kind="stable")[:, :count]
    raises = np.take_along_axis(shares, leading, axis=1) > _LEAST_CONTRIBUTION
    by_name = {schema.names[profile.axis.column]: profile for profile in profiles}
    used = schema.select(schema.names.index(name) for name in names)

    texts = np.full((len(frame), count), None)
    for k, (column, series) in enumerate(zip(used.columns, used.find(frame), strict=True)):
        rows, places = np.nonzero((leading == k) & raises)
        shown = series.iloc[rows]
        if column.kind == "nominal":
            words = [None if pd.isna(value) else label_text(value).strip() for value in shown]
            # A known level is spelt as in training, so that one reason is always the same text.
            codes = column.encode(shown)
            words = [column.levels[c] if c >= 0 else w for c, w in zip(codes, words, strict=True)]
        else:
            values, spans = column.encode(shown), [""] * len(rows)
            if (known := by_name.get(column.name)) and known.axis.cuts is not None:
                by_band = known.raising_spans(column)
                spans = [by_band[band + 1] for band in bin_codes(values, known.axis.cuts)]
            words = [
                None if np.isnan(value) else value_text(column, value) + (span and f" ({span})")
                for value, span in zip(values, spans, strict=True)
            ]
        texts[rows, places] = [
            f"{column.name} is blank" if word is None else f"{column.name} = {word}"
            for word in words
        ]
    return texts
