"""The catalogue as text."""

import textwrap

from paystreak.core._settings import Leaflet
from paystreak.report._grid import grid


def catalogue_text(leaflets: list[Leaflet]) -> str:
    ordered = sorted(leaflets, key=lambda leaflet: leaflet.role)
    rows = [[one.name, one.role, ", ".join(one.weka_names), one.summary] for one in ordered]
    table = grid(["name", "role", "also called", "what it is"], rows, "<<<<")
    return f"{table}\n\n`paystreak learners NAME` lists one's options, which --set takes."


def leaflet_text(leaflet: Leaflet) -> str:
    lines = [f"{leaflet.name}: {leaflet.summary}"]
    for option in leaflet.options:
        lines += ["", f"{option.name}={option.default}  ({option.takes})"]
        lines += textwrap.wrap(option.help, 88, initial_indent="    ", subsequent_indent="    ")
    return "\n".join(lines if leaflet.options else [*lines, "", "It has no options."])
