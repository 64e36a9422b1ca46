"""What `paystreak score` does with a model from `classify`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from paystreak.core._errors import PaystreakError
from paystreak.core._frames import side_by_side
from paystreak.core._labels import label_text
from paystreak.core._schema import Array
from paystreak.evaluate._evaluation import prediction_columns
from paystreak.io._options import ReadOptions
from paystreak.io._pieces import Piece, Remarked, is_big, pieces
from paystreak.io._raw import Remarks
from paystreak.io._read import Source
from paystreak.io._spool import Spool
from paystreak.io._write import Parts
from paystreak.jobs._scoring import Mapper, Reading, peeked
from paystreak.ranking._lists._campaign import Campaign


@dataclass(frozen=True)
class Predictions:
    """Each row's prediction and probabilities in the file's order, and the rows of each class."""

    table: Parts
    counts: pd.Series
    remarks: Remarks


def predict_file(
    model: Any,
    path: Path,
    options: ReadOptions,
    id_column: str | None,
    keep: tuple[str, ...],
    mapper: Mapper | None = None,
) -> Predictions:
    if not is_classifier(model):
        raise PaystreakError(
            f"The file holds a {type(model).__name__}; score needs a model from rank or classify."
        )
    reading = Reading(model._needed(), model._habits, id_column, Campaign(keep=keep))
    if not (mapper or is_big(path)):
        source, frame = reading.whole(path, options)
        table, counts = _predicted(model, reading, source, frame, np.arange(1, len(frame) + 1))
        return Predictions(Parts.of(table), counts, source.remarks)

    first, every = peeked(pieces(path, options, reading.schema.names, f"Scoring {path.name}"))
    work = partial(_predicted_piece, model, reading.following(first.source))
    spool, remarked, total = Spool(), Remarked(), 0
    for table, counts, remarks in (mapper or map)(work, every):
        places = spool.n_rows + np.arange(len(table))
        spool.add(
            table.set_axis([f"c{j}" for j in range(table.shape[1])], axis=1).assign(row=places)
        )
        remarked.add(remarks)
        total += counts
    spool.sort("row")
    parts = Parts(
        lambda: (
            part.drop(columns="row").set_axis(table.columns, axis=1) for part in spool.parts()
        ),
        spool.n_rows,
        spool.is_ascii and "".join(table.columns).isascii(),
    )
    return Predictions(parts, total, remarked.remarks())


def _predicted_piece(
    model: Any, reading: Reading, piece: Piece
) -> tuple[pd.DataFrame, pd.Series, Remarks]:
    frame = reading.piece(piece.source)
    return *_predicted(model, reading, piece.source, frame, piece.row_numbers), piece.source.remarks


def _predicted(
    model: Any, reading: Reading, source: Source, frame: pd.DataFrame, row_numbers: Array
) -> tuple[pd.DataFrame, pd.Series]:
    classes, id_column = pd.Index(model.classes_), reading.id_column
    columns = prediction_columns(
        classes.get_indexer(model.predict(frame)),
        model.predict_proba(frame),
        [label_text(label) for label in classes],
    )
    named = [source.column(id_column, "--id")] if id_column else []
    named += [source.column(name, "--keep") for name in reading.campaign.keep]
    rows = {} if id_column else {"row": row_numbers}
    table = side_by_side(frame[list(dict.fromkeys(named))], pd.DataFrame(rows | columns))
    table = table[[*rows, *table.columns.difference(list(rows), sort=False)]]
    return table, table["prediction"].value_counts(sort=False)
