"""The ``paystreak`` command. Commands import the library when they run, so that help is quick."""

from typing import Annotated

import typer

from paystreak import __version__
from paystreak.cli import (
    _comparing,
    _exploring,
    _filtering,
    _learning,
    _mining,
    _models,
    _ranking,
    _tables,
)
from paystreak.cli._terminal import friendly

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

for command in (
    _ranking.demo,
    _ranking.rank,
    _ranking.score,
    _models.update,
    _models.export,
    _exploring.explore,
    _tables.describe,
    _tables.convert,
    _filtering.filter,
    _filtering.select,
    _learning.classify,
    _comparing.compare,
    _mining.cluster,
    _mining.associate,
    _learning.learners,
):
    app.command()(friendly(command))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"paystreak {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Rank customers from a wide, messy table, with an honest quality figure and reasons."""


def main() -> None:
    app(prog_name="paystreak")
