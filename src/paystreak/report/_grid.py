"""Tables of plain text."""

import math
from collections.abc import Iterable, Sequence

from rich.cells import cell_len


def grid(header: Sequence[str], rows: Iterable[Sequence[str]], sides: str) -> str:
    """Columns padded to line up, wide characters included. `sides` has < or > for each."""
    lines = [[" ".join(cell.split()) for cell in row] for row in [header, *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(cell: str, width: int, side: str) -> str:
        gap = " " * (width - cell_len(cell))
        return cell + gap if side == "<" else gap + cell

    return "\n".join("  ".join(map(padded, line, widths, sides)).rstrip() for line in lines)


def shown(value: float | None, spec: str) -> str:
    """A figure in the format `spec`, or a dash where there is none."""
    return "-" if value is None or math.isnan(value) else format(value, spec)
