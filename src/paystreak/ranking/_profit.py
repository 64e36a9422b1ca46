"""How far down the list to go."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtri

from paystreak.core._schema import Array
from paystreak.ranking._held_out import HeldOut

CAVEAT = (
    "Profit rests on each row's chance of the outcome, not on the effect of the contact: some "
    "would do the same uncontacted. To measure the effect, hold back a random group with --control."
)


@dataclass(frozen=True)
class CutOff:
    """The depth of the list that is expected to earn most.

    Attributes
    ----------
    rows : int
        How many rows to contact, from the top. 0 if no depth pays.
    probability : float or None
        That of the last of them.
    profit : float
        Their expected profit.
    profit_interval : (float, float)
        A 95% interval for the profit that will come, allowing both for the luck of the outcomes and
        for how exactly the held-out rows fix the probabilities.
    selective_rows, selective_profit : int, float
        What contacting just the rows whose own expected profit is positive would come to. With one
        value for all rows, these are `rows` and `profit`.
    """

    rows: int
    probability: float | None
    profit: float
    profit_interval: tuple[float, float]
    selective_rows: int
    selective_profit: float


def cut_off(log_odds: Array, values: Array, cost: float, held_out: HeldOut) -> CutOff:
    """The best cut-off of a list whose `log_odds` and `values` are given best first."""
    chances = expit(log_odds)
    profits = chances * values - cost
    n = int(np.argmax(np.append(0, np.cumsum(profits))))
    selective = int((profits > 0).sum()), float(profits[profits > 0].sum())
    if n == 0:
        return CutOff(0, None, 0.0, (0.0, 0.0), *selective)

    luck = values[:n] ** 2 @ (chances[:n] * (1 - chances[:n]))
    # The probabilities above the cut are only as sure as the held-out rows above it make them.
    above = held_out.log_odds >= min(log_odds[n - 1], held_out.log_odds.max())
    p, weights = expit(held_out.log_odds[above]), held_out.weights[above]
    relative = weights**2 @ (p * (1 - p)) / (weights @ p) ** 2
    reach = float(ndtri(0.975) * np.sqrt(luck + relative * (chances[:n] @ values[:n]) ** 2))
    profit = float(profits[:n].sum())
    return CutOff(n, float(chances[n - 1]), profit, (profit - reach, profit + reach), *selective)
