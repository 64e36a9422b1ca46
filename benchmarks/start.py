"""Starting up.

The first `paystreak demo` has an empty cache, and so compiles its inner loops.
"""

import os
import sys
import tempfile

from measuring import PAYSTREAK, head, process, row, times

head("Command", "Time", "Against")
bare, helping = (
    min(process(command)[0] for _ in range(5))
    for command in ([sys.executable, "-c", "import typer"], [*PAYSTREAK, "--help"])
)
row("`paystreak --help`", f"{helping:.2f} s", f"{times(helping / bare)} importing Typer alone")
with tempfile.TemporaryDirectory() as folder:
    fresh = {"cwd": folder, "env": os.environ | {"NUMBA_CACHE_DIR": folder}}
    first, second = (process([*PAYSTREAK, "demo"], **fresh)[0] for _ in range(2))
row("The first `paystreak demo`", f"{first:.0f} s", f"{times(first / second)} the second")
