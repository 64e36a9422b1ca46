"""The commands that work on a saved model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from paystreak.cli import _options as options
from paystreak.cli._options import column
from paystreak.cli._run import running

if TYPE_CHECKING:
    from paystreak.io._options import ReadOptions


@options.with_options(options.reading)
def update(
    *,
    model: Annotated[Path, Argument(metavar="MODEL", help="An aode, AODE or NaiveBayes model.")],
    data: Annotated[Path, Argument(metavar="DATA", help="The newly labelled rows.")],
    out: Annotated[Path, Option(metavar="MODEL", help="The updated model, under a new name.")],
    target: Annotated[str | None, column("The outcome. Default: as in training.")] = None,
    weight: Annotated[str | None, column("Each row's weight. Default: as in training.")] = None,
    jobs: options.Jobs = None,
    json: options.Json = False,
    reading: "ReadOptions",
) -> None:
    """Add newly labelled rows to a saved model, without the old data."""
    from paystreak.core._model_file import load, save
    from paystreak.report._workbench import update_view
    from paystreak.workbench._updating import update_from_file

    with running([model, data], None, out, jobs=jobs) as run:
        fitted = load(model)
        result = update_from_file(fitted, data, reading, target, weight)
        run.write(out, lambda draft: save(fitted, draft))
        run.finish(update_view(result), result.remarks, json)
