"""``python -m paystreak``."""

from paystreak.cli import main

main()
