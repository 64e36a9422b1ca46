"""What `paystreak filter` and `paystreak select` do."""

from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from paystreak.core._errors import PaystreakError, listing
from paystreak.core._ranges import Columns, positions_of
from paystreak.core._schema import Array, kind_of
from paystreak.preprocess._selector import remaining
from paystreak.select._gain import Missing, merits_of
from paystreak.select._search import SubsetSearch
from paystreak.workbench._dataset import Dataset

LEAK = (
    "This used every row's class, so a learner tested on the written table will look better than "
    "it is. For an honest figure, see FilteredClassifier in `paystreak learners`."
)


@dataclass(frozen=True)
class Filtered:
    """The new table, each discretised column's cut points, and each normalised one's old range."""

    table: pd.DataFrame
    cut_points: dict[str, Array] = field(default_factory=dict)
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)


def apply_filters(
    data: Dataset, steps: list[tuple[Any, Columns]], keep: Columns | None, remove: Columns | None
) -> Filtered:
    """Apply each filter to its columns in turn. Places always count the columns of the file."""
    names = data.names
    kept = [names[j] for j in remaining(names, keep, remove)]
    changed = pd.DataFrame()
    for transformer, columns in steps:
        X = data.X.assign(**changed)
        named = [names[j] for j in positions_of(columns, names, "The columns to filter")]
        chosen = [name for name in named if name in X and kind_of(X[name]) != "nominal"]
        if not chosen:
            raise PaystreakError(
                f"There is no column of numbers or dates to filter among {listing(named)}. If "
                "one was read as labels, pass --number; the target is never changed."
            )
        transformer.fit(X[chosen], data.y, sample_weight=data.weights)
        changed = changed.assign(**transformer.transform(X[chosen]))
    table = data.as_written(kept).assign(**changed[changed.columns.intersection(kept)])

    def gathered(attribute: str) -> dict[str, Any]:
        found = (getattr(transformer, attribute, {}) for transformer, _ in steps)
        return {name: value for part in found for name, value in part.items()}

    removed = [name for name in names if name not in kept]
    return Filtered(table, gathered("cut_points_"), gathered("ranges_"), removed)


@dataclass(frozen=True)
class Selection:
    """The chosen columns, and either every column's merits, best first, or the search."""

    selected: list[str]
    merits: pd.DataFrame | None = None
    search: SubsetSearch | None = None

    def table(self, data: Dataset) -> pd.DataFrame:
        roles = data.roles
        return data.as_written(
            [*self.selected, *filter(None, [roles.target, roles.weight, roles.id])]
        )


def rank_columns(
    data: Dataset, by: Literal["information_gain", "gain_ratio"], gaps: Missing, top: int | None
) -> Selection:
    merits = merits_of(data.X, data.y, data.weights, gaps)
    merits = merits.sort_values(by, ascending=False, kind="stable")[:top]
    return Selection(list(merits.index), merits.rename_axis("column").reset_index())


def search_subsets(data: Dataset, among: list[str], search: SubsetSearch) -> Selection:
    X = data.X[[name for name in data.inputs if name in among]]
    search.fit(X, data.y, sample_weight=data.weights)
    return Selection(search.selected_, search=search)
